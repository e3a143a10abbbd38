//! What a caller asks of a candidate, beyond the configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Activation, CounterProbe, Order, OrderKind, TestCommit};

/// What is asked of a candidate.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Options {
    /// Globs for the ids of tests that must be present and pass.
    pub proves: Vec<String>,
    /// By its id, each test that proved an accepted order, and that order. `may_change` does not let it go.
    pub accepted: BTreeMap<String, String>,
    /// By order, the held-out folder of each accepted one. What passes of it on the base must go on passing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub accepted_held_out: BTreeMap<String, PathBuf>,
    /// Patterns for paths whose tests may change, move or go.
    pub may_change: Vec<String>,
    /// A folder of tests, outside the repository.
    pub held_out: Option<PathBuf>,
    /// Tests by another author, which the candidate must hold as they are, and pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<TestCommit>,
    /// Tests by another author that count as held out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given_held_out: Vec<TestCommit>,
    /// What shows that the change does something.
    pub proof: Proof,
    /// Patches that the tests must notice, or must let pass.
    pub counter_probes: Vec<CounterProbe>,
    /// Switches that must make a difference.
    pub activations: Vec<Activation>,
    /// A person lets setup run for changed dependencies, whatever the mandate says.
    pub allow_dependencies: bool,
    /// The files of the tests that failed in the round before. They are run first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_before: Vec<String>,
}

impl Options {
    /// Whether they ask for more than that a change breaks nothing.
    pub fn ask_for_proof(&self) -> bool {
        self.proof.is_required()
            || self.held_out.is_some()
            || !self.proves.is_empty()
            || !self.counter_probes.is_empty()
            || !self.activations.is_empty()
    }

    /// Those of the paths that `may_change` spells out, and does not merely match.
    pub fn files_named(&self, paths: &BTreeSet<String>) -> BTreeSet<String> {
        let named = (self.may_change.iter())
            .map(|pattern| pattern.trim_start_matches("./").trim_start_matches('/'));
        let named = BTreeSet::from_iter(named);
        let is_named = |path: &&String| named.contains(&*globset::escape(path));
        paths.iter().filter(is_named).cloned().collect()
    }
}

/// What shows that a change does something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    /// Nothing has to.
    None,
    /// Nothing has to, but a new test that `proves` offers must fail on the base's code.
    #[default]
    IfOffered,
    /// A test that fails on the base's code and passes on the candidate.
    Red,
    /// The same, and a new test must fail at an assertion.
    Assertion,
}

impl Proof {
    /// Whether some test has to go from red to green.
    pub fn is_required(self) -> bool {
        matches!(self, Self::Red | Self::Assertion)
    }
}

impl From<OrderKind> for Proof {
    fn from(kind: OrderKind) -> Self {
        match kind {
            OrderKind::Patch => Self::None,
            OrderKind::Feature | OrderKind::Hotfix => Self::Red,
            OrderKind::Bug => Self::Assertion,
        }
    }
}

impl From<&Order> for Options {
    fn from(order: &Order) -> Self {
        Self {
            proves: order.proves.clone(),
            accepted: BTreeMap::new(),
            accepted_held_out: BTreeMap::new(),
            may_change: order.may_change.clone(),
            held_out: order.held_out.clone(),
            given: Vec::new(),
            given_held_out: Vec::new(),
            proof: order.kind.into(),
            counter_probes: order.counter_probes.clone(),
            activations: order.activations.clone(),
            allow_dependencies: false,
            failed_before: Vec::new(),
        }
    }
}

/// The option that lets this one file change, as it is typed into a shell.
pub fn may_change_option(path: &str) -> String {
    let pattern = globset::escape(path);
    format!("--may-change {}", shell_words::quote(&pattern))
}

/// One such option for each file.
pub fn may_change_options(paths: &[String]) -> String {
    Vec::from_iter(paths.iter().map(|path| may_change_option(path))).join(" ")
}
