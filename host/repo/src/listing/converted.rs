//! Files of the working tree that only git itself can turn into blobs.

use std::collections::HashMap;

use bstr::{BString, ByteSlice};

use super::{Listed, Listing};
use crate::users_git::{input, run};
use crate::{ObjectId, Result};

/// The attributes that libgit2 does not act on.
const CONVERSIONS: [&str; 2] = ["filter", "working-tree-encoding"];

impl Listing {
    /// The blobs that `git add` would make of those of these files that have a filter or an encoding.
    /// One git process does them all, and none starts if there is no such file.
    pub(crate) fn hash_converted(
        &self,
        files: &[&Listed],
        store: bool,
    ) -> Result<HashMap<BString, ObjectId>> {
        if files.is_empty() {
            return Ok(HashMap::new());
        }
        let attributes = self.attributes();
        if !CONVERSIONS.iter().any(|name| attributes.mention(name)) {
            return Ok(HashMap::new());
        }
        let mut reader = attributes.reader();
        let is_converted = |file: &&&Listed| {
            (CONVERSIONS.iter()).any(|name| reader.value(&file.path, name).is_some())
                && file.mode.is_regular()
                && !self.is_special(file)
        };
        let paths = Vec::from_iter(files.iter().filter(is_converted).map(|it| it.path.clone()));
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let lines = String::from_iter(paths.iter().map(|path| quoted(path)));
        let mut hash = self.repo.users_git();
        hash.args(["hash-object", "--stdin-paths"]);
        let printed = run(hash
            .args(store.then_some("-w"))
            .stdin(input(lines.as_bytes())?))?;
        let ids = printed.lines().map(|it| it.to_str_lossy().into_owned());
        (paths.into_iter().zip(ids))
            .map(|(path, id)| Ok((path, id.try_into()?)))
            .collect()
    }
}

/// A line that git reads as this path, whatever bytes it has.
fn quoted(path: &[u8]) -> String {
    let escaped = String::from_iter(path.iter().map(|byte| format!("\\{byte:03o}")));
    format!("\"{escaped}\"\n")
}
