//! Files of the working tree that only git itself can turn into blobs.

use std::collections::HashMap;

use bstr::{BString, ByteSlice};
use ringfence_trace::OkOrTrace;

use super::index::Index;
use super::working::COMPARED_BYTES;
use super::{Listed, Listing};
use crate::filters::{Filters, LFS};
use crate::users_git::{input, run};
use crate::{ObjectId, Result};

/// The attributes that libgit2 does not act on.
const CONVERSIONS: [&str; 2] = ["filter", "working-tree-encoding"];

impl Listing {
    /// The blobs that `git add` would make of those of these files that have a filter or an encoding.
    /// One git process does them all, and none starts if there is no such file.
    ///
    /// A file that is just what its `staged` blob checks out as keeps that blob.
    pub(crate) fn hash_converted(
        &self,
        files: &[&Listed],
        staged: &Index,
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
        let is_converted = |file: &&Listed| {
            (CONVERSIONS.iter()).any(|name| reader.value(&file.path, name).is_some())
                && file.mode.is_regular()
                && !self.is_special(file)
        };
        let files = Vec::from_iter(files.iter().copied().filter(is_converted));
        if files.is_empty() {
            return Ok(HashMap::new());
        }
        let lines = String::from_iter(files.iter().map(|file| quoted(&file.path)));
        let mut hash = self.repo.users_git();
        hash.args(["hash-object", "--stdin-paths"]);
        hash.args(store.then_some("-w"));
        let printed = run(hash.stdin(input(lines.as_bytes())?))?;
        let (mut filters, mut ids) = (Filters::new(&self.repo), HashMap::new());
        for (file, line) in files.into_iter().zip(printed.lines()) {
            let mut id = crate::id::printed_id(line)?;
            if let Some(before) = staged.find(&file.path).and_then(Listed::entry)
                && before.id != id
                && let Some(name) = reader.value(&file.path, "filter").filter(|it| it != LFS)
                && let Some(content) = self.read_whole(file, COMPARED_BYTES).ok_or_trace()
                && filters.checks_out_as(&name, file.os_path(), before.id, &content)?
            {
                id = before.id;
            }
            ids.insert(file.path.clone(), id);
        }
        Ok(ids)
    }
}

/// A line that git reads as this path, whatever bytes it has.
fn quoted(path: &[u8]) -> String {
    let escaped = String::from_iter(path.iter().map(|byte| format!("\\{byte:03o}")));
    format!("\"{escaped}\"\n")
}
