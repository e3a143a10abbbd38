//! Evidence holds only for the code that it ran on, so ready runs are gated once more, together.

use std::collections::HashSet;
use std::sync::{Arc, PoisonError};

use ringfence_record::{Event, Integration, works_of};

use super::BacklogContext;
use super::merger::{MergeSelection, Merger};
use super::queue::MergeQueue;
use crate::combine::in_merge_order;
use crate::host::{Recorder, keep};
use crate::{Result, Run};

impl BacklogContext<'_> {
    /// Merges and gates the members that are ready. Returns those that went back to their workers.
    /// A combination is published only if no run is `yet_to_start`, and none of its own went back.
    pub(super) fn integrate(
        &self,
        queue: &mut MergeQueue,
        yet_to_start: bool,
    ) -> Result<Vec<Arc<Recorder>>> {
        let ready = self.ready_members()?;
        let mut merged = self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        let mut returned = Vec::new();
        let mut rest: Vec<_> = ready.iter().collect();
        while let Some(&first) = rest.first() {
            let alike;
            (alike, rest) = rest.into_iter().partition::<Vec<_>, _>(|run| {
                (run.start.base, &run.start.config) == (first.start.base, &first.start.config)
            });
            if alike.len() < 2 {
                continue;
            }
            let under = self.outsiders_under(&alike)?;
            let all = [self.missing_from(first.start.base, &under)?, alike].concat();
            let mut merger = Merger::new(self, &self.host, first, &mut merged)?;
            match queue.advance(self, &mut merger, all)? {
                (_, Some(sent_back)) => returned.push(sent_back),
                (_, None) if yet_to_start => {}
                (selection, None) => self.publish(selection)?,
            }
        }
        Ok(returned)
    }

    /// One whose needs have failed since it got ready now waits for them.
    fn ready_members(&self) -> Result<Vec<Run>> {
        let (mut ready, mut orders) = (Vec::new(), HashSet::new());
        for run in in_merge_order(self.runs()?, |run| run) {
            if run.is_closed() || run.proven().is_none() || !run.may_move() {
                continue;
            }
            if !run.stands_on().all(|order| orders.contains(order))
                && let Some(waiting) = self.needs_of(&run)?.waiting()
            {
                if let Some(recorder) = self.hold_unchanged(&run)? {
                    recorder.end(waiting)?;
                    self.release(recorder);
                }
            } else {
                orders.insert(run.start.order.id.clone());
                ready.push(run);
            }
        }
        Ok(ready)
    }

    /// The proven runs that these stand on, and that are not among them.
    fn outsiders_under(&self, runs: &[&Run]) -> Result<Vec<Run>> {
        let mut known: HashSet<_> = runs.iter().map(|run| run.start.order.id.clone()).collect();
        let mut outsiders = Vec::new();
        for run in runs {
            if !run.stands_on().all(|order| known.contains(order)) {
                let under = self.needs_of(run)?.proven.into_iter();
                outsiders.extend(under.filter(|it| known.insert(it.start.order.id.clone())));
            }
        }
        Ok(outsiders)
    }

    /// Shows a combination on a branch, and records its verdict in each of its members.
    fn publish(&self, selection: MergeSelection) -> Result<()> {
        let Some((gated, first)) = selection.gated.zip(selection.together.first()) else {
            return Ok(());
        };
        let runs: Vec<_> = selection
            .together
            .iter()
            .map(|run| run.id.clone())
            .collect();
        let branch = format!("ringfence/integration/{}", selection.commit.short());
        let (repo, reference) = (&self.host.repo, format!("refs/heads/{branch}"));
        // One that exists is this very combination, and may have a person's commits on top.
        if repo.reference(&reference)?.is_none() {
            repo.set_reference(&reference, selection.commit)?;
        }
        let integrated = Event::Integrated(Box::new(Integration {
            branch,
            commit: selection.commit,
            runs,
            works: works_of(&selection.together),
            gated,
        }));
        // All name the same objects, so one run's references keep them for the rest.
        keep(&self.host.repo, first, integrated.lasting_objects())?;
        for run in &selection.together {
            if self.members.contains(&run.id)
                && let Some(recorder) = self.hold_unchanged(run)?
            {
                recorder.record(integrated.clone())?;
            }
        }
        Ok(())
    }

    /// A person may have decided on a ready run while the gates were at work.
    pub(super) fn hold_unchanged(&self, seen: &Run) -> Result<Option<Arc<Recorder>>> {
        let commit = |run: &Run| run.proven().map(|work| work.commit);
        self.hold_if(&seen.id, |now| {
            commit(now) == commit(seen) && now.may_move()
        })
    }
}
