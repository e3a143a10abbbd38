//! Policies pick a run's next step.
//!
//! ```
//! use ringfence_sdk::policy::{self, Policy, Progress, Step, testing};
//!
//! ringfence_sdk::settings! {
//!     struct Settings { patience: usize = 2 }
//! }
//!
//! struct Impatient;
//! policy::export!(Impatient);
//!
//! impl Policy for Impatient {
//!     type Settings = Settings;
//!
//!     fn decide(settings: &Settings, progress: &Progress) -> Step {
//!         if progress.attempts.len() > settings.patience {
//!             return Step::Stop("this takes too many attempts".into());
//!         }
//!         progress.with_advice()
//!     }
//! }
//!
//! let progress = testing::after([testing::failed("tests/failed")]);
//! assert_eq!(Impatient::decide(&Settings::default(), &progress), Step::Fix);
//! ```

pub mod context;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::bindings::policy::exports::ringfence::plugin::policy_api as api;
use crate::{Failure, Role, Verdict, parse_settings};

pub use api::{Attempt, Demands, Opinion, Progress, Review, Stage, Step};

/// A review policy. The [module](self) has an example.
pub trait Policy {
    /// The shape of its `settings` table.
    type Settings: DeserializeOwned;

    /// What it needs of the configuration. The default is nothing.
    fn demands(_settings: &Self::Settings) -> Demands {
        Demands {
            roles: Vec::new(),
            independent: false,
        }
    }

    /// Picks the next step from what has happened so far.
    fn decide(settings: &Self::Settings, progress: &Progress) -> Step;
}

/// The usual moves, for policies to build on.
impl Progress {
    /// Another round after a failure, while rounds last. A failure of a class that was seen
    /// before, or a repeated attempt, calls for a change of approach.
    ///
    /// ```
    /// # use ringfence_sdk::policy::{Step, testing::{after, failed}};
    /// assert_eq!(after([failed("a/b")]).repair(), Step::Fix);
    /// assert_eq!(after([failed("a/b"), failed("a/b")]).repair(), Step::ChangeApproach);
    /// ```
    pub fn repair(&self) -> Step {
        let Some((last, earlier)) = self.attempts.split_last().filter(|_| self.rounds_left > 0)
        else {
            return Step::GiveUp(Verdict::Fail);
        };
        let repeats = |before: &Attempt| {
            before.fingerprint == last.fingerprint
                || before
                    .failures
                    .iter()
                    .any(|rule| last.failures.contains(rule))
                || (before.was_rejected() && last.was_rejected())
        };
        if earlier.iter().any(repeats) {
            Step::ChangeApproach
        } else {
            Step::Fix
        }
    }

    /// The step when only the gates decide. The reviewer's findings go to the author once, and
    /// if acting on them breaks the gates, the attempt that passed stands.
    ///
    /// ```
    /// # use ringfence_sdk::policy::{Opinion, Step, testing::{after, failed, reviewed}};
    /// let progress = after([reviewed(Opinion::Reject, 2), failed("tests/failed")]);
    /// assert_eq!(progress.with_advice(), Step::Ready(0));
    /// ```
    pub fn with_advice(&self) -> Step {
        let passed = |attempt: &Attempt| attempt.verdict == Verdict::Pass;
        let Some(best) = self.attempts.iter().rposition(passed) else {
            return self.after_gates_that_did_not_pass();
        };
        let advised = self
            .attempts
            .iter()
            .filter(|attempt| passed(attempt))
            .count()
            > 1
            || best + 1 < self.attempts.len();
        match self.attempts[best].review {
            None if !advised && self.roles.contains(&Role::Reviewer) => {
                Step::Review(Role::Reviewer)
            }
            Some(review) if !advised && review.findings > 0 && self.rounds_left > 0 => Step::Fix,
            _ => Step::Ready(best as u32),
        }
    }

