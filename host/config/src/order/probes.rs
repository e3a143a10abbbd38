//! The experiments that an order may declare, beyond its tests.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A patch that is tried on a copy of the candidate, to test the tests.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct CounterProbe {
    /// A file as `git diff` writes it.
    pub patch: PathBuf,
    /// For a fault, a glob for the test that must fail at an assertion.
    /// Without one the patch is a valid variant, under which the tests must still pass.
    pub fails: Option<String>,
}

/// One command and input, run with a switch off and then on.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Activation {
    /// Run by `sh -c` in the jail.
    pub run: String,
    /// A file that both runs find at `$RINGFENCE_INPUT`.
    pub input: Option<PathBuf>,
    /// The variable that differs between the runs.
    pub switch: String,
    /// Its value when off. The default is `0`.
    pub off_value: Option<String>,
    /// Its value when on. The default is `1`.
    pub on_value: Option<String>,
    /// Text that the output must hold when the switch is on, and only then.
    pub shows: String,
}
