//! What only a person may do with a run. A decision stands beside the verdicts and never alters one.

mod accept;
mod land;
mod revert;

pub use accept::{Acceptance, Accepted, accept};
pub use revert::revert;

use std::sync::Arc;

use ringfence_journal::Journal;
use ringfence_project::Host;
use ringfence_repo::Repo;

use crate::host::Recorder;
use crate::record::{Ending, Event, Part};
use crate::{Listener, Result, Run, RunError};

/// Turns down a run, or only a milestone and those after it.
pub fn reject(
    host: &Host,
    name: &str,
    milestone: Option<usize>,
    listener: Arc<dyn Listener>,
) -> Result<Run> {
    let recorder = Recorder::take(host, name, listener)?;
    require_open(&recorder)?;
    let run = recorder.run();
    let first_open = run
        .milestones
        .iter()
        .filter(|stage| stage.landed.is_some())
        .count()
        + 1;
    let milestone = milestone.map_or(Ok(first_open), |number| open_milestone(&run, number))?;
    let store = if milestone == first_open {
        Journal::close
    } else {
        Journal::append
    };
    recorder.record_with(Event::Rejected { milestone }, store)?;
    Ok(recorder.run())
}

impl Run {
    /// A stranger's run may bring its base along, with rules of the stranger's choosing.
    pub(crate) fn require_own_base(&self, repo: &Repo) -> Result<()> {
        if self.is_foreign() && !repo.history_has(repo.head()?, self.start.base)? {
            return Err(RunError::ForeignBase(self.id.clone(), self.start.base));
        }
        Ok(())
    }
}

pub(crate) fn require_open(recorder: &Recorder) -> Result<()> {
    let run = recorder.run();
    match &run.ending {
        _ if run.is_closed() => Err(RunError::WrongState(
            run.id.clone(),
            run.state(&recorder.journal),
        )),
        Some(Ending::Superseded(by)) => Err(RunError::Superseded(run.id.clone(), by.clone())),
        _ => Ok(()),
    }
}

pub(crate) fn rework(run: &Run, milestone: Option<usize>, text: &str) -> Result<Event> {
    let under_way = run
        .under_way()
        .map_or(Part::Milestone(run.milestones.len()), |(part, _)| part);
    let part = match milestone {
        Some(number) if Part::Milestone(open_milestone(run, number)?) > under_way => {
            return Err(RunError::WrongMilestone(number, "waits for an earlier one"));
        }
        Some(number) => Part::Milestone(number),
        None if run.ending == Some(Ending::Planned) => Part::Plan,
        None => under_way,
    };
    require_unaccepted(run, part)?;
    Ok(Event::Reworked {
        part,
        text: text.into(),
    })
}

pub(crate) fn overturn(run: &Run, id: &str, text: &str) -> Result<Event> {
    let assumed = run
        .assumptions
        .iter()
        .find(|assumed| assumed.id.eq_ignore_ascii_case(id));
    let assumed = assumed.ok_or_else(|| RunError::UnknownAssumption {
        given: id.into(),
        known: run
            .assumptions
            .iter()
            .map(|assumed| assumed.id.clone())
            .collect(),
    })?;
    require_unaccepted(run, assumed.part)?;
    Ok(Event::Overturned {
        assumption: assumed.id.clone(),
        text: text.into(),
    })
}

/// Sending a part back redoes all that stands on it, which must not be on the user's branch yet.
fn require_unaccepted(run: &Run, part: Part) -> Result<()> {
    match part {
        Part::Plan if run.milestones.is_empty() => Ok(()),
        Part::Plan => open_milestone(run, 1).map(drop),
        Part::Milestone(number) => open_milestone(run, number).map(drop),
    }
}

fn open_milestone(run: &Run, number: usize) -> Result<usize> {
    match number
        .checked_sub(1)
        .and_then(|index| run.milestones.get(index))
    {
        None => Err(RunError::WrongMilestone(number, "does not exist")),
        Some(stage) if stage.landed.is_some() => {
            Err(RunError::WrongMilestone(number, "has been accepted"))
        }
        Some(_) => Ok(number),
    }
}
