//! A read-only view of the tree that is being judged, for checks that set [`Wants::tree`](super::Wants).
//!
//! Paths are relative to the repository's root, which is the empty path.

#[cfg(target_family = "wasm")]
use crate::bindings::check::ringfence::plugin::tree as source;
pub use crate::bindings::check::ringfence::plugin::tree::Kind;

#[cfg(not(target_family = "wasm"))]
use super::testing::tree as source;

/// What is at the path, if anything. Links are not followed.
///
/// ```
/// # use ringfence_sdk::check::{Kind, testing, tree};
/// testing::set_tree([testing::file("docs/a.md", "")]);
/// assert_eq!(tree::kind_of("docs"), Some(Kind::Folder));
/// ```
pub fn kind_of(path: &str) -> Option<Kind> {
    source::kind_of(path)
}

/// The content of a file, or the target of a link.
///
/// ```
/// # use ringfence_sdk::check::{testing, tree};
/// testing::set_tree([testing::file("VERSION", "1.0")]);
/// assert_eq!(tree::read("VERSION").unwrap(), b"1.0");
/// ```
pub fn read(path: &str) -> Option<Vec<u8>> {
    source::read(path)
}

/// The names in a folder, sorted.
///
/// ```
/// # use ringfence_sdk::check::{testing, tree};
/// testing::set_tree([testing::file("docs/a.md", ""), testing::file("b.c", "")]);
/// assert_eq!(tree::children(""), ["b.c", "docs"]);
/// ```
pub fn children(folder: &str) -> Vec<String> {
    source::children(folder)
}

/// Each group of files and folders whose paths differ only in the letter case of their last name.
///
/// ```
/// # use ringfence_sdk::check::{testing, tree};
/// testing::set_tree([testing::file("A.c", ""), testing::file("a.c", "")]);
/// assert_eq!(tree::same_but_for_case(), [["A.c", "a.c"]]);
/// ```
pub fn same_but_for_case() -> Vec<Vec<String>> {
    source::same_but_for_case()
}
