//! Runs commands on base and candidate, and judges what they report.
//!
//! [`Gate::prepare`] sets up a base and learns what holds there. [`Gate::judge`] then judges any
//! number of candidates against it.

mod baseline;
mod basis;
mod bench;
mod case;
mod checks;
mod defences;
mod error;
mod evidence;
mod gate;
mod job;
mod judge;
mod locate;
mod media;
mod options;
mod parallel;
mod probe;
mod reports;
mod ruling;
mod suite;
mod tool;
mod watch;

pub use basis::Basis;
pub use error::GateError;
pub use evidence::{
    CommandRun, Component, Formatted, Judgement, Proved, Purpose, ReportFile, Unmet,
};
pub use gate::{Gate, Obstacle};
pub use media::{MediaFile, media_type};
pub use options::{Options, Proof, TestGlob};
pub use ringfence_jail::End;
pub use watch::{Progress, Watch};

use error::Result;
