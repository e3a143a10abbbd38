//! Decides on one link: first as a forge would render it, then, if that fails, as a site might.

use std::collections::BTreeMap;

use ringfence_sdk::check::{self, Rule, Text, tree};

use crate::anchors::Anchors;
use crate::markdown::Page;
use crate::paths::{self, Found, ancestors, join, parent};
use crate::site;
use crate::target::{Target, extension, is_markdown};

check::rule! {
    /// Reports a link or image in Markdown whose file is not in the repository.
    ///
    /// Paths are relative to the page, or to the root if they start with `/`, and letter case
    /// counts. Code, comments, URLs, template expressions and paths that a `.gitignore` names pass,
    /// and so do `.html` pages, which a build usually writes, and pages that a translation in a
    /// folder such as `de/` lacks and `en/` has.
    /// Issue and pull request templates are not judged, nor is anything under `vendor/`,
    /// `third_party/` or `node_modules/`.
    ///
    /// In the pages of a site (MkDocs, mdBook, Docusaurus, VitePress, Jekyll, Hugo, Sphinx and
    /// others, known by their configuration files) only relative links to Markdown files are
    /// judged, since the generator decides what the rest mean.
    pub(crate) const MISSING_FILE = "missing-file";

    /// Reports a link to a `#section` that its Markdown page does not have.
    ///
    /// Anchors are GitHub's slugs of the headings, `id` and `name` in HTML, and `{#id}`. In the
    /// pages of a site, any spelling with the same letters passes, and so does any anchor of a
    /// page that includes other files.
    pub(crate) const MISSING_ANCHOR = "missing-anchor";

    /// Reports a link to a line beyond the end of its file.
    ///
    /// It reads `a.py#L12`, `a.py#L12-L20` and `a.py:12`. A line that is still there and now says
    /// something else is not noticed; to pin it, link to a commit.
    pub(crate) const STALE_LINE = "stale-line";
}

type Verdict = Result<(), (Rule, String)>;

/// Remembers what it has read of the tree.
#[derive(Default)]
pub(crate) struct Judge {
    anchors: BTreeMap<String, Option<Anchors>>,
    line_counts: BTreeMap<String, Option<usize>>,
    in_site: BTreeMap<String, bool>,
}

impl Judge {
    pub(crate) fn link(&mut self, from: &str, page: &Page, destination: &str) -> Verdict {
        let Some(target) = Target::parse(destination) else {
            return Ok(());
        };
        if target.path.is_empty() {
            return self.fragment(from, page, from, &target);
        }
        let Some(path) = join(parent(from), &target.path).filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        match paths::find(&path) {
            Found::File(path) => self.fragment(from, page, &path, &target),
            Found::Other => Ok(()),
            Found::Nothing if self.may_be_built(from, page, &path, &target) => Ok(()),
            Found::Nothing => Err((MISSING_FILE, missing(&path))),
        }
    }

    fn may_be_built(&mut self, from: &str, page: &Page, path: &str, target: &Target) -> bool {
        let exists = |path: &str| !matches!(paths::find(path), Found::Nothing);
        let is_absolute = target.path.starts_with('/');
        if site::in_english(path).any(|it| exists(&it)) {
            return true;
        }
        if self.is_in_site(from, page) {
            // Generators also look from the root of the pages, and among those of the main language.
            let mut elsewhere = ancestors(from).filter_map(|it| join(it, &target.path));
            return is_absolute
                || !is_markdown(path)
                || elsewhere.any(|it| exists(&it))
                || paths::is_ignored(path);
        }
        let is_route =
            is_absolute && !is_markdown(path) && !exists(path.split('/').next().unwrap_or(path));
        let is_rendered = match extension(path).as_deref() {
            Some("html") => true,
            Some(_) => false,
            None => exists(&format!("{path}.md")),
        };
        is_route || is_rendered || paths::is_ignored(path)
    }

    fn fragment(&mut self, from: &str, page: &Page, path: &str, target: &Target) -> Verdict {
        let fragment = &target.fragment;
        if let Some(line) = target.line {
            return self.line(path, line);
        }
        // `#/route`, `#!route` and `#:~:text=` are for scripts and browsers.
        if fragment.is_empty() || fragment.starts_with(['/', '!', ':']) || !is_markdown(path) {
            return Ok(());
        }
        let anchors = if path == from {
            Some(&page.anchors)
        } else {
            let read = || Some(Page::parse(&Text::new(&tree::read(path)?)).anchors);
            self.anchors
                .entry(path.into())
                .or_insert_with(read)
                .as_ref()
        };
        let Some(anchors) = anchors.filter(|it| !it.has_on_github(fragment)) else {
            return Ok(());
        };
        if anchors.may_have_on_a_site(fragment) && self.is_in_site(from, page) {
            return Ok(());
        }
        Err((
            MISSING_ANCHOR,
            format!("`{path}` has no anchor `#{fragment}`"),
        ))
    }

    fn line(&mut self, path: &str, line: usize) -> Verdict {
        let count = || Some(Text::new(&tree::read(path)?).lines().count());
        match *self.line_counts.entry(path.into()).or_insert_with(count) {
            Some(last) if line > last => {
                let message = format!("`{path}` ends at line {last}, before line {line}");
                Err((STALE_LINE, message))
            }
            _ => Ok(()),
        }
    }

    fn is_in_site(&mut self, path: &str, page: &Page) -> bool {
        let known = self.in_site.entry(path.into());
        page.is_for_a_site || *known.or_insert_with(|| site::renders(path))
    }
}

fn missing(path: &str) -> String {
    match paths::in_other_case(path) {
        Some(name) => format!("there is no `{path}`; the file is spelled `{name}`"),
        None => format!("there is no `{path}`"),
    }
}
