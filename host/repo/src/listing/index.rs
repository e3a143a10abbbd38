//! Reading the index. libgit2 cannot open a sparse or a split one, so gitoxide does it.

use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix_index::entry::{Flags, Stage};
use gix_index::hash;

use super::{Content, Difference, Listed, position};
use crate::{Mode, ObjectId, Repo, RepoError, Result};

pub(crate) struct Index {
    pub(super) raw: gix_index::File,
    /// One for each path, with sparse folders expanded. What has no blob yet is on the disk.
    pub(crate) files: Vec<Listed>,
    /// Where in `files` those are that `git add --intent-to-add` put there.
    intended: Vec<usize>,
}

impl Index {
    /// During `git commit --all` or a partial commit, hooks are given a temporary index.
    pub(super) fn path(repo: &Repo) -> PathBuf {
        match std::env::var_os("GIT_INDEX_FILE").filter(|it| repo.is_current && !it.is_empty()) {
            Some(named) => repo.root().join(named),
            None => repo.git_dir().join("index"),
        }
    }

    pub(crate) fn open(repo: &Repo, path: &Path, verify: bool) -> Result<gix_index::File> {
        let refuse = |reason: String| RepoError::at(path)(io::Error::other(reason));
        let kind = repo.format.to_string().parse();
        let kind = kind.map_err(|_| refuse(format!("{} is not supported", repo.format)))?;
        gix_index::File::at_or_default(path, kind, !verify, Default::default())
            .map_err(|error| refuse(error.to_string()))
    }

    pub(crate) fn read(repo: &Repo) -> Result<Self> {
        let raw = Self::open(repo, &Self::path(repo), false)?;
        let mut files = Vec::<Listed>::with_capacity(raw.entries().len());
        let mut intended = Vec::new();
        let sparse = raw.entries().iter().filter(|entry| entry.mode.is_sparse());
        repo.fetch_missing(sparse.map(|entry| stored_id(&entry.id)))?;
        for entry in raw.entries() {
            let path = entry.path(&raw);
            let id = stored_id(&entry.id);
            let Some(mode) = Mode::from_bits(entry.mode.bits() as i32) else {
                let inside = repo.files(id)?.into_iter();
                files.extend(inside.map(|(rest, entry)| Listed {
                    path: [path.as_bytes(), rest.as_bytes()].concat().into(),
                    mode: entry.mode,
                    content: Content::NotCheckedOut(entry.id),
                    difference: Difference::Same,
                    size_hint: 0,
                }));
                continue;
            };
            let content = if entry.stage() != Stage::Unconflicted {
                files.pop_if(|other_side| other_side.path == path);
                Content::Disk
            } else if entry.flags.contains(Flags::INTENT_TO_ADD) {
                intended.push(files.len());
                Content::Disk
            } else if entry.flags.contains(Flags::SKIP_WORKTREE) {
                Content::NotCheckedOut(id)
            } else {
                Content::Blob(id)
            };
            files.push(Listed {
                path: path.into(),
                mode,
                content,
                difference: Difference::Same,
                size_hint: entry.stat.size,
            });
        }
        Ok(Self {
            raw,
            files,
            intended,
        })
    }

    /// The files that a commit would hold.
    pub(super) fn into_staged(mut self) -> Vec<Listed> {
        let mut at = 0..;
        self.files.retain_mut(|file| {
            if let Content::NotCheckedOut(id) = file.content {
                file.content = Content::Blob(id);
            }
            at.next()
                .is_some_and(|at| self.intended.binary_search(&at).is_err())
        });
        self.files
    }

    pub(crate) fn find(&self, path: &[u8]) -> Option<&Listed> {
        Some(&self.files[position(&self.files, path)?])
    }
}

pub(super) fn stored_id(id: &hash::oid) -> ObjectId {
    ObjectId::from_bytes(id.as_bytes()).expect("git has two lengths of hash")
}
