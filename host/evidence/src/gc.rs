//! Freeing all that can be made again, and what decided runs no longer need.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use ringfence_journal::Journal;
use ringfence_project::Host;
use ringfence_run::decide::{Reclaimed, prune_objects, reclaim};
use ringfence_trace::OkOrTrace;
use ringfence_workspace::Workspaces;

use crate::{EvidenceError, Result};

/// Removes the repository's workspaces and caches, the user's compiled components, decided runs'
/// branches, and rejected runs' large files.
///
/// The journal, the notes, the key and accepted runs' commits stay. While a run is live nothing is removed.
pub fn gc(host: &Host) -> Result<Reclaimed> {
    let (repo, state) = (&host.repo, host.repo.state_dir());
    // The disk may be full, and even opening the journal writes. So what takes no writing goes first.
    Journal::require_idle(&state)?;
    Workspaces::clear(repo)?;
    clear_caches(host)?;
    if !Journal::exists(&state) {
        repo.prune_private(|| Ok::<_, EvidenceError>(Some(Default::default())))?;
        return Ok(Reclaimed::default());
    }
    let journal = Journal::open(&state)?;
    // Holding each open order keeps its run from being resumed meanwhile.
    let mut held = Vec::new();
    for id in journal.undecided()? {
        held.push(journal.lock(&journal.order_of(&id)?)?);
    }
    // This only removes, so it makes room for the next step.
    prune_objects(repo, &journal)?;
    remove_decided_logs(&journal, &state)?;
    let reclaimed = reclaim(repo, &journal)?;
    Workspaces::set_room_aside(repo);
    Ok(reclaimed)
}

fn clear_caches(host: &Host) -> Result<()> {
    let state = host.repo.state_dir();
    let caches = [
        state.join("baselines"),
        state.join("briefs"),
        host.repo.git_dir().join("ringfence/checked"),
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

/// Removes the traces of decided runs, and what `--detach` printed for them into the `state` folder.
fn remove_decided_logs(journal: &Journal, state: &Path) -> Result<()> {
    let undecided = HashSet::<_>::from_iter(journal.undecided()?.iter().map(ToString::to_string));
    let folders = [&journal.log_folder(), state].map(|it| fs::read_dir(it).ok_or_trace());
    for entry in folders.into_iter().flatten().flatten().flatten() {
        // The older half of a trace has one more extension.
        let name = entry.file_name().to_string_lossy().into_owned();
        let run = name.trim_end_matches(".old").strip_suffix(".log");
        if run.is_some_and(|run| !undecided.contains(run)) {
            fs::remove_file(entry.path()).map_err(EvidenceError::at(&entry.path()))?;
        }
    }
    Ok(())
}
