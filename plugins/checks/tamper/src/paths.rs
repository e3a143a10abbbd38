//! Patterns, and the names that files are imported by.

use std::collections::BTreeSet;

pub(crate) use ringfence_changes::layout::*;

/// Patterns, read as `.gitignore` reads them. Those with no wildcard are looked up, since a large
/// change may come with one for each of its files.
#[derive(Default)]
pub(crate) struct Patterns {
    /// Those with no slash, which match a name at any depth.
    names: Globs,
    /// Those that match from the root.
    paths: Globs,
}

#[derive(Default)]
struct Globs {
    plain: BTreeSet<String>,
    wild: Vec<String>,
}

impl Patterns {
    pub(crate) fn new(patterns: &[impl AsRef<str>]) -> Self {
        let mut all = Self::default();
        for pattern in patterns {
            let name = pattern.as_ref().trim_end_matches('/');
            match name.strip_prefix("./").or(name.strip_prefix('/')) {
                Some(rooted) => all.paths.add(rooted),
                None if name.contains('/') => all.paths.add(name),
                None => all.names.add(name),
            }
        }
        all
    }

    /// Whether one matches the path or a folder above it.
    pub(crate) fn matches(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        path.split('/').any(|name| self.names.matches(name))
            || folders.chain([path]).any(|it| self.paths.matches(it))
    }
}

impl Globs {
    fn add(&mut self, glob: &str) {
        match plain(glob) {
            Some(text) => drop(self.plain.insert(text)),
            None => self.wild.push(glob.into()),
        }
    }

    fn matches(&self, text: &str) -> bool {
        self.plain.contains(text) || (self.wild.iter()).any(|it| fast_glob::glob_match(it, text))
    }
}

/// The one text that a glob matches, if it has no wildcard. `[*]` is how the host escapes a `*`.
fn plain(glob: &str) -> Option<String> {
    let (mut text, mut letters) = (String::new(), glob.chars());
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '[' => letters.next().filter(|_| letters.next() == Some(']'))?,
            '*' | '?' | '{' | '\\' => return None,
            _ => letter,
        });
    }
    Some(text)
}

/// How an import of this file ends, with dots between its last two parts.
pub(crate) fn import_ending(path: &str) -> String {
    let mut parts = path.rsplit(['/', '.']).skip(1).peekable();
    let is_package = path.ends_with(".go") && !path.ends_with("_test.go");
    parts.next_if(|stem| is_package || matches!(*stem, "__init__" | "index" | "mod"));
    let name = parts.next().unwrap_or(path);
    // A name that marks the file by itself may be imported from beside it, without its folder.
    let is_marked = name.starts_with("test") || name.ends_with("_test") || is_test_folder(name);
    match parts.next() {
        Some(parent) if !is_marked || path.contains(".test.") => format!("{parent}.{name}"),
        _ => name.into(),
    }
}
