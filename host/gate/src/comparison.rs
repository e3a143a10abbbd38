//! One candidate, as all the commands that judge it see it.

use std::collections::BTreeSet;

use bstr::BString;
use ringfence_config::Config;
use ringfence_project::{Host, Project};
use ringfence_repo::{Change, Entry, ObjectId, Repo};

use crate::Result;
use crate::requirements::Requirements;

/// A candidate, how it differs from the base, and what is asked of it.
pub(crate) struct Comparison<'a> {
    pub(crate) host: &'a Host,
    pub(crate) config: &'a Config,
    pub(crate) repo: &'a Repo,
    pub(crate) requirements: &'a Requirements<'a>,
    /// The base's tree.
    pub(crate) base: ObjectId,
    /// The candidate's tree.
    pub(crate) candidate: ObjectId,
    pub(crate) base_files: &'a [(BString, Entry)],
    pub(crate) candidate_files: Vec<(BString, Entry)>,
    pub(crate) changes: Vec<Change>,
    /// The paths of the changes, as runners are given them.
    pub(crate) changed_paths: BTreeSet<String>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(
        Project { host, config, .. }: &'a Project,
        requirements: &'a Requirements,
        base: ObjectId,
        base_files: &'a [(BString, Entry)],
        candidate: ObjectId,
    ) -> Result<Self> {
        let repo = &*host.repo;
        let changes = repo.changes(base, candidate)?;
        Ok(Self {
            host,
            config,
            repo,
            requirements,
            base,
            candidate: repo.tree_of(candidate)?,
            base_files,
            candidate_files: repo.files(candidate)?,
            changed_paths: changes.iter().map(|it| it.path.to_string()).collect(),
            changes,
        })
    }

    /// Whether the tests in this file may change, move or go.
    pub(crate) fn may_change(&self, path: &str) -> bool {
        self.requirements.may_change.matches(path)
    }

    /// A file's bytes. An absent one is empty.
    pub(crate) fn content(&self, entry: Option<Entry>) -> Result<Vec<u8>> {
        Ok(entry.map_or(Ok(Vec::new()), |entry| self.repo.blob(entry.id))?)
    }
}
