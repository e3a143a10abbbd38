//! The names that files are imported by.

pub(crate) use ringfence_changes::layout::*;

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
