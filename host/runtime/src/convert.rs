//! Between the plugin interface's types and the stored ones, so that neither can change the other.

use ringfence_record as stored;

use crate::{chat, check, policy, provider, runner};

/// Converts between enums with the same cases: both ways, or one way with `=>`.
macro_rules! convert {
    ($wit:ty, $stored:ty: $($case:ident)*) => {
        convert!($wit => $stored: $($case)*);
        convert!($stored => $wit: $($case)*);
    };
    ($from:ty => $to:ty: $($case:ident)*) => {
        impl From<$from> for $to {
            fn from(case: $from) -> Self {
                match case {
                    $(<$from>::$case => Self::$case,)*
                }
            }
        }
    };
}

convert!(crate::Verdict, stored::Verdict: Pass Fail Inconclusive);
convert!(crate::Role => stored::Role: Worker Planner Reviewer Coordinator);
convert!(policy::Opinion, stored::Opinion: Approve Reject Inconclusive);
convert!(check::Severity, stored::Severity: Error Warning Note);
convert!(runner::Outcome, stored::TestOutcome: Passed Flaky Skipped Failed Crashed Unbuilt);
convert!(provider::Class => stored::TroubleClass:
    RateLimit Overload Quota BadKey TooLong Rejected Broken Malformed);

/// The interface has no tester, and an enum of its cannot grow. To an agent, a tester is a worker.
impl From<stored::Role> for crate::Role {
    fn from(role: stored::Role) -> Self {
        match role {
            stored::Role::Worker | stored::Role::Tester => Self::Worker,
            stored::Role::Planner => Self::Planner,
            stored::Role::Reviewer => Self::Reviewer,
            stored::Role::Coordinator => Self::Coordinator,
        }
    }
}

impl From<policy::Step> for stored::Step {
    fn from(step: policy::Step) -> Self {
        match step {
            policy::Step::Review(role) => Self::Review(role.into()),
            policy::Step::Fix => Self::Fix,
            policy::Step::ChangeApproach => Self::ChangeApproach,
            policy::Step::Split => Self::Split,
            policy::Step::Ready(index) => Self::Ready(index),
            policy::Step::GiveUp(verdict) => Self::GiveUp(verdict.into()),
            policy::Step::Stop(reason) => Self::Stop(reason),
        }
    }
}

impl From<chat::Usage> for stored::Usage {
    fn from(usage: chat::Usage) -> Self {
        Self {
            input: usage.input,
            cache_read: usage.cache_read,
            cache_write: usage.cache_write,
            output: usage.output,
        }
    }
}
