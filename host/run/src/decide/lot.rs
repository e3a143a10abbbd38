//! What `accept` lands of one run, and on which terms.

use ringfence_config::Patterns;
use ringfence_gate::{GateError, Options};
use ringfence_repo::{ObjectId, Repo};

use super::{Acceptance, open_milestone, require_open};
use crate::backlog::Need;
use crate::combine::terms_elsewhere;
use crate::host::{Recorder, options_for};
use crate::record::{Attempt, Ending, Legacy, State, Survey, require_artifacts};
use crate::{Result, Run, RunError};

/// One run's milestones that are to land.
pub(super) struct Lot<'a> {
    pub(super) recorder: &'a Recorder,
    pub(super) run: Run,
    /// Each with its number.
    pub(super) attempts: Vec<(usize, Attempt)>,
}

impl<'a> Lot<'a> {
    /// What is left to land of a run, if the person's terms cover it.
    pub(super) fn of(recorder: &'a Recorder, how: &Acceptance) -> Result<Option<Self>> {
        let run = recorder.run();
        let landed = run.landed_count();
        if run.state(&recorder.journal) == State::Accepted
            || how
                .milestone
                .is_some_and(|number| (1..=landed).contains(&number))
        {
            return Ok(None);
        }
        require_open(recorder)?;
        let entries = recorder.journal.events(&run.id)?.into_iter();
        require_artifacts(
            &recorder.journal,
            &Vec::from_iter(entries.map(|it| it.event)),
        )?;
        let last = how.milestone.map_or(Ok(run.milestones.len()), |number| {
            open_milestone(&run, number)
        })?;
        let stages = &run.milestones[landed..last];
        let kept = stages.iter().map_while(|stage| run.kept(stage).cloned());
        let attempts: Vec<_> = (landed + 1..).zip(kept).collect();
        if attempts.is_empty() {
            return Err(RunError::NothingToAccept(run.id));
        }
        let is_finished = stages.iter().all(|stage| stage.finished().is_some());
        let lot = Self {
            recorder,
            run,
            attempts,
        };
        if how.risk.is_none() {
            lot.require_pass(is_finished, &how.may_change)?;
        }
        Ok(Some(lot))
    }

    /// Refuses work that is not finished, or that passed only with changes to tests beyond `may_change`.
    fn require_pass(&self, is_finished: bool, may_change: &[String]) -> Result<()> {
        if !is_finished {
            let state = self
                .run
                .ending
                .as_ref()
                .map_or(State::Inconclusive, Ending::state);
            return Err(RunError::NotPassed(self.run.id.clone(), state));
        }
        let allowed = Patterns::try_from(may_change.to_vec()).map_err(GateError::from)?;
        let refused = self.proposed().filter(|path| !allowed.matches(path));
        match Vec::from_iter(refused.cloned()) {
            paths if paths.is_empty() => Ok(()),
            paths => Err(RunError::TestChanges(paths)),
        }
    }

    /// The changes to existing tests that its gates took as allowed.
    fn proposed(&self) -> impl Iterator<Item = &String> {
        let gated = self.attempts.iter().flat_map(|(_, attempt)| &attempt.gated);
        gated.flat_map(|gated| &gated.proposed)
    }

    /// Whether gates here have judged exactly this tree, on the order's own terms and those of all accepted since.
    pub(super) fn is_gated_as(&self, tree: ObjectId, legacy: &Legacy) -> bool {
        let (_, last) = self.last();
        last.tree == tree
            && (last.gated.iter())
                .any(|it| legacy.is_in(&it.scope.options, &self.run.start.order.id))
            && !self.run.is_foreign()
            && self.proposed().next().is_none()
    }

    fn last(&self) -> &(usize, Attempt) {
        self.attempts.last().expect("a lot is never empty")
    }

    /// What the gates ask of it on top of the commit `onto`, with the person's allowance.
    pub(super) fn terms(
        &self,
        repo: &Repo,
        onto: ObjectId,
        how: &Acceptance,
        is_alone: bool,
    ) -> Result<Options> {
        let (number, last) = self.last();
        let is_at_home =
            is_alone && repo.tree_of(onto)? == repo.tree_of(self.attempts[0].1.base)?;
        let mut options = if is_at_home {
            options_for(&self.run, *number)
        } else {
            terms_elsewhere(&self.run, *number, last)
        };
        options.may_change.extend_from_slice(&how.may_change);
        Ok(options)
    }

    /// The commit that each of its needs was accepted as, with its id. Refuses one that neither was, nor lands with it.
    pub(super) fn accepted_needs(
        &self,
        repo: &Repo,
        all: &[Lot],
    ) -> Result<Vec<(&String, ObjectId)>> {
        let (run, journal) = (&self.run, &*self.recorder.journal);
        let is_along = |order: &String| {
            let lot = all.iter().find(|lot| lot.run.start.order.id == *order);
            lot.is_some_and(|lot| lot.last().0 == lot.run.milestones.len())
        };
        let (mut survey, mut accepted) = (Survey::new(journal), Vec::new());
        for order in run
            .start
            .order
            .needs
            .iter()
            .filter(|order| !is_along(order))
        {
            let landed = match survey.run_of(order, run.footing.work_of(order))? {
                Some(need) if need.is_closed() && need.proven().is_some() => {
                    need.last_landed().map(|(_, commit)| *commit)
                }
                _ => match Need::of(order, journal, repo)? {
                    Need::Tagged(commit) => Some(commit),
                    _ => None,
                },
            };
            let Some(commit) = landed else {
                return Err(RunError::NeedNotAccepted {
                    run: run.id.clone(),
                    need: order.clone(),
                    ground: survey.ground(run)?.into(),
                });
            };
            accepted.push((order, commit));
        }
        Ok(accepted)
    }

    pub(super) fn message(&self, number: usize, attempt: &Attempt, how: &Acceptance) -> String {
        let title = self.run.milestones[number - 1]
            .goal
            .title
            .replace(['\n', '\r'], " ");
        let mut trailers = format!("Ringfence-Run: {}", self.run.id);
        trailers.extend(
            (how.risk.iter())
                .map(|risk| self.recorder.journal.masker().text(risk))
                .map(|risk| format!("\nRingfence-Risk: {}", risk.replace(['\n', '\r'], " "))),
        );
        let paragraphs = [title.trim(), attempt.answer.summary.trim(), &trailers];
        paragraphs
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
            + "\n"
    }
}
