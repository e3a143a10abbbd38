//! The run object that `--format json` prints.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ringfence_check::{Finding, Report, TestCounts, VerdictName};
use ringfence_journal::{Journal, Mailbox, RunId};
use ringfence_repo::ObjectId;
use ringfence_runtime::Verdict;
use serde::{Deserialize, Serialize};

use super::{
    Assumption, Awaited, Ending, Handoff, Part, Question, Remark, Run, RunLoader, Spent, State,
    Upstreams,
};
use crate::{Result, RunError};

/// The most undecided runs whose events a listing holds against their hashes, so that it stays quick.
const CHECKED_RUNS: usize = 100;

/// A run in short.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Summary {
    /// Its name.
    pub run: RunId,
    /// Its order's id.
    pub order: String,
    /// Its order's first line.
    pub title: String,
    /// Where it stands.
    pub state: State,
    /// The verdict on `commit`.
    #[serde(with = "VerdictName")]
    pub verdict: Verdict,
    /// The key of the untrusted exporter that it came from, whose claim the verdict is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed_by: Option<String>,
    /// Why it is not running.
    pub reason: Option<String>,
    /// Whose move it is: a role, `host`, `needs`, `provider` or `person`. Nobody's once it is decided.
    pub owner: Option<String>,
    /// What would set it going again without a person.
    pub awaits: Option<Awaited>,
    /// What is still to be done or decided.
    pub owed: Vec<String>,
    /// What its person is asked.
    pub questions: Vec<Question>,
    /// How many messages about it have not been delivered, by reader.
    pub unread: BTreeMap<String, u32>,
    /// What it was handed by the orders that it needs.
    pub handoffs: Vec<Handoff>,
    /// Its work together with that of the orders that it ran with.
    pub integration: Option<Integrated>,
    /// The branch that shows `commit`.
    pub branch: String,
    /// The candidate, once there is one.
    pub commit: Option<ObjectId>,
    /// How many attempts the worker has begun.
    pub rounds: u32,
    /// What this run's model calls cost.
    pub spent: Spent,
    /// What the gates found in `commit`, or in the plan while that is under way.
    pub findings: Vec<Finding>,
    /// How the tests of `commit` ended.
    #[serde(default)]
    pub tests: Option<TestCounts>,
    /// What the gates said of the tree that `accept` last tried to land, if that was not `commit`'s.
    #[serde(skip_serializing_if = "Option::is_none")]
    landing: Option<Report>,
    /// The folder of its held-out tests.
    pub(super) held_out: Option<PathBuf>,
    /// What it stands on, once a [`RunLoader`] has looked.
    #[serde(skip)]
    pub upstreams: Upstreams,
    reviews: Vec<Review>,
    assumptions: Vec<Assumed>,
    pub(super) milestones: Vec<Milestone>,
}

