//! Turning a reviewer's answer, or the lack of one, into a review.

use ringfence_record::{Ending, Job, Opinion, Remark, Review, Role};

use super::Session;
use crate::Run;

impl Session {
    pub(super) fn review(
        &self,
        run: &Run,
        by: Role,
        (opinion, findings): (Opinion, Vec<Remark>),
    ) -> Review {
        let review = Review {
            opinion,
            findings,
            ..unanswered(run, by).expect("only a commit is reviewed")
        };
        match self.dependence(run, by) {
            Some(reason) => Review {
                opinion: Opinion::Inconclusive,
                reason: Some(reason),
                ..review
            },
            None => review,
        }
    }

    /// Why the replies show that the review is not the independent one that the policy demands.
    fn dependence(&self, run: &Run, by: Role) -> Option<String> {
        if !self.agents.independent {
            return None;
        }
        let author = run.under_way()?.0.authoring().role();
        let responding_models = |role| {
            run.history
                .responding_models
                .iter()
                .filter(move |responder| responder.role == role)
        };
        let are_apart = |one, other| {
            let families = self.agents.family_of(one).zip(self.agents.family_of(other));
            families.is_some_and(|(one, other)| one != other)
        };
        let mut pairs = responding_models(by)
            .flat_map(|judge| responding_models(author).map(move |it| (judge, it)));
        let (judge, author) = pairs.find(|(judge, author)| !are_apart(judge, author))?;
        Some(format!(
            "the review is not independent: {} answered for the reviewer and {} for the author",
            judge.answered_by, author.answered_by
        ))
    }
}

/// The inconclusive review that stands for one that was cut short, so that the policy can weigh its absence.
pub(super) fn left_unfinished(run: &Run, ending: &Ending) -> Option<Review> {
    let Job::Review(by) = run.turn()?.assignment.job else {
        return None;
    };
    let review = unanswered(run, by).filter(|_| *ending != Ending::Interrupted)?;
    Some(Review {
        reason: Some(ending.to_string()),
        ..review
    })
}

fn unanswered(run: &Run, by: Role) -> Option<Review> {
    Some(Review {
        by,
        commit: run.previous_commit()?,
        opinion: Opinion::Inconclusive,
        findings: Vec::new(),
        model: run.turn()?.answered_by.clone(),
        reason: None,
        counter_example: None,
        unconfirmed: Vec::new(),
    })
}
