//! The last step of `accept`, which a repeated call takes for one that was interrupted.

use ringfence_journal::Journal;
use ringfence_record::{Event, Landing};
use ringfence_repo::{ObjectId, Repo};

use super::land::{Target, arrival};
use crate::host::Recorder;
use crate::{Result, Run, RunError};

/// Tags and records a landing whose commits have reached their branch. Returns the tags.
pub(super) fn finish(repo: &Repo, recorder: &Recorder) -> Result<Vec<String>> {
    let run = recorder.run();
    let Some(landing) = arrived(repo, &run)? else {
        return Ok(Vec::new());
    };
    if run.landing.as_ref() != Some(&landing) {
        recorder.record_and_keep(repo, Event::Landing(landing.clone()))?;
    }
    let landed = run.landed_count();
    let tags = (landed + 1..)
        .zip(&landing.commits)
        .map(|(number, commit)| tag(repo, &run, number, *commit));
    let tags = tags.collect::<Result<Vec<_>>>()?;
    let store = if landed + tags.len() == run.milestones.len() {
        Journal::close
    } else {
        Journal::append
    };
    recorder.record_with(Event::Accepted { tags: tags.clone() }, store)?;
    super::free_workspaces(repo, recorder)?;
    Ok(tags)
}

/// No other decision fits a run whose work an interrupted `accept` has put on the branch.
pub(crate) fn require_unlanded(repo: &Repo, recorder: &Recorder) -> Result<()> {
    let run = recorder.run();
    if run.is_landing() {
        repo.settle_fast_forward()?;
    }
    arrived(repo, &run)?.map_or(Ok(()), |landing| {
        Err(RunError::HalfAccepted(run.id, landing.branch))
    })
}

/// A run's unfinished landing as its branch has it, if it does. Its commits may have been amended or rebased.
fn arrived(repo: &Repo, run: &Run) -> Result<Option<Landing>> {
    let Some(landing) = run.landing.clone() else {
        return Ok(None);
    };
    let Target { tip, .. } = match Target::existing(repo, &landing.branch) {
        Err(RunError::NoBranch(_)) => return Ok(None),
        target => target?,
    };
    let found = landing
        .commits
        .iter()
        .map(|commit| arrival(repo, *commit, tip));
    let commits = found.collect::<Result<Option<_>>>()?;
    Ok(commits.map(|commits| Landing { commits, ..landing }))
}

/// A tag is never moved. Where an earlier order of this id has the name, the numbers go on.
fn tag(repo: &Repo, run: &Run, number: usize, commit: ObjectId) -> Result<String> {
    let plain = format!("ringfence/done/{}", run.start.order.id);
    let is_single = run.milestones.len() == 1;
    let numbered = (number + usize::from(is_single)..).map(|number| format!("{plain}.{number}"));
    for name in is_single.then(|| plain.clone()).into_iter().chain(numbered) {
        let reference = format!("refs/tags/{name}");
        if repo
            .reference(&reference)?
            .is_none_or(|tagged| tagged == commit)
        {
            repo.set_reference(&reference, commit)?;
            return Ok(name);
        }
    }
    unreachable!("the numbers do not run out")
}
