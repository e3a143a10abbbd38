//! Git notes.

use git2::{ErrorClass, ErrorCode};

use crate::commits::{EMAIL, NAME};
use crate::fast_forward::RefUpdateLock;
use crate::id::{ToOid, object_id};
use crate::users_git::run_to_its_end;
use crate::{ObjectId, Repo, RepoError, Result};

impl Repo {
    /// A commit's note under this reference. It is empty if there is none.
    pub fn note(&self, notes: &str, commit: ObjectId) -> Result<Vec<u8>> {
        let find = || {
            self.git()?
                .find_note(Some(notes), commit.oid())
                .map_err(RepoError::Git)
        };
        let found = match (find(), self.reference(notes)?) {
            (Err(RepoError::Git(error)), Some(tip)) if error.class() == ErrorClass::Odb => {
                self.fetch_whole(&[tip])?;
                find()
            }
            (found, _) => found,
        };
        match found {
            // An object that is missing from the store is no missing note.
            Err(RepoError::Git(error))
                if error.code() == ErrorCode::NotFound && error.class() != ErrorClass::Odb =>
            {
                Ok(Vec::new())
            }
            note => Ok(note?.message_bytes().into()),
        }
    }

    /// Adds a line to a commit's note, unless it is there.
    pub fn add_to_note(&self, notes: &str, commit: ObjectId, line: &str) -> Result<()> {
        let lock = RefUpdateLock::take(self)?;
        let note = self.note(notes, commit)?;
        let note = String::from_utf8_lossy(&note);
        if note.lines().any(|known| known == line) {
            return Ok(());
        }
        let text = String::from_iter(note.lines().chain([line]).flat_map(|it| [it, "\n"]));
        let ids = [
            object_id(self.users_handle()?.blob(text.as_bytes())?),
            commit,
        ]
        .map(|id| id.to_string());
        let mut add = self.users_git();
        add.args(["-c", &format!("user.name={NAME}")]);
        add.args(["-c", &format!("user.email={EMAIL}")]);
        add.args(["notes", "--ref", notes, "add", "--force", "--reuse-message"]);
        run_to_its_end(add.args(ids).stdin(lock.handle()?))
    }
}
