//! The plan or a milestone, and the attempts at it.

use crate::{
    Answer, Finding, Gated, GivenTests, Installed, Milestone, ObjectId, Opinion, Review, Step,
    Verdict,
};

/// The plan or one milestone, with every attempt at it.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    /// What is to be made. The plan's own is empty.
    pub goal: Milestone,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    /// What a person said when sending it back, oldest first.
    pub instructions: Vec<String>,
    /// The tests that a tester or a reviewer wrote for it, oldest first.
    pub given: Vec<GivenTests>,
    /// The dependencies that were installed for it, each with the base under them, oldest first.
    pub installed: Vec<(ObjectId, Installed)>,
    /// What came of showing its worker the lines that no test holds, which is done once.
    pub strengthening: Option<Strengthening>,
    /// The commit that `accept` made of it, with its branch.
    pub landed: Option<(String, ObjectId)>,
    /// Its attempts did not pass, and it was accepted because it did with a person's own commits.
    pub mended: bool,
    /// The commit that undid it after that.
    pub reverted: Option<ObjectId>,
    /// The attempt that it ended with.
    pub(crate) done: Option<usize>,
    /// The first attempt since it was last sent back, or got a new base.
    pub(super) since: usize,
    /// The first attempt since a person last sent it back. Rounds count from here.
    pub(super) counted_from: usize,
    /// Its author has something to answer, so carrying its work over is not enough.
    pub(super) owes_a_turn: bool,
    /// The policy's step, until it has been taken.
    pub decision: Option<Step>,
    /// Finished work whose base has since changed.
    pub stranded: Option<usize>,
    pub(super) from_split: bool,
    /// A person allowed its changes to existing tests, and the gates passed on those terms.
    pub(super) changes_allowed: bool,
}

/// A worker's turn with the lines that no test holds.
#[derive(Clone, Debug, Default)]
pub struct Strengthening {
    /// What it said.
    pub words: String,
    /// Why its edits are not kept, if they are not.
    pub refusal: Option<String>,
}

/// One round's result.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// The commit that it is a change to.
    pub base: ObjectId,
    /// What its author said.
    pub answer: Answer,
    /// What its author left.
    pub tree: ObjectId,
    /// The host's commit of that.
    pub commit: Option<ObjectId>,
    /// What the gates said of the commit.
    pub gated: Option<Gated>,
    /// What a reviewer said of it.
    pub review: Option<Review>,
    /// It took no round: it is earlier work on a new base, or with a person's or a reviewer's addition.
    pub carried: bool,
    /// It takes the place of the attempt before it if it passes, and is dropped if not.
    pub is_tentative: bool,
    /// What came of installing the dependencies that it changed.
    pub installed: Option<Installed>,
    /// They are there now, and its worker goes on with it in the same round.
    pub is_unfinished: bool,
    /// It holds commits that a person made on the run's branch.
    pub amended: bool,
    /// What its author's workspace had, and its tree lacks.
    pub left_out: Vec<Finding>,
    /// The policy had demanded a change of approach.
    pub approach_demanded: bool,
    /// Where carrying it over clashed with its new base.
    pub conflicts: Vec<String>,
}

impl Stage {
    pub(super) fn new(goal: Milestone) -> Self {
        Self {
            goal,
            ..Self::default()
        }
    }

    /// The attempt that it ended with, once the policy has let it pass.
    pub fn finished(&self) -> Option<&Attempt> {
        self.done.map(|index| &self.attempts[index])
    }

    /// The attempts since it was last sent back, or got a new base.
    pub fn current(&self) -> &[Attempt] {
        &self.attempts[self.since..]
    }

    /// What a verdict of the gates means for it. A pass that took proposed changes to tests as
    /// allowed is none until a person has allowed them.
    pub fn verdict_on(&self, gated: &Gated) -> Verdict {
        match gated.report.verdict {
            Verdict::Pass if !gated.proposed.is_empty() && !self.changes_allowed => {
                Verdict::Inconclusive
            }
            verdict => verdict,
        }
    }

    /// How many turns its author has finished.
    pub fn rounds(&self) -> u32 {
        rounds_among(&self.attempts)
    }

    /// How many of those count against `fix-rounds`.
    pub(super) fn rounds_used(&self) -> u32 {
        rounds_among(&self.attempts[self.counted_from..])
    }

    /// Each review once, oldest first. Identical attempts share theirs.
    pub fn reviews(&self) -> Vec<&Review> {
        let mut reviews = Vec::new();
        for review in self
            .attempts
            .iter()
            .filter_map(|attempt| attempt.review.as_ref())
        {
            if !reviews.contains(&review) {
                reviews.push(review);
            }
        }
        reviews
    }

    /// The attempt that got furthest: one that passed, else the one with the fewest errors. The later wins a tie.
    pub fn best(&self) -> Option<&Attempt> {
        let gated = self
            .current()
            .iter()
            .rev()
            .filter_map(|attempt| Some((attempt, attempt.gated.as_ref()?)));
        let best = gated.min_by_key(|(attempt, gated)| {
            (
                attempt.verdict() == Verdict::Inconclusive,
                gated.errors().count(),
            )
        });
        best.map(|(attempt, _)| attempt)
    }

    /// Opens it for further attempts.
    pub(super) fn reopen(&mut self) {
        self.since = self.attempts.len();
        self.decision = None;
        self.done = None;
    }

    /// Opens it on a new base, to which its work is carried over.
    pub(super) fn strand(&mut self) {
        self.stranded = self
            .done
            .or(self.stranded)
            .or(self.attempts.len().checked_sub(1));
        self.reopen();
    }

    /// Gives it a new set of rounds.
    pub(super) fn renew_rounds(&mut self) {
        self.counted_from = self.attempts.len();
    }
}

fn rounds_among(attempts: &[Attempt]) -> u32 {
    attempts.iter().filter(|attempt| !attempt.carried).count() as u32
}

impl Attempt {
    pub(super) fn new(base: ObjectId, answer: Answer, tree: ObjectId) -> Self {
        Self {
            base,
            answer,
            tree,
            commit: None,
            gated: None,
            review: None,
            carried: false,
            is_tentative: false,
            installed: None,
            is_unfinished: false,
            amended: false,
            left_out: Vec::new(),
            approach_demanded: false,
            conflicts: Vec::new(),
        }
    }

    /// What the gates said. Before they have run it is inconclusive.
    pub fn verdict(&self) -> Verdict {
        self.gated
            .as_ref()
            .map_or(Verdict::Inconclusive, |gated| gated.report.verdict)
    }

    /// The ids of the tests that fail without it and pass with it.
    pub fn proofs(&self) -> Vec<String> {
        self.gated
            .iter()
            .flat_map(|gated| &gated.red_to_green)
            .map(|test| test.id.clone())
            .collect()
    }

    /// Whether a reviewer turned it down.
    pub fn was_rejected(&self) -> bool {
        self.review
            .as_ref()
            .is_some_and(|review| review.opinion == Opinion::Reject)
    }
}
