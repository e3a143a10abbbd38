//! Evidence holds only for the code that it ran on, so ready runs are gated once more, together.

use std::sync::{Arc, PoisonError};

use ringfence_record::{Event, Integration, RunBase, Verdict, works_of};

use super::BacklogContext;
use super::merger::{Merger, Sifted};
use crate::combine::in_merge_order;
use crate::host::{Recorder, keep};
use crate::{Result, Run};

impl BacklogContext<'_> {
    /// Merges and gates the members that are ready. Returns those that went back to their workers.
    pub(super) fn integrate(&self) -> Result<Vec<Arc<Recorder>>> {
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
            let all = in_merge_order(
                self.missing_from(first.start.base, &under)?
                    .into_iter()
                    .chain(alike)
                    .collect(),
                |run| run,
            );
            let sifted = Merger::new(self, &self.host, first, &mut merged)?.sift(&all)?;
            let sent_back = self.send_back(&sifted)?;
            if sent_back.is_empty() {
                self.publish(sifted)?;
            }
            returned.extend(sent_back);
        }
        Ok(returned)
    }

    /// One whose needs have failed since it got ready now waits for them.
    fn ready_members(&self) -> Result<Vec<Run>> {
        let mut ready = Vec::new();
        for run in in_merge_order(self.runs()?, |run| run) {
            if run.is_closed() || run.proven().is_none() || !run.may_move() {
                continue;
            }
            match self.needs_of(&run)?.waiting() {
                None => ready.push(run),
                Some(waiting) => {
                    if let Some(recorder) = self.hold_unchanged(&run)? {
                        recorder.end(waiting)?;
                        self.release(recorder);
                    }
                }
            }
        }
        Ok(ready)
    }

    /// The proven runs that these stand on, and that are not among them.
    fn outsiders_under(&self, runs: &[&Run]) -> Result<Vec<Run>> {
        let mut outsiders: Vec<Run> = Vec::new();
        for run in runs {
            for need in self.needs_of(run)?.proven {
                if !runs
                    .iter()
                    .copied()
                    .chain(&outsiders)
                    .any(|known| known.id == need.id)
                {
                    outsiders.push(need);
                }
            }
        }
        Ok(outsiders)
    }

    /// Moves each member that is at fault onto the work of those that go together.
    pub(super) fn send_back(&self, sifted: &Sifted) -> Result<Vec<Arc<Recorder>>> {
        let mut returned = Vec::new();
        let own = sifted.faults.iter().filter(|fault| {
            self.members.contains(&fault.run.id) && fault.run.start.base == sifted.onto
        });
        for fault in own.filter(|_| sifted.verdict() == Verdict::Pass) {
            let Some(recorder) = self.hold_unchanged(fault.run)? else {
                continue;
            };
            let run_base = RunBase {
                commit: sifted.commit,
                under: sifted
                    .together
                    .iter()
                    .map(|run| run.start.order.id.clone())
                    .collect(),
                works: works_of(&sifted.together),
                handoffs: self.needs_of(fault.run)?.handoffs_to(fault.run),
                objection: fault.objection.clone(),
            };
            self.rebase(&recorder, run_base)?;
            returned.push(recorder);
        }
        Ok(returned)
    }

    /// Shows a combination on a branch, and records its verdict in each of its members.
    fn publish(&self, sifted: Sifted) -> Result<()> {
        let Some((gated, first)) = sifted.gated.zip(sifted.together.first()) else {
            return Ok(());
        };
        let runs: Vec<_> = sifted.together.iter().map(|run| run.id.clone()).collect();
        let branch = format!("ringfence/integration/{}", sifted.commit.short());
        let (repo, reference) = (&self.host.repo, format!("refs/heads/{branch}"));
        // One that exists is this very combination, and may have a person's commits on top.
        if repo.reference(&reference)?.is_none() {
            repo.set_reference(&reference, sifted.commit)?;
        }
        let integrated = Event::Integrated(Box::new(Integration {
            branch,
            commit: sifted.commit,
            runs,
            works: works_of(&sifted.together),
            gated,
        }));
        // All name the same objects, so one run's references keep them for the rest.
        keep(&self.host.repo, first, integrated.lasting_objects())?;
        for run in &sifted.together {
            if self.members.contains(&run.id)
                && let Some(recorder) = self.hold_unchanged(run)?
            {
                recorder.record(integrated.clone())?;
            }
        }
        Ok(())
    }

    /// A person may have decided on a ready run while the gates were at work.
    fn hold_unchanged(&self, seen: &Run) -> Result<Option<Arc<Recorder>>> {
        let commit = |run: &Run| run.proven().map(|work| work.commit);
        self.hold_if(&seen.id, |now| {
            commit(now) == commit(seen) && now.may_move()
        })
    }
}
