//! Everything that a journal stores, in its stored form.
//!
//! Events are hashed and signed, so what a release wrote must read the same in every later one. Add
//! cases, and fields that have a default; rename nothing. `tests/events.jsonl` has a sample of each.

mod answer;
mod assignment;
mod base;
mod call;
mod command;
mod ending;
mod event;
mod gated;
mod given;
mod ids;
mod installed;
mod intent;
mod lines;
mod mail;
mod mandate;
mod options;
mod order;
mod references;
mod report;
mod scope;
mod start;
mod test_counts;
mod trouble;
mod verdict;

pub use answer::*;
pub use assignment::*;
pub use base::*;
pub use call::*;
pub use command::*;
pub use ending::*;
pub use event::*;
pub use gated::*;
pub use given::*;
pub use ids::*;
pub use installed::*;
pub use intent::*;
pub use lines::*;
pub use mail::*;
pub use mandate::*;
pub use options::*;
pub use order::*;
pub use report::*;
pub use scope::*;
pub use start::*;
pub use test_counts::*;
pub use trouble::*;
pub use verdict::*;
