//! How tests from a tester, from a reviewer and from the worker's second look change a run.

use super::apply::{Applied, NO_PART};
use crate::{
    Answer, Attempt, Ending, Finding, GivenTests, ObjectId, OrderKind, Outcome, Part, Phase, Role,
    Run, Stage, Strengthening, Verdict, finding_line,
};

impl Run {
    /// A patch changes no behaviour, so no test of it could fail on the base.
    pub(super) fn wants_tester(&self, part: Part, stage: &Stage) -> bool {
        part != Part::Plan
            && self.start.roles.contains(&Role::Tester)
            && self.kind() != OrderKind::Patch
            && stage.attempts.is_empty()
            && stage.given.is_empty()
    }

    pub(super) fn tested(&mut self, tests: &GivenTests) -> Applied {
        self.stage_under_way()?.given.push(tests.clone());
        self.phase = Phase::BetweenTurns;
        Ok(())
    }

    pub(super) fn strengthened(
        &mut self,
        answer: Option<&Answer>,
        tree: ObjectId,
        left_out: &[Finding],
    ) -> Applied {
        let (part, _) = self.under_way().ok_or(NO_PART)?;
        let stage = self.stage_mut(part)?;
        let last = stage.current().last().ok_or("there is no attempt")?;
        let has_edits = tree != last.tree && answer.is_some_and(|it| it.outcome == Outcome::Done);
        let attempt = Attempt {
            carried: true,
            is_tentative: true,
            left_out: left_out.into(),
            ..Attempt::new(last.base, last.answer.clone(), tree)
        };
        stage.attempts.extend(has_edits.then_some(attempt));
        stage.strengthening = Some(Strengthening {
            words: answer.map(|it| it.summary.clone()).unwrap_or_default(),
            refusal: answer
                .is_none()
                .then(|| "that turn could not be had".into()),
        });
        self.phase = Phase::BetweenTurns;
        if let Some(answer) = answer {
            self.assume(part, answer);
            self.wrote(answer);
        }
        Ok(())
    }

    /// Holds the run for a dispute, unless the person is asked anyway to allow the worker's version.
    pub(super) fn hold_for_dispute(&mut self) {
        let Some((_, stage)) = self.under_way() else {
            return;
        };
        let Some(last) = stage.current().last().filter(|it| !it.carried) else {
            return;
        };
        let paths = Vec::from_iter(stage.disputes(last).map(|(path, ..)| path.clone()));
        let is_proposed = |path| last.gated.iter().any(|it| it.proposed.contains(path));
        let is_asked_anyway = last.verdict() == Verdict::Pass && paths.iter().all(is_proposed);
        if !paths.is_empty() && !is_asked_anyway {
            self.hold.get_or_insert(Ending::Disputed(paths));
        }
    }
}

impl Stage {
    /// The files of other authors' tests that an attempt's worker says are wrong, each with those
    /// tests and the worker's reason.
    pub fn disputes<'a>(
        &'a self,
        attempt: &'a Attempt,
    ) -> impl Iterator<Item = (&'a String, &'a GivenTests, &'a str)> {
        attempt.answer.test_changes.iter().filter_map(|change| {
            // A model may name the test, and not only its file.
            let named = change.path.trim_start_matches("./").split("::").next()?;
            let mut files = self
                .given
                .iter()
                .flat_map(|tests| tests.paths.iter().map(move |it| (it, tests)));
            let (path, tests) = files.rfind(|(path, _)| *path == named)?;
            Some((path, tests, &*change.reason))
        })
    }

    pub(super) fn wants_strengthening(&self, last: &Attempt) -> bool {
        let counts = last.gated.as_ref().and_then(|it| it.report.proof);
        self.strengthening.is_none()
            && !last.carried
            && last.verdict() == Verdict::Pass
            && counts.is_some_and(|it| it.unpinned + it.unreached > 0)
    }

    /// Keeps a tentative attempt in place of the one before if it has passed, and else drops it.
    /// `otherwise` is the reason where the gates give none.
    pub(super) fn settle_tentative(&mut self, otherwise: &str) {
        let has_both = self.current().len() > 1;
        let Some(attempt) = self.attempts.pop_if(|it| it.is_tentative && has_both) else {
            return;
        };
        match self.attempts.last_mut() {
            Some(earlier) if attempt.verdict() == Verdict::Pass => {
                (earlier.tree, earlier.commit, earlier.gated) =
                    (attempt.tree, attempt.commit, attempt.gated);
                (earlier.left_out, earlier.review) = (attempt.left_out, attempt.review);
            }
            _ => {
                let gated = attempt.gated.iter();
                let mut reasons =
                    gated.flat_map(|it| it.errors().map(finding_line).chain(it.doubts()));
                self.strengthening.get_or_insert_default().refusal =
                    Some(reasons.next().unwrap_or(otherwise.into()));
            }
        }
    }

    /// The reviewed attempt with the test that fails on it takes its place, and no earlier one can
    /// stand for the milestone.
    pub(super) fn refute(&mut self, tests: &GivenTests, tree: ObjectId) {
        let Some(last) = self.attempts.last() else {
            return;
        };
        let attempt = Attempt {
            carried: true,
            review: last.review.clone(),
            ..Attempt::new(last.base, last.answer.clone(), tree)
        };
        self.given.push(tests.clone());
        self.reopen();
        self.attempts.push(attempt);
    }
}
