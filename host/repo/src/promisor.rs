//! Fetching what a partial clone lacks, through the user's git. In any other clone these do nothing.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use git2::{ObjectType, OdbLookupFlags};
use ringfence_trace::OkOrTrace;

use crate::id::{ToOid, object_id};
use crate::users_git::{input, run};
use crate::{Change, Mode, ObjectId, Repo, RepoError, Result};

/// Threads that miss the same object wait for one fetch.
static FETCHING: Mutex<()> = Mutex::new(());

impl Repo {
    /// Fetches those of these objects that are missing, in one request. A tree brings the trees
    /// below it, and no blob.
    pub fn fetch_missing(&self, ids: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        let store = self.git()?.odb()?;
        let is_missing = |id: &ObjectId| !store.exists_ext(id.oid(), OdbLookupFlags::NO_REFRESH);
        let mut missing = BTreeSet::from_iter(ids.into_iter().filter(is_missing));
        if missing.is_empty() {
            return Ok(());
        }
        let _turn = FETCHING.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut remotes, mut refusal) = (self.promisors().iter(), None);
        loop {
            store.refresh()?;
            missing.retain(is_missing);
            let Some(&first) = missing.first() else {
                return Ok(());
            };
            let Some(remote) = remotes.next() else {
                let said = refusal.unwrap_or_else(|| "the remote did not send it".into());
                return Err(RepoError::NotFetched(first, said));
            };
            refusal = self.fetch(remote, &missing).err().map(|it| it.to_string());
        }
    }

    /// Fetches every folder of these commits or trees, and returns the ids of their files.
    /// They are empty unless the clone is partial.
    pub(crate) fn fetch_trees(&self, tops: &[ObjectId]) -> Result<Vec<ObjectId>> {
        if !self.is_partial() {
            return Ok(Vec::new());
        }
        let git = self.git()?;
        let top = |id: &ObjectId| {
            git.find_commit(id.oid())
                .map_or(*id, |it| object_id(it.tree_id()))
        };
        let mut level = Vec::from_iter(tops.iter().map(top));
        let (mut seen, mut files) = (BTreeSet::new(), Vec::new());
        while !level.is_empty() {
            self.fetch_missing(level.iter().copied())?;
            for id in std::mem::take(&mut level) {
                for entry in &git.find_tree(id.oid())? {
                    let id = object_id(entry.id());
                    match entry.kind() {
                        Some(ObjectType::Tree) if seen.insert(id) => level.push(id),
                        Some(ObjectType::Blob) if seen.insert(id) => files.push(id),
                        _ => {}
                    }
                }
            }
        }
        Ok(files)
    }

    /// Fetches every folder and file of these commits or trees.
    pub(crate) fn fetch_whole(&self, tops: &[ObjectId]) -> Result<()> {
        self.fetch_missing(self.fetch_trees(tops)?)
    }

    /// Fetches all that libgit2 reads to compare `from` with each of the `others`.
    pub(crate) fn fetch_differences(&self, from: ObjectId, others: &[ObjectId]) -> Result<()> {
        if !self.is_partial() {
            return Ok(());
        }
        self.fetch_trees(&[&[from], others].concat())?;
        let mut changes = Vec::new();
        for &other in others {
            changes.extend(self.changes(from, other)?);
        }
        self.fetch_missing(changes.iter().flat_map(blobs))
    }

    pub(crate) fn is_partial(&self) -> bool {
        !self.promisors().is_empty()
    }

    /// The remotes that have promised what is missing, in the order in which git asks them.
    fn promisors(&self) -> &[String] {
        let read = || {
            let config = self
                .git()
                .ok_or_trace()?
                .config()
                .ok_or_trace()?
                .snapshot()
                .ok_or_trace()?;
            let mut remotes = Vec::new();
            let listed = config.entries(None).ok_or_trace()?.for_each(|entry| {
                let name = entry.name().unwrap_or_default();
                let key = name.strip_prefix("remote.");
                let remote = key.and_then(|key| key.strip_suffix(".promisor"));
                if let Some(remote) = remote.filter(|_| config.get_bool(name).unwrap_or(false)) {
                    remotes.push(remote.to_owned());
                }
            });
            remotes.extend(config.get_string("extensions.partialclone"));
            remotes.dedup();
            listed.ok_or_trace().map(|()| remotes)
        };
        self.promisors.get_or_init(|| read().unwrap_or_default())
    }

    /// The command that git itself runs for a missing object.
    fn fetch(&self, remote: &str, ids: &BTreeSet<ObjectId>) -> Result<()> {
        let forbids = |value| git2::Config::parse_bool(value).unwrap_or(false);
        if std::env::var("GIT_NO_LAZY_FETCH").is_ok_and(forbids) {
            return Err(RepoError::Refused("GIT_NO_LAZY_FETCH is set".into()));
        }
        let lines = String::from_iter(ids.iter().map(|id| format!("{id}\n")));
        let mut fetch = self.users_git();
        fetch.args(["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet"]);
        fetch.args(["--no-tags", "--no-write-fetch-head"]);
        fetch.args(["--recurse-submodules=no", "--filter=blob:none"]);
        fetch.args(["--stdin", "--", remote]);
        run(fetch.stdin(input(lines.as_bytes())?)).map(drop)
    }
}

/// Both sides of a change, less the commits of submodules.
pub(crate) fn blobs(change: &Change) -> impl Iterator<Item = ObjectId> {
    let sides = change.before.into_iter().chain(change.after);
    sides
        .filter(|entry| entry.mode != Mode::Submodule)
        .map(|entry| entry.id)
}
