//! Accepting runs: one squashed commit and one tag for each milestone, for all the runs or none.

use std::sync::Arc;

use ringfence_config::Patterns;
use ringfence_gate::{GateError, Options};
use ringfence_journal::Journal;
use ringfence_project::{Host, Project, Rules};
use ringfence_repo::{ObjectId, Repo};
use ringfence_runtime::Verdict;

use super::land::{Target, tip_of};
use super::{open_milestone, require_open};
use crate::backlog::Need;
use crate::combine::{gate_together, in_merge_order, terms_elsewhere};
use crate::host::{Recorder, options_for};
use crate::record::{Attempt, Event, Gated, Landing, State};
use crate::{Listener, Result, Run, RunError};

/// How a person accepts.
#[derive(Clone, Debug, Default)]
pub struct Acceptance {
    /// Their reason for taking work that did not pass.
    pub risk: Option<String>,
    /// A new branch to write to, instead of the one that the run started on.
    pub branch: Option<String>,
    /// Patterns for existing tests that they allow to change.
    pub may_change: Vec<String>,
    /// Accept only up to this milestone.
    pub milestone: Option<usize>,
}

/// A run after `accept`.
pub struct Accepted {
    /// The run.
    pub run: Run,
    /// The tags that this call made, one for each commit. None if it had all been done before.
    pub tags: Vec<String>,
}

/// One run's milestones that are to land.
struct Lot<'a> {
    recorder: &'a Recorder,
    run: Run,
    /// Each with its number.
    attempts: Vec<(usize, Attempt)>,
}

/// Accepts the runs of these names, each after those that it stands on. Repeating it finishes an interrupted call.
pub fn accept(
    host: &Host,
    names: &[String],
    how: &Acceptance,
    listener: Arc<dyn Listener>,
) -> Result<Vec<Accepted>> {
    let journal = Arc::new(Journal::open(&host.repo.state_dir())?);
    let recorders = journal
        .find_each(names)?
        .into_iter()
        .map(|id| Recorder::hold(journal.clone(), id, listener.clone()))
        .collect::<Result<Vec<_>>>()?;
    host.repo.settle_fast_forward()?;
    let mut tags = Vec::new();
    let mut lots = Vec::new();
    for recorder in &recorders {
        tags.push(finish(&host.repo, recorder)?);
        lots.extend(Lot::of(recorder, how)?);
    }
    if !lots.is_empty() {
        land(host, &in_merge_order(lots, |lot| &lot.run), how)?;
    }
    let done = recorders.iter().zip(tags).map(|(recorder, mut tags)| {
        tags.extend(finish(&host.repo, recorder)?);
        Ok(Accepted {
            run: recorder.run(),
            tags,
        })
    });
    done.collect()
}

impl<'a> Lot<'a> {
    /// What is left to land of a run, if the person's terms cover it.
    fn of(recorder: &'a Recorder, how: &Acceptance) -> Result<Option<Self>> {
        let run = recorder.run();
        let landed = run
            .milestones
            .iter()
            .filter(|stage| stage.landed.is_some())
            .count();
        if run.state(&recorder.journal) == State::Accepted
            || how
                .milestone
                .is_some_and(|number| (1..=landed).contains(&number))
        {
            return Ok(None);
        }
        require_open(recorder)?;
        let last = how.milestone.map_or(Ok(run.milestones.len()), |number| {
            open_milestone(&run, number)
        })?;
        let stages = &run.milestones[landed..last];
        let kept = stages.iter().map_while(|stage| run.kept(stage).cloned());
        let attempts: Vec<_> = (landed + 1..).zip(kept).collect();
        if attempts.is_empty() {
            return Err(RunError::NothingToAccept(run.id));
        }
        if how.risk.is_none() {
            if stages.iter().any(|stage| stage.finished().is_none()) {
                let state = run
                    .ending
                    .as_ref()
                    .map_or(State::Inconclusive, |ending| ending.state());
                return Err(RunError::NotPassed(run.id, state));
            }
            let allowed = Patterns::try_from(how.may_change.clone()).map_err(GateError::from)?;
            let mut proposed = proposed_in(&attempts);
            proposed.retain(|path| !allowed.matches(path));
            if !proposed.is_empty() {
                return Err(RunError::TestChanges(proposed));
            }
        }
        Ok(Some(Self {
            recorder,
            run,
            attempts,
        }))
    }

    fn last(&self) -> &(usize, Attempt) {
        self.attempts.last().expect("a lot is never empty")
    }

