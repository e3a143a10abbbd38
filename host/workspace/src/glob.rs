//! Searching a folder that a jail controls.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use globset::GlobBuilder;
use ringfence_trace::OkOrTrace;

/// How far down a search looks, and at how many entries in all.
const DEEPEST: usize = 64;
const MOST_ENTRIES: usize = 5_000_000;

/// All below `top` that matches and is no folder, sorted.
pub(crate) fn glob(top: &Dir, pattern: &Path) -> io::Result<Vec<PathBuf>> {
    let parts = pattern.components().filter(|it| *it != Component::CurDir);
    let pattern = PathBuf::from_iter(parts);
    let text = pattern.to_string_lossy();
    let glob = GlobBuilder::new(&text).literal_separator(true).build();
    let glob = glob.map_err(|error| io::Error::new(ErrorKind::InvalidInput, error))?;
    let matcher = glob.compile_matcher();
    let depth = if text.contains("**") {
        DEEPEST
    } else {
        pattern.components().count()
    };
    let (mut folders, mut found, mut seen) = (vec![literal_start(&pattern)], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        let Some(entries) = top.read_dir(Path::new(".").join(&folder)).ok_or_trace() else {
            continue;
        };
        for entry in entries {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            seen += 1;
            if seen > MOST_ENTRIES {
                return Err(io::Error::other("there are too many files to search"));
            } else if !entry.file_type()?.is_dir() {
                found.extend(matcher.is_match(&path).then_some(path));
            } else if path.components().count() < depth {
                folders.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}

/// The folders before the first wildcard.
fn literal_start(pattern: &Path) -> PathBuf {
    let is_literal = |part: &&OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{', '\\']);
    pattern
        .with_file_name("")
        .iter()
        .take_while(is_literal)
        .collect()
}
