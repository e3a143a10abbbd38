//! Tells pages that a site generator renders from those that people read on a forge.

use ringfence_sdk::check::tree;

use crate::paths::{ancestors, join, parent};

/// How the names start that mark a generator's folder.
const CONFIGS: &str = "mkdocs. zensical.toml book.toml book.json .gitbook docusaurus.config. \
    .vitepress .vuepress _config.yml hugo. archetypes conf.py myst.yml astro.config. _quarto.yml \
    docfx.json eleventy.config. .eleventy.js _sidebar.md _Sidebar.md mint.json docs.json \
    theme.config. rspress.config. Doxyfile";

/// Where a site's own folder may be beside the `docs` that it renders.
const SITE_FOLDERS: [&str; 3] = ["website", "site", "www"];

/// Folders of pages, for a generator that is set up at the root of a project that holds more.
const PAGE_FOLDERS: [&str; 8] = [
    "doc", "docs", "content", "src", "pages", "blog", "_posts", "source",
];

pub(crate) fn renders(page: &str) -> bool {
    let folders: Vec<_> = ancestors(page).collect();
    let is_readme = page.rsplit('/').next() == Some("README.md");
    let in_pages = page.split('/').any(|it| PAGE_FOLDERS.contains(&it));
    let owns = |folder: &str| match folder {
        "" => in_pages || (!is_readme && tree::kind_of("_config.yml").is_some()),
        _ => in_pages || !is_readme || folder != parent(page),
    };
    let has_site_beside = |folder: &str| {
        let mut beside = SITE_FOLDERS.iter().filter_map(|it| join(folder, it));
        in_pages && beside.any(|it| has_config(&it))
    };
    page.ends_with(".mdx")
        || page.contains("src/site/markdown/")
        || folders.iter().any(|it| owns(it) && has_config(it))
        || folders.iter().any(|it| has_site_beside(it))
}

fn has_config(folder: &str) -> bool {
    let is_config = |name: &String| CONFIGS.split(' ').any(|it| name.starts_with(it));
    tree::children(folder).iter().any(is_config)
}

/// Where the original may be of a page in a folder such as `de` or `zh-hant`. Sites show that in
/// place of a missing translation.
pub(crate) fn in_english(page: &str) -> impl Iterator<Item = String> {
    ancestors(page).filter_map(|folder| {
        let language = folder.rsplit('/').next()?.split(['-', '_']).next()?;
        let is_code = language.len() == 2 && language.bytes().all(|it| it.is_ascii_lowercase());
        join(parent(folder), &format!("en{}", &page[folder.len()..])).filter(|_| is_code)
    })
}

pub(crate) fn is_site_front_matter(block: &str) -> bool {
    let keys = [
        "title",
        "layout",
        "permalink",
        "slug",
        "sidebar",
        "weight",
        "nav_order",
    ];
    block
        .lines()
        .any(|line| keys.iter().any(|key| line.starts_with(key)))
}

/// Whether a page's links were written for another place: an issue or pull request that it is the
/// template of, or the project that it was copied from.
pub(crate) fn belongs_elsewhere(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let names = ["issue_template", "_request_template"];
    let is_vendored = |folder| ["vendor", "third_party", "node_modules"].contains(&folder);
    names.iter().any(|name| path.contains(name)) || path.split('/').any(is_vendored)
}