    /// What the gates ask of it on top of the commit `onto`, with the person's allowance.
    fn terms(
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

    /// Refuses work whose `needs` would not be on the branch under it.
    fn require_needs(&self, repo: &Repo, all: &[Lot]) -> Result<()> {
        let is_along = |order: &String| all.iter().any(|lot| lot.run.start.order.id == *order);
        for order in self
            .run
            .start
            .order
            .needs
            .iter()
            .filter(|order| !is_along(order))
        {
            if !Need::of(order, &self.recorder.journal, repo)?.is_accepted() {
                return Err(RunError::NeedNotAccepted {
                    run: self.run.id.clone(),
                    need: order.clone(),
                });
            }
        }
        Ok(())
    }

    fn message(&self, number: usize, attempt: &Attempt, how: &Acceptance) -> String {
        let title = self.run.milestones[number - 1]
            .goal
            .title
            .replace(['\n', '\r'], " ");
        let mut trailers = format!("Ringfence-Run: {}", self.run.id);
        trailers.extend(
            how.risk
                .iter()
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

fn proposed_in(attempts: &[(usize, Attempt)]) -> Vec<String> {
    attempts
        .iter()
        .flat_map(|(_, attempt)| &attempt.gated)
        .flat_map(|gated| gated.proposed.clone())
        .collect()
}

fn target<'a>(repo: &'a Repo, lots: &[Lot], how: &Acceptance) -> Result<Target<'a>> {
    let run = &lots[0].run;
    let landed = run
        .milestones
        .iter()
        .rev()
        .find_map(|stage| stage.landed.as_ref());
    if let Some(branch) = how
        .branch
        .as_ref()
        .filter(|branch| landed.is_none_or(|(earlier, _)| earlier != *branch))
    {
        run.require_own(repo, run.start.base)?;
        return Target::new(
            repo,
            branch,
            landed.map_or(run.start.base, |(_, commit)| *commit),
        );
    }
    if lots
        .iter()
        .any(|lot| lot.run.start.target != run.start.target)
    {
        return Err(RunError::NoBranch(
            "the runs started on different branches".into(),
        ));
    }
    let branch = landed
        .map(|(branch, _)| branch)
        .or(run.start.target.as_ref());
    Target::existing(
        repo,
        branch.ok_or_else(|| RunError::NoBranch("the run started on no branch".into()))?,
    )
}

fn land(host: &Host, lots: &[Lot], how: &Acceptance) -> Result<()> {
    let repo = &host.repo;
    lots.iter()
        .try_for_each(|lot| lot.require_needs(repo, lots))?;
    let target = target(repo, lots, how)?;
    let mut trees = Vec::new();
    let mut tree = repo.tree_of(target.tip)?;
    for lot in lots {
        for (_, attempt) in &lot.attempts {
            tree = target.apply(attempt.base, attempt.tree, tree, lot.run.start.base)?;
            trees.push(tree);
        }
    }
    target.require_room_for(tree)?;
    let is_ungated = |lot: &Lot| {
        let (_, last) = lot.last();
        last.tree != tree
            || last.gated.is_none()
            || lot.run.is_foreign()
            || !proposed_in(&lot.attempts).is_empty()
    };
    if lots.iter().any(is_ungated) {
        regate(host, lots, (target.tip, tree), how)?;
    } else {
        for lot in lots {
            lot.attempts.iter().try_for_each(|(_, attempt)| {
                require_checks(&lot.run.start.required, attempt.gated.as_ref())
            })?;
        }
    }

    let (mut tip, mut trees) = (target.tip, trees.into_iter());
    for lot in lots {
        let mut commits = Vec::new();
        for ((number, attempt), tree) in lot.attempts.iter().zip(&mut trees) {
            tip = repo.commit_as_user(tree, tip, &lot.message(*number, attempt, how))?;
            commits.push(tip);
        }
        lot.recorder.record(Event::Landing(Landing {
            branch: target.branch.clone(),
            commits,
            risk: how.risk.clone(),
        }))?;
    }
    Ok(repo.fast_forward(&target.branch, tip)?)
}

/// Gates the tree that would land, once for all the runs, on their terms and the person's.
fn regate(
    host: &Host,
    lots: &[Lot],
    (onto, tree): (ObjectId, ObjectId),
    how: &Acceptance,
) -> Result<()> {
    let Lot { recorder, run, .. } = &lots[0];
    let project = match run.start.config_file {
        Some(_) => recorder.project(host)?,
        None => Project::open(host.clone(), Rules::Commit(onto))?,
    };
    let terms = lots
        .iter()
        .map(|lot| lot.terms(&host.repo, onto, how, lots.len() == 1))
        .collect::<Result<_>>()?;
    let gated = recorder.watching(None, |watch| {
        gate_together(&project, &recorder.journal, (onto, tree), terms, watch)
    })?;
    for lot in lots {
        lot.recorder.record(Event::Regated {
            onto,
            tree,
            may_change: how.may_change.clone(),
            rewritten: !host.repo.history_has(onto, lot.run.start.base)?,
            gated: gated.clone().into(),
        })?;
    }
    match gated.report.verdict {
        verdict if verdict != Verdict::Pass && how.risk.is_none() => Err(RunError::Regate(verdict)),
        _ => require_checks(&project.config.mandate.required, Some(&gated)),
    }
}

/// No stated risk stands in for a check that the mandate requires.
fn require_checks(required: &[String], gated: Option<&Gated>) -> Result<()> {
    let has_passed = |id: &&String| {
        gated.is_some_and(|gated| {
            gated
                .report
                .checks
                .iter()
                .all(|check| check.id != **id || check.verdict == Verdict::Pass)
        })
    };
    required
        .iter()
        .find(|id| !has_passed(id))
        .map_or(Ok(()), |id| Err(RunError::Required(id.clone())))
}

/// Tags and records a landing whose commits have reached their branch. Returns the tags.
fn finish(repo: &Repo, recorder: &Recorder) -> Result<Vec<String>> {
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
    let landed = run
        .milestones
        .iter()
        .filter(|stage| stage.landed.is_some())
        .count();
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
