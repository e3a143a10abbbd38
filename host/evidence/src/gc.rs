//! Freeing all that can be made again.

use std::fs;
use std::io::ErrorKind;

use ringfence_journal::Journal;
use ringfence_project::Host;
use ringfence_workspace::Workspaces;

use crate::{EvidenceError, Result};

/// Removes the repository's workspaces and caches, and the user's compiled components.
///
/// The journal, the runs' commits, the notes and the key stay. While a run is live nothing is removed.
pub fn gc(host: &Host) -> Result<()> {
    let (repo, state) = (&host.repo, host.repo.state_dir());
    // Holding each open order keeps its run from being resumed meanwhile.
    let mut held = Vec::new();
    if Journal::exists(&state) {
        let journal = Journal::open(&state)?;
        for id in journal.undecided()? {
            held.push(journal.lock(&journal.order_of(&id)?)?);
        }
    }
    Workspaces::clear(repo)?;
    let caches = [
        state.join("baselines"),
        state.join("briefs"),
        repo.git_dir().join("ringfence/checked"),
        host.home.cache().join("compiled"),
        host.home.cache().join("digests"),
        host.home.cache().join("manifests"),
    ];
    caches
        .iter()
        .try_for_each(|cache| match fs::remove_dir_all(cache) {
            // A `check` or a `gate` may be adding to it.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::DirectoryNotEmpty
                ) =>
            {
                Ok(())
            }
            removed => removed.map_err(EvidenceError::at(cache)),
        })
}
