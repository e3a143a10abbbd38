use serde::Deserialize;

use crate::{Patterns, Settings};

/// One `[checks.ID]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckConfig {
    /// Whether the check runs at all.
    pub enabled: bool,
    /// A component's path from the repository's root. Absent for a built-in.
    pub component: Option<String>,
    /// Files that it is not handed.
    pub exclude: Patterns,
    /// Rules that are turned off.
    pub off: Vec<String>,
    /// Fuel for each call. The default scales with the input.
    pub fuel: Option<u64>,
    /// What a component from outside the binary may have besides the files that it asks for.
    pub grant: Vec<Capability>,
    /// Handed to the component.
    pub settings: Settings,
}

/// Something that a check gets only by a `grant`, unless it is built in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Capability {
    /// Reading any file of the tree.
    Tree,
    /// Seeing a change whole, with the base's side of it.
    Diff,
    /// Seeing versions of files that did not last.
    History,
    /// Seeing the reports that commands write.
    Reports,
    /// Having its edits applied by `--fix`.
    Fixes,
}

impl Capability {
    /// As the configuration spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tree => "tree",
            Self::Diff => "diff",
            Self::History => "history",
            Self::Reports => "reports",
            Self::Fixes => "fixes",
        }
    }
}

impl Default for CheckConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            component: None,
            exclude: Patterns::default(),
            off: Vec::new(),
            fuel: None,
            grant: Vec::new(),
            settings: Settings::default(),
        }
    }
}
