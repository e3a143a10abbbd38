//! Accepting runs: one squashed commit and one tag for each milestone, for all the runs or none.

use std::sync::Arc;

use ringfence_config::Patterns;
use ringfence_gate::{Gate, GateError, Options, Proof};
use ringfence_journal::Journal;
use ringfence_project::{Host, Project, Rules};
use ringfence_repo::{ObjectId, Repo};
use ringfence_runtime::Verdict;

use super::land::{Target, tip_of};
use super::{open_milestone, require_open};
use crate::host::{Recorder, keep_judgement, options_for};
use crate::record::{Attempt, Event, Landing, State};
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

/// Accepts the runs of these names, in this order. Repeating it finishes an interrupted call.
pub fn accept(
    host: &Host,
    names: &[String],
    how: &Acceptance,
    listener: Arc<dyn Listener>,
) -> Result<Vec<Accepted>> {
    let recorders = names
        .iter()
        .map(|name| Recorder::take(host, name, listener.clone()))
        .collect::<Result<Vec<_>>>()?;
    let mut tags = Vec::new();
    let mut lots = Vec::new();
    for recorder in &recorders {
        tags.push(finish(&host.repo, recorder)?);
        lots.extend(Lot::of(recorder, how)?);
    }
    if !lots.is_empty() {
        land(host, &lots, how)?;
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

    /// Gates the tree that would land, on this run's terms and the person's.
    fn regate(
        &self,
        host: &Host,
        onto: ObjectId,
        tree: ObjectId,
        how: &Acceptance,
        all: &[Lot],
    ) -> Result<()> {
        let mut options = options_for(&self.run, self.last().0);
        options.may_change = all
            .iter()
            .flat_map(|lot| lot.run.start.order.may_change.clone())
            .chain(how.may_change.clone())
            .collect();
        // The branch may have gained the same behaviour meanwhile, and the run's proof stands.
        let moved = host.repo.tree_of(onto)? != host.repo.tree_of(self.attempts[0].1.base)?;
        let options = if moved {
            Options {
                proof: Proof::None,
                ..options
            }
        } else {
            options
        };
        let project = match self.run.start.config_file {
            Some(_) => self.recorder.project(host)?,
            None => Project::open(host.clone(), Rules::Commit(onto))?,
        };
        let judgement = self.recorder.watching(None, |watch| {
            Gate::prepare(&project, onto, &options, watch)?.judge(tree, &options, watch)
        })?;
        let gated = keep_judgement(&self.recorder.journal, judgement, Vec::new())?;
        let verdict = gated.report.verdict;
        self.recorder.record(Event::Regated {
            onto,
            tree,
            may_change: how.may_change.clone(),
            gated: gated.into(),
        })?;
        if verdict != Verdict::Pass && how.risk.is_none() {
            return Err(RunError::Regate(verdict));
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
        run.require_own_base(repo)?;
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
    let target = target(repo, lots, how)?;
    let mut trees = Vec::new();
    let mut tree = repo.tree_of(target.tip)?;
    for (_, attempt) in lots.iter().flat_map(|lot| &lot.attempts) {
        tree = target.apply(attempt.base, attempt.tree, tree)?;
        trees.push(tree);
    }
    target.require_room_for(tree)?;
    for lot in lots {
        let (_, last) = lot.last();
        if last.tree != tree
            || last.gated.is_none()
            || lot.run.is_foreign()
            || !proposed_in(&lot.attempts).is_empty()
        {
            lot.regate(host, target.tip, tree, how, lots)?;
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
