//! Makes what a policy is handed, for plain `cargo test`.

use super::context::{Assumption, Cost};
use super::{Attempt, Opinion, Progress, Review, Stage};
use crate::{Role, Verdict};

/// The code stage after these attempts, which all differ. Every role is filled, and rounds are left.
///
/// ```
/// # use ringfence_sdk::policy::{Progress, Step, testing::{after, failed}};
/// # use ringfence_sdk::Verdict;
/// let progress = after([failed("tests/failed")]);
/// assert_eq!(progress.repair(), Step::Fix);
/// let last = Progress { rounds_left: 0, ..progress };
/// assert_eq!(last.repair(), Step::GiveUp(Verdict::Fail));
/// ```
pub fn after(attempts: impl IntoIterator<Item = Attempt>) -> Progress {
    let numbered = |(index, attempt): (usize, Attempt)| Attempt {
        fingerprint: index.to_string(),
        ..attempt
    };
    Progress {
        stage: Stage::Code,
        attempts: attempts.into_iter().enumerate().map(numbered).collect(),
        rounds_left: 3,
        roles: vec![
            Role::Worker,
            Role::Planner,
            Role::Reviewer,
            Role::Coordinator,
        ],
        may_split: true,
    }
}

/// An attempt that passed its gates and has not been reviewed.
///
/// ```
/// # use ringfence_sdk::{Verdict, policy::testing};
/// assert_eq!(testing::passed().verdict, Verdict::Pass);
/// ```
pub fn passed() -> Attempt {
    Attempt {
        fingerprint: String::new(),
        verdict: Verdict::Pass,
        failures: Vec::new(),
        review: None,
    }
}

/// An attempt that a finding of this rule blocked.
///
/// ```
/// # use ringfence_sdk::policy::testing;
/// assert_eq!(testing::failed("text/bom").failures, ["text/bom"]);
/// ```
pub fn failed(rule: &str) -> Attempt {
    Attempt {
        verdict: Verdict::Fail,
        failures: vec![rule.into()],
        ..passed()
    }
}

/// An attempt that passed its gates and got this review.
///
/// ```
/// # use ringfence_sdk::policy::{Opinion, Step, testing::{after, reviewed}};
/// assert_eq!(after([reviewed(Opinion::Approve, 0)]).with_advice(), Step::Ready(0));
/// ```
pub fn reviewed(opinion: Opinion, findings: u32) -> Attempt {
    Attempt {
        review: Some(Review { opinion, findings }),
        ..passed()
    }
}

/// What [`context`](super::context) answers.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// For each attempt.
    pub changed_paths: Vec<Vec<String>>,
    /// For each attempt.
    pub assumptions: Vec<Vec<Assumption>>,
    /// Nothing, if it is absent.
    pub spent: Option<Cost>,
}

/// Makes this the context that this thread sees. [Its module](super::context) has an example.
pub fn set_context(given: Context) {
    context::GIVEN.set(given);
}

pub(super) mod context {
    use std::cell::RefCell;

    use super::{Assumption, Context, Cost};

    thread_local! {
        pub(super) static GIVEN: RefCell<Context> = RefCell::default();
    }

    pub(crate) fn changed_paths(attempt: u32) -> Vec<String> {
        let given = GIVEN.with_borrow(|it| it.changed_paths.get(attempt as usize).cloned());
        given.unwrap_or_default()
    }

    pub(crate) fn assumptions(attempt: u32) -> Vec<Assumption> {
        let given = GIVEN.with_borrow(|it| it.assumptions.get(attempt as usize).cloned());
        given.unwrap_or_default()
    }

    pub(crate) fn spent() -> Cost {
        GIVEN.with_borrow(|it| it.spent).unwrap_or(Cost {
            nano_usd: 0,
            input_tokens: 0,
            output_tokens: 0,
        })
    }
}
