//! What the gate knows about a change, for every check that asks.

use std::collections::BTreeSet;

use ringfence_config::Patterns;
use ringfence_runtime::check::{self as api, RunPlan, TestResult};
use serde::{Deserialize, Serialize};

/// The answers of the `context` interface. They are recorded with each verdict, for replay.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Context {
    /// The paths that no change may touch.
    pub protected: Patterns,
    /// The paths whose tests may change.
    pub may_change: Patterns,
    /// The files of either side that runners call tests, test data or test configuration.
    pub tests: BTreeSet<String>,
    /// On both sides.
    pub test_results: Vec<TestResult>,
    /// The run's plan.
    pub plan: Option<RunPlan>,
}

impl Context {
    /// Whether the change is a plan's document, and no code.
    pub(crate) fn is_of_plan(&self) -> bool {
        self.plan.as_ref().is_some_and(|it| it.current.is_none())
    }
}

impl api::Context for Context {
    fn is_protected(&self, path: &str) -> bool {
        self.protected.matches(path)
    }

    fn is_test(&self, path: &str) -> bool {
        self.tests.contains(path)
    }

    fn may_change(&self, path: &str) -> bool {
        self.may_change.matches(path)
    }

    fn test_results(&self) -> &[TestResult] {
        &self.test_results
    }

    fn plan(&self) -> Option<&RunPlan> {
        self.plan.as_ref()
    }
}
