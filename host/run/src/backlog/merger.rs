//! Merges proven runs onto one base, and finds those that do not go together with the rest.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use ringfence_gate::Watch;
use ringfence_journal::{Journal, RunId};
use ringfence_project::{Host, Project};
use ringfence_record::{Attempt, Gated, Verdict, finding_line};
use ringfence_repo::ObjectId;
use ringfence_trace::OkOrTrace;

use super::BacklogContext;
use crate::combine::{gate_together, terms_elsewhere};
use crate::host::project_of;
use crate::{Listener, Result, Run};

/// What has been made and judged, so that no combination is gated twice.
#[derive(Default)]
pub(super) struct Merged {
    /// By the parent and the tree.
    commits: HashMap<(ObjectId, ObjectId), ObjectId>,
    /// By the commit and the runs in it.
    judgements: HashMap<(ObjectId, Vec<RunId>), Gated>,
}

pub(super) struct Merger<'a> {
    project: Project,
    journal: &'a Journal,
    listener: Arc<dyn Listener>,
    onto: ObjectId,
    merged: &'a mut Merged,
}

/// The runs that go together, and those that do not.
pub(super) struct MergeSelection<'r> {
    pub(super) onto: ObjectId,
    /// In the order of merging.
    pub(super) together: Vec<&'r Run>,
    /// Their work on the base.
    pub(super) commit: ObjectId,
    /// What the gates said of that, unless it is empty or one run's own commit.
    pub(super) gated: Option<Gated>,
    pub(super) faults: Vec<Fault<'r>>,
}

/// A run that spoils the work of those merged before it.
pub(super) struct Fault<'r> {
    pub(super) run: &'r Run,
    /// What the gates said of them together. A text conflict has none.
    pub(super) objection: Option<Gated>,
}

/// A run, and the commit of its work on top of all before it.
type Layer<'r> = (&'r Run, ObjectId);

impl fmt::Display for Fault<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let order = &self.run.start.order.id;
        match self.objection.iter().flat_map(Gated::errors).next() {
            Some(error) => write!(
                out,
                "`{order}` fails with the work under it: {}",
                finding_line(error)
            ),
            None => write!(out, "`{order}` conflicts with the work under it"),
        }
    }
}

impl MergeSelection<'_> {
    pub(super) fn verdict(&self) -> Verdict {
        verdict_of(self.gated.as_ref())
    }
}

impl<'a> Merger<'a> {
    /// Onto the base of this run, and under its configuration.
    pub(super) fn new(
        context: &'a BacklogContext,
        host: &Host,
        run: &Run,
        merged: &'a mut Merged,
    ) -> Result<Self> {
        Ok(Self {
            project: project_of(run, host, &context.journal)?,
            journal: &context.journal,
            listener: context.listener.listener(None),
            onto: run.start.base,
            merged,
        })
    }

    /// The commit that holds all these runs' work, if that is the base or the last one's own.
    pub(super) fn proven_commit(&mut self, runs: &[&Run]) -> Result<Option<ObjectId>> {
        let mut faults = Vec::new();
        let layers = self.stack(runs, &mut faults)?;
        Ok(match layers.last() {
            _ if !faults.is_empty() => None,
            Some(&(run, commit)) => {
                Some(commit).filter(|commit| work_of(run).commit == Some(*commit))
            }
            None => Some(self.onto),
        })
    }

