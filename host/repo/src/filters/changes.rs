//! Where two trees give one file different filters.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::{BString, ByteSlice};
use ringfence_trace::OkOrTrace;

use super::{FilterRules, Filters};
use crate::listing::os_path;
use crate::{Entry, ObjectId, Repo, RepoError, Result};

/// What a change does to the filters, at one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FilterChange {
    /// The base gives the path this filter, and the change does not.
    Dropped(String),
    /// A file of the base gets this filter.
    Added(String),
    /// A new file gets this filter, which the base would not give it.
    Introduced(String),
    /// It is a `.gitattributes` that is itself stored through this filter, so its rules cannot be read.
    Hidden(String),
    /// The user's command for this filter names the file, so git will run its new version.
    Program(String),
}

impl Repo {
    /// What the step from one tree to another does to the filters of its files.
    pub fn filter_changes(
        &self,
        base: ObjectId,
        candidate: ObjectId,
    ) -> Result<Vec<(BString, FilterChange)>> {
        let changes = self.changes(base, candidate)?;
        let mut rules = [base, candidate].map(|tree| FilterRules::of_tree(self, tree));
        let (mut found, mut used) = (Vec::new(), Vec::new());
        for (path, entry) in self.files(candidate)? {
            if !entry.mode.is_regular() {
                continue;
            }
            let before = rules[0].filter_of(os_path(&path))?;
            let after = rules[1].filter_of(os_path(&path))?;
            used.extend(after.clone().filter(|name| !used.contains(name)));
            let change = match (before, after) {
                (before, after) if before == after => continue,
                (Some(name), _) => FilterChange::Dropped(name),
                (None, name) => match self.entry(base, os_path(&path))? {
                    Some(_) => FilterChange::Added(name.unwrap_or_default()),
                    None => FilterChange::Introduced(name.unwrap_or_default()),
                },
            };
            found.push((path, change));
        }
        for change in changes.iter().filter(|change| change.after.is_some()) {
            let path = os_path(&change.path);
            if path.ends_with(".gitattributes")
                && let Some(name) = rules[0].filter_of(path)?.or(rules[1].filter_of(path)?)
            {
                found.push((change.path.clone(), FilterChange::Hidden(name)));
            }
        }
        let mut filters = Filters::new(self);
        for name in used {
            let driver = filters.drivers()?.all.get(&name).cloned();
            let commands = bstr::join(" ", driver.unwrap_or_default().commands());
            let words = commands.fields_with(|it| it.is_whitespace() || "\"';&|()=".contains(it));
            let words =
                Vec::from_iter(words.filter(|word| word.contains(&b'.') || word.contains(&b'/')));
            let is_named = |path: &BString| {
                let tail = [b"/", &path[..]].concat();
                (words.iter()).any(|word| *word == &path[..] || word.ends_with(&tail))
            };
            let named = changes.iter().filter(|change| is_named(&change.path));
            found.extend(named.map(|it| (it.path.clone(), FilterChange::Program(name.clone()))));
        }
        Ok(found)
    }

    /// The uncommitted `.gitattributes` files in a branch's checkout that give one of the files
    /// between two trees a filter that it was not stored with.
    pub fn uncommitted_filters(
        &self,
        branch: &str,
        from: ObjectId,
        to: ObjectId,
    ) -> Result<Vec<BString>> {
        let Some(worktree) = self.worktree_of(branch)? else {
            return Ok(Vec::new());
        };
        let on_disk = |path: &Path| std::fs::read(worktree.root().join(path)).ok_or_trace();
        let mut users = FilterRules::new(self, Box::new(move |path| Ok(on_disk(path))));
        let (mut stored, mut files) = (FilterRules::of_tree(self, to), BTreeSet::new());
        for change in self.changes(from, to)? {
            let path = os_path(&change.path);
            let filter = users.filter_of(path)?.filter(|_| change.after.is_some());
            if filter.is_some() && filter != stored.filter_of(path)? {
                files.extend(path.ancestors().skip(1).map(|it| it.join(".gitattributes")));
            }
        }
        let mut uncommitted = Vec::new();
        for file in files {
            if let Some(text) = on_disk(&file)
                && self
                    .read(from, &file)?
                    .is_none_or(|it| !it.lines().eq(text.lines()))
            {
                uncommitted.push(file.into_os_string().into_encoded_bytes().into());
            }
        }
        Ok(uncommitted)
    }

    /// Stores each file that the step `from`..`to` brought into `merged` as the filters of `merged`
    /// want it, where those are not the ones that it was stored under.
    pub(crate) fn refilter(
        &self,
        (from, to): (ObjectId, ObjectId),
        merged: ObjectId,
    ) -> Result<ObjectId> {
        let mut rules = [to, merged].map(|tree| FilterRules::of_tree(self, tree));
        let (mut filters, mut edits) = (Filters::new(self), Vec::new());
        for change in self.changes(from, to)? {
            let path = os_path(&change.path);
            let Some(entry) = change.after.filter(|entry| entry.mode.is_regular()) else {
                continue;
            };
            let (old, new) = (rules[0].filter_of(path)?, rules[1].filter_of(path)?);
            if old == new || self.entry(merged, path)? != Some(entry) {
                continue;
            }
            let mut content = self.blob(entry.id)?;
            if let Some(old) = old {
                let mut smudged = filters.smudge(&old, path, std::mem::take(&mut content))?;
                std::io::copy(&mut smudged, &mut content).map_err(RepoError::at(path))?;
            }
            if let Some(new) = new {
                content = filters.clean(&new, path, &mut &content[..])?;
            }
            let id = self.store(&content)?;
            edits.push((change.path, Some(Entry { id, ..entry })));
        }
        self.edited(merged, &edits)
    }
}
