//! What users write: `ringfence.toml`, orders, and the list of what they trust.
//!
//! This crate parses and validates. It decides nothing about a run.

mod bundled;
mod checks;
mod commands;
mod file;
mod home;
mod mandate;
mod models;
mod order;
mod patterns;
mod probes;
mod problem;
#[cfg(test)]
mod schema;
mod spec_folder;
mod trust;
mod waivers;

pub use bundled::{BundleName, BundledCheck, Stricter};
pub use checks::{Capability, CheckConfig, is_id};
pub use commands::{CommandConfig, JailConfig, ReportKind};
pub use file::{Config, FILE_NAME, Settings};
pub use home::{Home, NoHome};
pub use mandate::{Budget, Dependencies, Mandate, Power, SharedBudget};
pub use models::{ModelConfig, Price, Reasoning, RoleConfig, Roles};
pub use order::{Order, OrderKind};
pub use patterns::Patterns;
pub use probes::{Activation, CounterProbe};
pub use problem::{Problem, nearest, parse_toml, parse_versioned};
pub use trust::{Trust, TrustError};
pub use waivers::{Loosening, Reason};