    /// Gates all the runs together. If that fails, halving finds the first run that spoils those
    /// before it, and the rest are tried without it.
    pub(super) fn sift<'r>(&mut self, runs: &[&'r Run]) -> Result<MergeSelection<'r>> {
        let mut faults = Vec::new();
        let mut passing = 0;
        loop {
            let layers = self.stack(runs, &mut faults)?;
            let gated = self.judge(&layers)?;
            let fault = match &gated {
                Some(gated) if gated.report.verdict == Verdict::Fail => {
                    self.halve(&layers, passing, gated.clone())?
                }
                _ => None,
            };
            let Some((index, objection)) = fault else {
                return Ok(MergeSelection {
                    onto: self.onto,
                    commit: layers.last().map_or(self.onto, |(_, commit)| *commit),
                    together: layers.into_iter().map(|(run, _)| run).collect(),
                    gated,
                    faults,
                });
            };
            passing = index;
            faults.push(Fault {
                run: layers[index].0,
                objection: Some(objection),
            });
        }
    }

    /// The first layer at which the gates fail, and what they say there. Nobody is blamed for what could not be checked.
    fn halve(
        &mut self,
        layers: &[Layer],
        mut passing: usize,
        mut objection: Gated,
    ) -> Result<Option<(usize, Gated)>> {
        let mut failing = layers.len();
        while failing > passing + 1 {
            let middle = passing.midpoint(failing);
            match self.judge(&layers[..middle])? {
                Some(gated) if gated.report.verdict == Verdict::Fail => {
                    (failing, objection) = (middle, gated)
                }
                gated if verdict_of(gated.as_ref()) == Verdict::Pass => passing = middle,
                _ => return Ok(None),
            }
        }
        Ok(Some((failing - 1, objection)))
    }

    /// Merges the runs in turn, less those at fault and those that stand on one. A text conflict is a new fault.
    fn stack<'r>(
        &mut self,
        runs: &[&'r Run],
        faults: &mut Vec<Fault<'r>>,
    ) -> Result<Vec<Layer<'r>>> {
        let repo = &self.project.host.repo;
        let (mut layers, mut left_out, mut tip) = (Vec::new(), Vec::new(), self.onto);
        for &run in runs {
            let order = &run.start.order;
            if faults.iter().any(|fault| fault.run.id == run.id)
                || run.stands_on().any(|under| left_out.contains(&under))
            {
                left_out.push(&order.id);
                continue;
            }
            let work = work_of(run);
            let merge = repo.apply_change(run.run_base.commit, work.tree, tip)?;
            if !merge.conflicts.is_empty() {
                faults.push(Fault {
                    run,
                    objection: None,
                });
                left_out.push(&order.id);
                continue;
            }
            let own = work.commit.filter(|_| {
                repo.tree_of(run.run_base.commit).ok_or_trace() == repo.tree_of(tip).ok_or_trace()
                    && run.start.base == self.onto
            });
            let key = (tip, merge.tree);
            tip = match own.or(self.merged.commits.get(&key).copied()) {
                Some(commit) => commit,
                None => repo.commit_as_host(
                    merge.tree,
                    tip,
                    &format!("{}\n\nRingfence-Run: {}\n", order.title(), run.id),
                )?,
            };
            self.merged.commits.insert(key, tip);
            layers.push((run, tip));
        }
        Ok(layers)
    }

    /// What the gates say of these layers. Nothing, or one run's own commit, needs no gate.
    fn judge(&mut self, layers: &[Layer]) -> Result<Option<Gated>> {
        let commit = match *layers {
            [] => return Ok(None),
            [(run, commit)] if work_of(run).commit == Some(commit) => return Ok(None),
            [.., (_, commit)] => commit,
        };
        let key = (
            commit,
            layers.iter().map(|(run, _)| run.id.clone()).collect(),
        );
        if let Some(gated) = self.merged.judgements.get(&key) {
            return Ok(Some(gated.clone()));
        }
        let terms = layers
            .iter()
            .map(|(run, _)| terms_elsewhere(run, run.milestones.len(), work_of(run)))
            .collect();
        let watch = Watch {
            progress: &|step| self.listener.gate_step(step),
            deadline: None,
        };
        let gated = gate_together(
            &self.project,
            self.journal,
            (self.onto, commit),
            terms,
            watch,
        )?;
        self.listener.combined(&key.1, &gated);
        self.merged.judgements.insert(key, gated.clone());
        Ok(Some(gated))
    }
}

fn work_of(run: &Run) -> &Attempt {
    run.proven().expect("only proven runs are merged")
}

fn verdict_of(gated: Option<&Gated>) -> Verdict {
    gated.map_or(Verdict::Pass, |gated| gated.report.verdict)
}
