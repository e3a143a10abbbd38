//! What the gate knows about the change, for checks with [`Feature::Context`](super::Feature).
//!
//! Paths are relative to the repository's root.
//!
//! ```
//! use ringfence_sdk::check::{context, testing};
//!
//! testing::set_context(testing::Context {
//!     tests: vec!["checks/a.py".into()],
//!     ..Default::default()
//! });
//! assert!(context::is_test("checks/a.py") && !context::is_protected("checks/a.py"));
//! ```

#[cfg(target_family = "wasm")]
use crate::bindings::check::ringfence::plugin::context as source;
pub use crate::bindings::check::ringfence::plugin::context::{
    Criterion, Milestone, Outcome, RunPlan, TestResult,
};

#[cfg(not(target_family = "wasm"))]
use super::testing::context as source;

/// Whether no change may touch this path.
pub fn is_protected(path: &str) -> bool {
    source::is_protected(path)
}

/// Whether a runner calls this file a test, test data or test configuration.
pub fn is_test(path: &str) -> bool {
    source::is_test(path)
}

/// Whether a person lets the tests in this file change.
pub fn may_change(path: &str) -> bool {
    source::may_change(path)
}

/// Each test's result on the base and on the candidate. It needs
/// [`Feature::TestResults`](super::Feature).
pub fn test_results() -> Vec<TestResult> {
    source::test_results()
}

/// The plan, in a run.
pub fn plan() -> Option<RunPlan> {
    source::plan()
}

/// Whether a finding may be left out because of a comment in the file. Any check may ask, though
/// only one with comments of its own has to: the host reads `ringfence:allow`.
pub fn comments_count() -> bool {
    source::comments_count()
}
