//! Git notes, and the walks through history that go with checking them.

use git2::{ErrorCode, Signature, Sort};

use crate::{ObjectId, Repo, Result};

/// How often a note is written again when another process moved the notes meanwhile.
const TRIES: usize = 20;

impl Repo {
    /// A commit's note under this reference. It is empty if there is none.
    pub fn note(&self, notes: &str, commit: ObjectId) -> Result<Vec<u8>> {
        match self.git()?.find_note(Some(notes), commit.0) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(Vec::new()),
            note => Ok(note?.message_bytes().into()),
        }
    }

    /// Adds a line to a commit's note, unless it is there.
    pub fn add_to_note(&self, notes: &str, commit: ObjectId, line: &str) -> Result<()> {
        let host = Signature::now("ringfence", "ringfence@localhost")?;
        let add = || {
            let note = self.note(notes, commit)?;
            let note = String::from_utf8_lossy(&note);
            if !note.lines().any(|known| known == line) {
                let text = String::from_iter(note.lines().chain([line]).flat_map(|it| [it, "\n"]));
                (self.git()?).note(&host, &host, Some(notes), commit.0, &text, true)?;
            }
            Ok(())
        };
        (1..TRIES).fold(add(), |added, _| added.or_else(|_: crate::RepoError| add()))
    }

    /// The commits of `from..to`, oldest first.
    pub fn commits_between(&self, from: ObjectId, to: ObjectId) -> Result<Vec<ObjectId>> {
        let mut walk = self.git()?.revwalk()?;
        walk.set_sorting(Sort::TOPOLOGICAL | Sort::REVERSE)?;
        walk.push(to.0)?;
        walk.hide(from.0)?;
        walk.map(|id| Ok(ObjectId(id?))).collect()
    }

    /// A commit's parents.
    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        let commit = self.git()?.find_commit(commit.0)?;
        Ok(commit.parent_ids().map(ObjectId).collect())
    }
}
