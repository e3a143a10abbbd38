//! What the built-in checks of a change and its reports share: which lines changed, what a path is
//! for, which file a report means, and how a score is held to a minimum.

pub mod layout;
mod lines;
mod locate;
mod measured;
mod minimums;
mod reports;

pub use lines::{Hunk, changed_lines, hunks};
pub use locate::Locator;
pub use measured::{Measure, Measured, Written};
pub use minimums::{Minimums, Scores, Share};
#[cfg(not(target_family = "wasm"))]
pub use reports::sample_report;
pub use reports::{Sides, text_of, wanting_reports};
