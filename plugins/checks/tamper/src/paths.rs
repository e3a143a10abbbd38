//! Patterns, and the names that files are imported by.

pub(crate) use ringfence_changes::layout::*;

/// Whether a pattern, read as `.gitignore` reads it, matches the path or a folder above it.
pub(crate) fn any_matches(patterns: &[impl AsRef<str>], path: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| matches(pattern.as_ref(), path))
}

fn matches(pattern: &str, path: &str) -> bool {
    let name = pattern.trim_end_matches('/');
    let glob = match name.strip_prefix("./").or(name.strip_prefix('/')) {
        Some(rooted) => format!("/{rooted}"),
        None if name.contains('/') => format!("/{name}"),
        None => format!("/**/{name}"),
    };
    let path = format!("/{path}");
    fast_glob::glob_match(&glob, &path) || fast_glob::glob_match(format!("{glob}/**"), &path)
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
