//! Setting a run going again, and stopping it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ringfence_config::SharedBudget;
use ringfence_gate::GateError;
use ringfence_journal::{JournalError, Raise, Stop};
use ringfence_project::Host;
use ringfence_record::{Ending, Event, OrderKind, Part, State};

use super::{open_milestone, require_open};
use crate::host::{Limits, Recorder};
use crate::{Listener, Result, Run, RunError};

/// How a person sets a run going again.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's doc covers its fields")]
pub enum Steering {
    /// As a process that `--detach` started takes it over. That is no decision, and leaves no event.
    HandOver,
    /// Where it stopped. One that has come to its end, or lacks a round, stays as it is.
    Resume {
        allow_dependencies: bool,
        kind: Option<OrderKind>,
    },
    /// With this `text` and new rounds, for the last milestone that was begun unless another is named.
    Rework {
        milestone: Option<usize>,
        text: String,
    },
    /// With this `text` against an `assumption`, for the part that made it.
    Overturn { assumption: String, text: String },
}

/// The limits that a person sets along with that.
#[derive(Clone, Debug, Default)]
pub struct Budgets {
    /// Higher limits for the order.
    pub raises: Vec<Raise>,
    /// New limits for all undecided orders together.
    pub shared: SharedBudget,
}

impl Steering {
    /// The event that it makes of this run, if any. Nothing is recorded yet.
    pub(crate) fn event(&self, recorder: &Recorder) -> Result<Option<Event>> {
        require_open(recorder)?;
        let run = recorder.run();
        let is_revoked = recorder.journal.requested(&run.id)? == Some(Stop::Revoke);
        Ok(match self {
            Self::HandOver => None,
            _ if is_revoked => return Err(RunError::Revoked(run.id)),
            Self::Resume { .. }
                if matches!(
                    run.ending().map(Ending::state),
                    Some(State::Ready | State::Failed)
                ) =>
            {
                None
            }
            // Going on could only make it fail, and its question would be lost.
            Self::Resume { .. } if run.lacks_a_round() => None,
            &Self::Resume {
                allow_dependencies,
                kind,
            } => Some(Event::Resumed {
                allow_dependencies,
                // Of several runs, it is for those that asked.
                kind: kind.filter(|_| run.ending() == Some(&Ending::OnlyProse)),
            }),
            Self::Rework { milestone, text } => Some(rework(&run, *milestone, text)?),
            Self::Overturn { assumption, text } => Some(overturn(&run, assumption, text)?),
        })
    }
}

impl Budgets {
    pub(crate) fn apply(&self, recorder: &Recorder) -> Result<()> {
        for &to in &self.raises {
            Limits::of(recorder)?.check_raise(to)?;
            recorder.record_with(Event::Raised { to }, |journal, run, event| {
                journal.raise(run, to, event)
            })?;
        }
        if self.shared != SharedBudget::default() {
            recorder.record(Event::Shared {
                budget: self.shared,
            })?;
        }
        Ok(())
    }
}

/// Pauses or revokes a run, and returns once no host is at work on it.
///
/// A run that is ready or has failed does nothing that could be paused, and stays as it is.
pub fn stop(host: &Host, name: &str, how: Stop, listener: Arc<dyn Listener>) -> Result<Run> {
    let journal = Arc::new(host.journal()?);
    let id = journal.resolve(name)?;
    super::require_undecided(&journal.load(&id)?, &journal)?;
    journal.request(&id, Some(how))?;
    let recorder = loop {
        match Recorder::hold(journal.clone(), id.clone(), listener.clone()) {
            Err(RunError::Journal(JournalError::Busy(_)))
                if host.interrupted.load(Ordering::Relaxed) =>
            {
                return Err(GateError::Interrupted.into());
            }
            Err(RunError::Journal(JournalError::Busy(_))) => {}
            held => break held?,
        }
    };
    require_open(&recorder)?;
    match (recorder.run().ending(), how) {
        (Some(Ending::Revoked), _) | (Some(Ending::Paused), Stop::Pause) => {}
        (Some(Ending::Ready | Ending::Failed(_)), Stop::Pause) => journal.request(&id, None)?,
        _ => recorder.end(Ending::Interrupted)?,
    }
    Ok(recorder.run())
}

fn rework(run: &Run, milestone: Option<usize>, text: &str) -> Result<Event> {
    let under_way = run
        .under_way()
        .map_or(Part::Milestone(run.milestones.len()), |(part, _)| part);
    let part = match milestone {
        Some(number) if Part::Milestone(open_milestone(run, number)?) > under_way => {
            return Err(RunError::WrongMilestone(number, "waits for an earlier one"));
        }
        Some(number) => Part::Milestone(number),
        None if run.ending() == Some(&Ending::Planned) => Part::Plan,
        None => under_way,
    };
    require_unaccepted(run, part)?;
    Ok(Event::Reworked {
        part,
        text: text.into(),
    })
}

fn overturn(run: &Run, id: &str, text: &str) -> Result<Event> {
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
