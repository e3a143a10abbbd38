//! Compares configurations: each works on every [`Task`], and tests that it never saw judge the result.
//!
//! An [`Evaluation`] runs the trials in repositories of its own. [`Score`] sums them up.

mod error;
mod evaluation;
mod exercise;
mod results;
mod score;
mod task;
mod trial;

pub use error::EvalError;
pub use evaluation::{Evaluation, Variant};
pub use results::Trial;
pub use score::{Estimate, Score};
pub use task::Task;

use error::Result;
