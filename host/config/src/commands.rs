//! The `[commands]` and `[jail]` tables.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::{Patterns, Settings};

/// One `[commands.NAME]` table.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct CommandConfig {
    /// Run by `sh -c` in the jail.
    pub run: String,
    /// For each report that it writes, a glob under `$RINGFENCE_OUT`, else in the workspace.
    /// Its kind is `junit`, or one that a check reads: `lcov`, `cobertura`, `jacoco`, `sarif`, `mutants` or a plugin's own.
    #[serde(default)]
    pub reports: BTreeMap<String, String>,
    /// When it is stopped. The default is 30 minutes.
    #[serde(default = "default_timeout", with = "humantime_serde")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub timeout: Duration,
    /// Added to its environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Variables of the user's that it gets, once they trust the command.
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// A built-in runner's id, or a component's path. The default is the built-in that fits best.
    #[serde(default)]
    pub runner: Option<String>,
    /// Handed to the runner.
    #[serde(default)]
    pub settings: Settings,
    /// Tests, test data and test configuration that the runner would not know as such.
    #[serde(default)]
    pub tests: Patterns,
    /// It is a formatter, whose edits are taken into a worker's commit.
    #[serde(default)]
    pub fix: bool,
    /// It runs outside the jail, once the user trusts it.
    #[serde(default)]
    pub unconfined: bool,
}

impl CommandConfig {
    /// Whether its name says that it runs tests. A mutation tester's says so too, and it does not.
    pub fn is_named_as_tests(&self, name: &str) -> bool {
        name.contains("test") && !self.reports.contains_key("mutants")
    }
}

fn default_timeout() -> Duration {
    Duration::from_mins(30)
}

/// The `[jail]` table.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct JailConfig {
    /// More read-only paths.
    pub read: Vec<PathBuf>,
    /// Memory in use by all of one command's processes. The default is half of the machine's.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub memory: Option<ByteSize>,
    /// What one jail may hold on disk, in its workspace, home, `/tmp` and `$RINGFENCE_OUT`. The default is 20 GiB, and no more than it leaves free.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub disk: Option<ByteSize>,
    /// Processes and threads of one command at one time. The default is 4,096.
    pub processes: Option<NonZeroU32>,
    /// What one command may print. The default is 64 MiB.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub output: Option<ByteSize>,
}
