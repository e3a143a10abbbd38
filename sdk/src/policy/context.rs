//! What a policy may ask about the run. An attempt is named by its index in
//! [`Progress::attempts`](super::Progress).
//!
//! ```
//! use ringfence_sdk::policy::{Progress, Step, context, testing};
//! use ringfence_sdk::{Role, Verdict};
//!
//! /// Only changes to `auth/` need a reviewer's approval.
//! fn decide(progress: &Progress) -> Step {
//!     let last = progress.attempts.len() - 1;
//!     let is_risky = context::changed_paths(last).iter().any(|it| it.starts_with("auth/"));
//!     if progress.attempts[last].verdict == Verdict::Pass && !is_risky {
//!         return Step::Ready(last as u32);
//!     }
//!     progress.with_approval_of(Role::Reviewer)
//! }
//!
//! let progress = testing::after([testing::passed()]);
//! assert_eq!(decide(&progress), Step::Ready(0));
//! testing::set_context(testing::Context {
//!     changed_paths: vec![vec!["auth/login.py".into()]],
//!     ..Default::default()
//! });
//! assert_eq!(decide(&progress), Step::Review(Role::Reviewer));
//! ```

#[cfg(target_family = "wasm")]
use crate::bindings::policy::ringfence::plugin::run_context as source;
pub use crate::bindings::policy::ringfence::plugin::run_context::{Assumption, Cost};

#[cfg(not(target_family = "wasm"))]
use super::testing::context as source;

/// The files that an attempt adds, changes or deletes against its base, sorted.
pub fn changed_paths(attempt: usize) -> Vec<String> {
    source::changed_paths(attempt as u32)
}

/// What an attempt's author says that it assumed.
pub fn assumptions(attempt: usize) -> Vec<Assumption> {
    source::assumptions(attempt as u32)
}

/// What this run has spent so far, over all its stages.
pub fn spent() -> Cost {
    source::spent()
}
