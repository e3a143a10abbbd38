//! The last step of `accept`, which a repeated call takes for one that was interrupted.

use ringfence_journal::Journal;
use ringfence_repo::{ObjectId, Repo};

use super::land::tip_of;
use crate::host::Recorder;
use crate::record::Event;
use crate::{Result, Run};

/// Tags and records a landing whose commits have reached their branch. Returns the tags.
pub(super) fn finish(repo: &Repo, recorder: &Recorder) -> Result<Vec<String>> {
    let run = recorder.run();
    let Some(landing) = &run.landing else {
        return Ok(Vec::new());
    };
    let arrived = tip_of(repo, &landing.branch)?
        .zip(landing.commits.last())
        .map(|(tip, last)| repo.history_has(tip, *last));
    if arrived.transpose()? != Some(true) {
        return Ok(Vec::new());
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
    Ok(tags)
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