/// The verdict on several runs' work in one commit.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Integrated {
    /// The branch that shows `commit`.
    pub branch: String,
    /// The combination.
    pub commit: ObjectId,
    /// Whose work it holds.
    pub runs: Vec<RunId>,
    /// What the gates said.
    #[serde(with = "VerdictName")]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Review {
    stage: String,
    verdict: String,
    model: Option<String>,
    commit: ObjectId,
    findings: Vec<Remark>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Assumed {
    id: String,
    #[serde(flatten)]
    assumption: Assumption,
    #[serde(skip_serializing_if = "Option::is_none")]
    overturned: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Milestone {
    #[serde(flatten)]
    goal: super::Milestone,
    branch: String,
    commit: Option<ObjectId>,
    done: bool,
    pub(super) proved_by: Vec<String>,
    pub(super) accepted_as: Option<ObjectId>,
    pub(super) reverted_by: Option<ObjectId>,
}

impl Summary {
    /// Every run, oldest first.
    pub fn all(journal: &Journal) -> Result<Vec<Self>> {
        let mail = journal.unread()?;
        let mut checks_left = CHECKED_RUNS;
        let mut read = |id: &RunId, kept: Option<Self>| {
            // A kept summary would not show damage, and nobody must be asked to decide on that.
            if checks_left > 0 && kept.as_ref().is_some_and(|kept| kept.owner.is_some()) {
                checks_left -= 1;
                journal.chain(id)?;
            }
            Self::kept_or_folded(journal, id, kept)
        };
        let listed = |(id, kept)| match read(&id, kept) {
            Err(error) if error.is_damage() => Self::of_damaged(journal, id, &error),
            read => Ok(read?.with_unread(&mail)),
        };
        let newest_first = journal.summaries()?.into_iter().rev().map(listed);
        let mut all = newest_first.collect::<Result<Vec<_>>>()?;
        all.reverse();
        RunLoader::new(journal).revise(&mut all)?;
        Ok(all)
    }

    pub(super) fn kept_or_folded(
        journal: &Journal,
        id: &RunId,
        kept: Option<Self>,
    ) -> Result<Self> {
        kept.map_or_else(|| Run::load(journal, id)?.summary(journal), Ok)
    }

    /// Only what the journal knows without the run's events.
    fn of_damaged(journal: &Journal, run: RunId, damage: &RunError) -> Result<Self> {
        let order = journal.order_of(&run)?;
        let is_latest = journal.open_runs(&order)?.last() == Some(&run);
        let reason = format!("its record is damaged: {damage}");
        Ok(Self {
            title: order.clone(),
            state: State::Inconclusive,
            verdict: Verdict::Inconclusive,
            claimed_by: None,
            owner: is_latest.then(|| "person".into()),
            awaits: None,
            owed: Vec::from_iter(is_latest.then(|| format!("a new run, since {reason}"))),
            reason: Some(reason),
            questions: Vec::new(),
            unread: BTreeMap::new(),
            handoffs: Vec::new(),
            integration: None,
            branch: String::new(),
            commit: None,
            rounds: 0,
            spent: journal.spent_by_run(&run)?.amount.into(),
            findings: Vec::new(),
            tests: None,
            landing: None,
            held_out: None,
            upstreams: Upstreams::default(),
            reviews: Vec::new(),
            assumptions: Vec::new(),
            milestones: Vec::new(),
            order,
            run,
        })
    }

    fn with_unread(self, mail: &[(Mailbox, u32)]) -> Self {
        let own = mail
            .iter()
            .filter(|(mailbox, _)| self.owner.is_some() && mailbox.order == self.order);
        Self {
            unread: own
                .map(|(mailbox, count)| (mailbox.reader.clone(), *count))
                .collect(),
            ..self
        }
    }
}

impl Run {
    /// The run in short, with what the journal says it has spent.
    pub fn summary(&self, journal: &Journal) -> Result<Summary> {
        let state = self.state(journal);
        let died = (state == State::Inconclusive).then_some(&Ending::Interrupted);

        let candidate = self.candidate();
        let clashing = self
            .reworking
            .as_ref()
            .filter(|moved| moved.carried && moved.commit.is_none());
        let judged = clashing
            .or(candidate.map(|(_, _, attempt)| attempt))
            .or_else(|| self.kept(self.plan.as_ref()?));
        let summary = Summary {
            run: self.id.clone(),
            title: self.start.order.title().into(),
            owner: self.owner(state).map(String::from),
            awaits: self.awaited(),
            owed: self.owed(),
            questions: self.questions(),
            unread: BTreeMap::new(),
            handoffs: self.run_base.handoffs.clone(),
            integration: self.integration.clone().map(|it| Integrated {
                verdict: it.gated.report.verdict,
                branch: it.branch,
                commit: it.commit,
                runs: it.runs,
            }),
            order: self.start.order.id.clone(),
            state,
            verdict: self.verdict(),
            claimed_by: self.stranger().map(String::from),
            reason: self
                .ending
                .as_ref()
                .or(died)
                .filter(|_| !self.is_closed())
                .map(|ending| self.reason(ending, journal))
                .transpose()?,
            branch: self.branch(candidate.map_or(Part::Milestone(1), |(part, ..)| part)),
            commit: candidate.and_then(|(_, _, attempt)| attempt.commit),
            rounds: self.rounds(),
            spent: journal.spent_by_run(&self.id)?.amount.into(),
            findings: judged
                .and_then(|attempt| Some(attempt.gated.as_ref()?.report.findings.clone()))
                .unwrap_or_default(),
            tests: judged.and_then(|attempt| attempt.gated.as_ref()?.report.tests),
            landing: self.regated.clone(),
            // Another machine's folder is not expected here.
            held_out: (self.start.order.held_out.clone())
                .filter(|folder| self.imports.is_empty() || folder.exists()),
            upstreams: Upstreams::default(),
            reviews: self.listed_reviews(),
            assumptions: self.listed_assumptions(),
            milestones: self.listed_milestones(),
        };
        Ok(summary.with_unread(&journal.unread()?))
    }

    fn listed_reviews(&self) -> Vec<Review> {
        let all = self.stages().flat_map(|(part, stage)| {
            stage
                .reviews()
                .into_iter()
                .map(move |review| (part, review))
        });
        all.map(|(part, review)| Review {
            stage: if part == Part::Plan { "plan" } else { "code" }.into(),
            verdict: super::opinion_name(review.opinion).into(),
            model: review.model.clone(),
            commit: review.commit,
            findings: review.findings.clone(),
        })
        .collect()
    }

    fn listed_assumptions(&self) -> Vec<Assumed> {
        let listed = |it: &super::Assumed| Assumed {
            id: it.id.clone(),
            assumption: it.assumption.clone(),
            overturned: it.overturned.clone(),
        };
        self.assumptions.iter().map(listed).collect()
    }

    fn listed_milestones(&self) -> Vec<Milestone> {
        let all = self.stages().filter(|(part, _)| *part != Part::Plan);
        all.map(|(part, stage)| Milestone {
            goal: stage.goal.clone(),
            branch: self.branch(part),
            commit: self.kept(stage).and_then(|attempt| attempt.commit),
            done: stage.finished().is_some(),
            proved_by: self
                .kept(stage)
                .map(|attempt| attempt.proofs())
                .unwrap_or_default(),
            reverted_by: stage.reverted,
            accepted_as: stage.landed.as_ref().map(|(_, commit)| *commit),
        })
        .collect()
    }
}