    /// The step when an attempt needs the gates and then this role's approval.
    ///
    /// ```
    /// # use ringfence_sdk::{Role, policy::{Step, testing::{after, passed}}};
    /// assert_eq!(after([passed()]).with_approval_of(Role::Planner), Step::Review(Role::Planner));
    /// ```
    pub fn with_approval_of(&self, judge: Role) -> Step {
        let Some(last) = self
            .attempts
            .last()
            .filter(|last| last.verdict == Verdict::Pass)
        else {
            return self.after_gates_that_did_not_pass();
        };
        match last.review.map(|review| review.opinion) {
            None => Step::Review(judge),
            Some(Opinion::Approve) => Step::Ready(self.attempts.len() as u32 - 1),
            Some(Opinion::Reject) => self.repair(),
            Some(Opinion::Inconclusive) => Step::GiveUp(Verdict::Inconclusive),
        }
    }

    fn after_gates_that_did_not_pass(&self) -> Step {
        match self.attempts.last() {
            Some(last) if last.verdict == Verdict::Fail => self.repair(),
            // An author cannot repair what could not be checked, so that is not worth a round.
            _ => Step::GiveUp(Verdict::Inconclusive),
        }
    }
}

impl Attempt {
    fn was_rejected(&self) -> bool {
        self.review
            .is_some_and(|review| review.opinion == Opinion::Reject)
    }
}

/// Makes a [`Policy`] this component's export, as in the [module's example](self).
#[doc(hidden)]
#[macro_export]
macro_rules! __export_policy {
    ($policy:ty) => {
        $crate::export_world!(policy, export_policy, $crate::policy::Guest<$policy>);
    };
}
#[doc(inline)]
pub use __export_policy as export;

#[doc(hidden)]
pub struct Guest<P>(PhantomData<P>);

impl<P: Policy> api::Guest for Guest<P> {
    fn describe(settings: String) -> Result<Demands, Failure> {
        Ok(P::demands(&parse_settings(&settings)?))
    }

    fn decide(settings: String, progress: Progress) -> Result<Step, Failure> {
        Ok(P::decide(&parse_settings(&settings)?, &progress))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter an attempt: `p` passed, `i` inconclusive, `f` and `g` two classes of failure,
    /// and for a pass with a review `a` approved, `r` rejected, `n` no verdict.
    fn after(attempts: &str, rounds_left: u32) -> Progress {
        let attempt = |letter| match letter {
            'f' | 'g' => testing::failed(&String::from(letter)),
            'i' => Attempt {
                verdict: Verdict::Inconclusive,
                ..testing::passed()
            },
            'a' => testing::reviewed(Opinion::Approve, 0),
            'r' => testing::reviewed(Opinion::Reject, 2),
            'n' => testing::reviewed(Opinion::Inconclusive, 0),
            _ => testing::passed(),
        };
        Progress {
            rounds_left,
            ..testing::after(attempts.chars().map(attempt))
        }
    }

    #[test]
    fn advice_is_given_once_and_never_blocks() {
        let cases = [
            ("fp", 2, Step::Review(Role::Reviewer)),
            ("fa", 2, Step::Ready(1)),
            ("n", 2, Step::Ready(0)),
            ("r", 2, Step::Fix),
            ("r", 0, Step::Ready(0)),
            ("rp", 2, Step::Ready(1)),
            ("rr", 2, Step::Ready(1)),
            ("rf", 2, Step::Ready(0)),
            ("i", 2, Step::GiveUp(Verdict::Inconclusive)),
        ];
        for (attempts, rounds_left, step) in cases {
            assert_eq!(
                after(attempts, rounds_left).with_advice(),
                step,
                "{attempts}"
            );
        }
    }

    #[test]
    fn a_judge_blocks_and_silence_is_no_approval() {
        let cases = [
            ("f", 2, Step::Fix),
            ("rp", 2, Step::Review(Role::Planner)),
            ("ra", 0, Step::Ready(1)),
            ("r", 0, Step::GiveUp(Verdict::Fail)),
            ("n", 2, Step::GiveUp(Verdict::Inconclusive)),
        ];
        for (attempts, rounds_left, step) in cases {
            assert_eq!(
                after(attempts, rounds_left).with_approval_of(Role::Planner),
                step,
                "{attempts}"
            );
        }
    }

    #[test]
    fn a_class_of_failure_seen_twice_demands_another_approach() {
        assert_eq!(after("fg", 1).repair(), Step::Fix);
        assert_eq!(after("fgf", 1).repair(), Step::ChangeApproach);
        assert_eq!(after("rr", 1).repair(), Step::ChangeApproach);
        assert_eq!(after("ff", 0).repair(), Step::GiveUp(Verdict::Fail));
    }
}
