//! The `text` and `eol` attributes of a tree, whatever the user's working tree says.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use git2::{AttrCheckFlags, AttrValue, Repository};

use crate::id::ToOid;
use crate::scratch_index::index_entry;
use crate::{ObjectId, Repo, Result};

/// How much of a file git looks at to tell text from binary.
const SNIFFED: usize = 8000;

pub(crate) struct LineEndings<'a> {
    repo: &'a Repo,
    tree: ObjectId,
    searched: HashSet<PathBuf>,
    /// A handle whose index holds only the attribute files found so far.
    attributes: Option<Repository>,
}

#[derive(Clone, Copy, PartialEq)]
enum Text {
    No,
    /// Unless it looks binary, or was committed with CRLF.
    Auto,
    Yes,
}

impl<'a> LineEndings<'a> {
    pub(crate) fn of(repo: &'a Repo, tree: ObjectId) -> Self {
        Self {
            repo,
            tree,
            searched: HashSet::new(),
            attributes: None,
        }
    }

    /// A blob as it is checked out.
    pub(crate) fn for_checkout(&mut self, path: &Path, blob: Vec<u8>) -> Result<Vec<u8>> {
        let converts = match self.rule(path)? {
            (Text::Yes, true) => true,
            (Text::Auto, true) => !is_binary(&blob) && !blob.contains_str("\r\n"),
            _ => false,
        };
        Ok(if converts {
            blob.replace("\r\n", "\n").replace("\n", "\r\n")
        } else {
            blob
        })
    }

    /// A file as it is committed, in place of the blob `before`.
    pub(crate) fn for_commit(
        &mut self,
        path: &Path,
        file: Vec<u8>,
        before: Option<ObjectId>,
    ) -> Result<Vec<u8>> {
        let converts = file.contains_str("\r\n")
            && match self.rule(path)?.0 {
                Text::No => false,
                Text::Yes => true,
                Text::Auto => {
                    let before = before.map(|blob| self.repo.blob(blob)).transpose()?;
                    !is_binary(&file) && !before.is_some_and(|blob| blob.contains_str("\r\n"))
                }
            };
        Ok(if converts {
            file.replace("\r\n", "\n")
        } else {
            file
        })
    }

    /// Whether a path is text, and whether it has CRLF in a checkout.
    fn rule(&mut self, path: &Path) -> Result<(Text, bool)> {
        for folder in path.ancestors().skip(1) {
            if self.searched.insert(folder.into()) {
                self.load(&folder.join(".gitattributes"))?;
            }
        }
        let Some(git) = &self.attributes else {
            return Ok((Text::No, false));
        };
        let flags = AttrCheckFlags::INDEX_ONLY | AttrCheckFlags::NO_SYSTEM;
        let eol = AttrValue::from_bytes(git.get_attr_bytes(path, "eol", flags)?);
        let text = match AttrValue::from_bytes(git.get_attr_bytes(path, "text", flags)?) {
            AttrValue::True => Text::Yes,
            AttrValue::String("auto") => Text::Auto,
            AttrValue::Unspecified if matches!(eol, AttrValue::String("lf" | "crlf")) => Text::Yes,
            _ => Text::No,
        };
        Ok((text, matches!(eol, AttrValue::String("crlf"))))
    }

    fn load(&mut self, file: &Path) -> Result<()> {
        let found = self.repo.entry(self.tree, file)?;
        let Some(entry) = found.filter(|entry| entry.mode.is_regular()) else {
            return Ok(());
        };
        let git = match self.attributes.take() {
            Some(git) => git,
            None => self.repo.with_empty_index(self.repo.new_handle()?)?,
        };
        git.index()?.add(&index_entry(
            file.as_os_str().as_encoded_bytes(),
            entry.mode.bits(),
            entry.id.oid(),
        ))?;
        self.attributes = Some(git);
        Ok(())
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(SNIFFED)].contains(&0)
}
