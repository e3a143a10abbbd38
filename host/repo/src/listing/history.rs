//! The versions of files that a range of commits brought.

use std::collections::HashSet;

use bstr::BString;

use crate::{Entry, ObjectId, Repo, Result};

impl Repo {
    /// Each version that a commit in `since..HEAD` has and none of its parents do, with the first
    /// commit that has it. Sorted by path, then oldest first.
    pub fn versions_since(&self, since: ObjectId) -> Result<Vec<(BString, Entry, ObjectId)>> {
        let (mut versions, mut seen) = (Vec::new(), HashSet::new());
        for commit in self.commits_between(since, self.head()?)? {
            for (path, entry) in self.brought_by(commit)? {
                if seen.insert((path.clone(), entry.id)) {
                    versions.push((path, entry, commit));
                }
            }
        }
        versions.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(versions)
    }

    fn brought_by(&self, commit: ObjectId) -> Result<Vec<(BString, Entry)>> {
        let parents = self.parents(commit)?;
        let Some((&first, others)) = parents.split_first() else {
            return self.files(commit);
        };
        let mut brought = Vec::new();
        for change in self.changes(first, commit)? {
            let is_in = |&parent: &ObjectId| {
                let entry = self.entry(parent, super::os_path(&change.path));
                entry.is_ok_and(|entry| entry == change.after)
            };
            if let Some(entry) = change.after.filter(|_| !others.iter().any(is_in)) {
                brought.push((change.path, entry));
            }
        }
        Ok(brought)
    }
}
