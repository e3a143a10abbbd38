//! The files and folders that the user named.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use ringfence_repo::Listing;

use crate::CheckError;
use crate::error::Result;

/// From the repository's root.
pub(crate) struct Paths {
    /// With none, everything is meant.
    named: HashSet<Vec<u8>>,
    spared: Vec<String>,
}

impl Paths {
    /// A path starts at the current folder, as for any command. If nothing is there it starts at
    /// the root, as the paths of findings do.
    pub(crate) fn resolve(named: &[PathBuf], root: &Path, listing: &Listing) -> Result<Self> {
        let exists = |path: &Vec<u8>| {
            path.is_empty() || listing.find(path).is_some() || !listing.below(path).is_empty()
        };
        let resolve = |path: &PathBuf| {
            let meanings = std::path::absolute(path)
                .into_iter()
                .chain([root.join(path)]);
            let mut inside = meanings.filter_map(|meaning| from_root(&meaning, root));
            inside
                .find(exists)
                .ok_or_else(|| CheckError::NoSuchPath(path.clone()))
        };
        Ok(Self {
            named: named.iter().map(resolve).collect::<Result<_>>()?,
            spared: Vec::new(),
        })
    }

    /// The same, less these files.
    pub(crate) fn except(self, files: &[String]) -> Self {
        let spared = files.to_vec();
        Self { spared, ..self }
    }

    pub(crate) fn cover(&self, path: &[u8]) -> bool {
        let is_named = self.named.is_empty() || {
            let mut ends = path.find_iter("/").chain([0, path.len()]);
            ends.any(|end| self.named.contains(&path[..end]))
        };
        is_named && !self.spared.iter().any(|it| it.as_bytes() == path)
    }
}

fn from_root(absolute: &Path, root: &Path) -> Option<Vec<u8>> {
    let mut plain = PathBuf::new();
    for part in absolute.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    // The way to the root may lead through a link.
    let is_root = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == root);
    let top = match plain.starts_with(root) {
        true => root,
        false => plain.ancestors().filter(is_root).last()?,
    };
    Some(
        plain
            .strip_prefix(top)
            .ok()?
            .as_os_str()
            .as_encoded_bytes()
            .into(),
    )
}
