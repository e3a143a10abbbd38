//! What the built-in runners share: reading JUnit, the usual places of tests, and grafting.

pub mod doctests;
mod family;
pub mod junit;
pub mod layout;
pub mod sections;
pub mod tables;
pub mod trace;

use ringfence_sdk::runner::Project;

pub use family::{BuiltIn, Family};
pub use ringfence_changes::layout::file_name;

/// The score of a runner whose tool the command names.
const NAMED: u32 = u32::MAX;

/// Whether any of these is a word of the command, or the last part of a path in it.
pub fn names_any(command: &str, wanted: &[&str]) -> bool {
    let mut words =
        command.split(|letter: char| letter.is_whitespace() || "/;&|()'\"".contains(letter));
    words.any(|word| wanted.contains(&word))
}

/// A claim's score: the highest if the command names one of `tools`, else the number of its files.
pub fn score(project: &Project, tools: &[&str], is_its_file: impl Fn(&str) -> bool) -> u32 {
    if names_any(&project.command, tools) {
        return NAMED;
    }
    project
        .paths
        .iter()
        .filter(|path| is_its_file(path))
        .count() as u32
}

/// All of a path but its last part.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// What follows the last dot of a file's name.
pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, end)| end)
}

/// Whether the text holds any of these pieces.
pub fn holds_any(text: &str, pieces: &[&str]) -> bool {
    pieces.iter().any(|piece| text.contains(piece))
}

/// A file's bytes with more text after them.
pub fn appended(content: &[u8], more: &str) -> Vec<u8> {
    [content, b"\n", more.as_bytes()].concat()
}

/// A file's bytes with more members at the end of its last class. None if it has no closing brace.
pub fn with_members(content: &[u8], members: &str) -> Option<Vec<u8>> {
    let end = content.iter().rposition(|byte| *byte == b'}')?;
    Some([&content[..end], members.as_bytes(), &content[end..]].concat())
}
