//! What a run still owes, and what its person is asked.

use crate::{Ending, Part, Question, Run};

/// What a run owes last of all.
pub(crate) const ACCEPTANCE: &str = "a person's acceptance";

impl Run {
    /// What is still to be done or looked at before a person decides on it.
    pub fn owed(&self) -> Vec<String> {
        if self.is_closed() || self.is_superseded() {
            return Vec::new();
        }
        let is_unbegun =
            self.history.baselined.is_empty() && self.turn().is_none() && self.rounds() == 0;
        let outage = (self.history.outage.as_ref()).map(|it| format!("an answer: {it}"));
        let start = match self.ending() {
            None if outage.is_some() => outage.as_deref(),
            Some(Ending::Waiting { .. }) => {
                Some("a start, by `watch` or `resume`, once all that it needs is proven")
            }
            None if is_unbegun => Some("a start: it is queued, or its base is being set up"),
            _ => None,
        };
        let parts = self
            .stages()
            .filter(|(_, stage)| stage.done.is_none())
            .map(|(part, stage)| match part {
                Part::Plan => "the plan".into(),
                Part::Milestone(_) if self.milestones.len() == 1 => "finished work".into(),
                Part::Milestone(number) => format!("milestone {number}: {}", stage.goal.title),
            });
        let reviews = self
            .milestones
            .iter()
            .filter_map(|stage| stage.finished()?.review.as_ref());
        let remarks = reviews
            .flat_map(|review| &review.findings)
            .map(|remark| format!("a reviewer's finding: {remark}"));
        let standing = self
            .assumptions
            .iter()
            .filter(|assumed| assumed.overturned.is_none());
        let assumed = standing.map(|assumed| {
            format!(
                "a look at assumption {}: {}",
                assumed.id, assumed.assumption.chosen
            )
        });
        let gates = self
            .is_foreign()
            .then(|| "gates here: its verdict is only a stranger's claim".into());
        start
            .map(String::from)
            .into_iter()
            .chain(parts)
            .chain(remarks)
            .chain(assumed)
            .chain(gates)
            .collect()
    }

    /// The coordinator's questions since a person last acted, and the one that its ending raises.
    pub fn questions(&self) -> Vec<Question> {
        if self.is_closed() || self.is_superseded() {
            return Vec::new();
        }
        let raised = self.ending().and_then(|ending| self.raised_by(ending)).map(
            |(text, consequences, recommendation)| Question {
                text,
                commit: self.candidate().and_then(|(.., attempt)| attempt.commit),
                consequences,
                recommendation: recommendation.into(),
            },
        );
        self.mail.asked.iter().cloned().chain(raised).collect()
    }

    fn raised_by(&self, ending: &Ending) -> Option<(String, String, &'static str)> {
        let ask = |text: &str, consequences: &str, recommendation| {
            Some((text.into(), consequences.into(), recommendation))
        };
        match ending {
            Ending::Assumption(id) => {
                let assumed = &self
                    .assumptions
                    .iter()
                    .find(|assumed| assumed.id == *id)?
                    .assumption;
                let undoing = if assumed.rollback.is_empty() {
                    "none was stated."
                } else {
                    &assumed.rollback
                };
                ask(
                    &format!(
                        "May this {} assumption stand: {}?",
                        assumed.class, assumed.chosen
                    ),
                    &format!("If it stands, further work builds on it. The way back: {undoing}"),
                    "Overturn it unless you would have chosen the same.",
                )
            }
            Ending::TestChanges(paths) => ask(
                &format!("May these existing tests change: {}?", paths.join(", ")),
                "What they guarded before is then no longer guarded. Without the change the work does not pass.",
                "Allow it only if the order asks for the behaviour that they now expect.",
            ),
            Ending::Disputed(paths) => ask(
                &format!("Are the tests in {} right?", paths.join(", ")),
                "If they stand, the worker has to satisfy them. If not, it changes them as you say, and you allow that at the end.",
                "Hold both sides against the order.",
            ),
            Ending::OnlyProse => ask(
                "Is a change to documents and comments the whole work?",
                "If it is, the order is a patch, which needs no new test. If not, the worker has left out the code.",
                "Call it a patch if the order asks for no new behaviour.",
            ),
            Ending::Dependencies(_) => ask(
                "May setup run for the changed dependencies?",
                "It then installs and runs other people's code, with the network. Until then no test has judged the work.",
                "Allow it if you know each package that the change adds.",
            ),
            Ending::BudgetSpent(_) | Ending::SharedBudgetSpent => ask(
                "Is the work worth a higher budget?",
                "With one it goes on where it stopped. Without one it stays unfinished.",
                "Raise it if the last rounds got closer; else make the order smaller.",
            ),
            Ending::Cannot(words) => ask(
                &format!("What should the agent do about this? {words}"),
                "Nothing more is done or spent until it has an answer.",
                "Rework the order with what it lacks, or reject it.",
            ),
            Ending::Clash(_) => ask(
                "May its worker adapt it to the other orders' work?",
                "That takes a round and may change what you have read. Until then the orders cannot land together.",
                if self.lacks_a_round() {
                    "Rework it, as no round is left, unless the other order is the one that should change."
                } else {
                    "Resume it, unless the other order is the one that should change."
                },
            ),
            Ending::Policy(reason) => ask(
                reason,
                "The run goes no further until you answer.",
                "Read the brief, then resume or reject it.",
            ),
            _ => None,
        }
    }
}
