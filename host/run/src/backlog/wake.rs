//! Sets a waiting run going again when what it waits for has changed. Looking calls no model.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ringfence_journal::RunId;
use ringfence_record::{Awaited, Ending, Event, Message, Summary};

use super::BacklogContext;
use crate::Result;
use crate::host::Recorder;

/// How often the waiting runs are looked at.
const LOOK: Duration = Duration::from_secs(1);
/// How long a provider is left alone after it was first asked, and at most. The time doubles in between.
const FIRST_REST: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_mins(10);

pub(super) struct Waker {
    reach: Reach,
    looked: Option<Instant>,
    /// For each run that cannot go on for now: when it was last tried, and how long it rests.
    resting: HashMap<RunId, (Instant, Duration)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// The backlog's own runs. An outage ends one, since a person or a script waits for the result.
    Members,
    /// Every run, until none is due.
    Once,
    /// Every run, until the process is interrupted.
    Always,
}

impl Waker {
    pub(super) fn for_members() -> Self {
        Self::new(Reach::Members)
    }

    pub(super) fn for_all(once: bool) -> Self {
        Self::new(if once { Reach::Once } else { Reach::Always })
    }

    fn new(reach: Reach) -> Self {
        Self {
            reach,
            looked: None,
            resting: HashMap::new(),
        }
    }

    /// Whether there is reason to stay when nothing is going on.
    pub(super) fn stays(&self) -> bool {
        self.reach == Reach::Always
    }

    /// Wakes the runs that are due. The last look before leaving is never put off.
    pub(super) fn wake(
        &mut self,
        context: &BacklogContext,
        is_idle: bool,
    ) -> Result<Vec<Arc<Recorder>>> {
        let is_leaving = is_idle && !self.stays();
        let looked = *self.looked.get_or_insert_with(Instant::now);
        if !is_leaving && looked.elapsed() < LOOK {
            return Ok(Vec::new());
        }
        self.looked = Some(Instant::now());
        let mut woken = Vec::new();
        for (id, summary) in context.journal.undecided_summaries::<Summary>()? {
            let is_reached = self.reach != Reach::Members || context.members.contains(&id);
            let may_wait = match summary {
                Some(summary) => summary.awaits().is_some(),
                None => !context
                    .journal
                    .order_of(&id)
                    .is_ok_and(|order| context.journal.is_locked(&order)),
            };
            if !is_reached || !may_wait || self.is_resting(&id) {
                continue;
            }
            match self.wake_one(context, &id) {
                Ok(recorder) => woken.extend(recorder),
                Err(error) => {
                    self.rest(&id);
                    context.listener.trouble(error);
                }
            }
        }
        Ok(woken)
    }

    fn wake_one(&mut self, context: &BacklogContext, id: &RunId) -> Result<Option<Arc<Recorder>>> {
        let run = context.journal.load(id)?;
        let Some(awaited) = run.awaited() else {
            return Ok(None);
        };
        let is_due = match awaited {
            Awaited::Needs => {
                let now = context.needs_of(&run)?.fingerprint();
                matches!(run.ending(), Some(Ending::Waiting { fingerprint, .. }) if *fingerprint != now)
            }
            Awaited::Mail => {
                let mut waiting: Vec<Message> = Vec::new();
                for reader in run.readers_awaited() {
                    waiting.extend(
                        context
                            .journal
                            .unhandled(&reader.mailbox(&run.start.order.id))?,
                    );
                }
                !waiting.is_empty()
            }
            Awaited::Provider => self.reach != Reach::Members,
        };
        if !is_due {
            return Ok(None);
        }
        let Some(recorder) = context.hold_if(id, |now| now.ending() == run.ending())? else {
            return Ok(None);
        };
        // This also finds a missing key, before the run is changed.
        let session = context.session(&context.host, &recorder)?;
        if awaited == Awaited::Provider {
            self.rest(id);
            if !session.providers_are_back() {
                return Ok(None);
            }
        }
        recorder.record(Event::Woken { awaited })?;
        Ok(Some(recorder))
    }

    fn is_resting(&self, id: &RunId) -> bool {
        self.resting
            .get(id)
            .is_some_and(|(since, rest)| !self.stays() || since.elapsed() < *rest)
    }

    fn rest(&mut self, id: &RunId) {
        let rest = self
            .resting
            .get(id)
            .map_or(FIRST_REST, |(_, rest)| LONGEST_REST.min(*rest * 2));
        self.resting.insert(id.clone(), (Instant::now(), rest));
    }
}
