//! Runs commands on base and candidate, and judges what they report.
//!
//! [`Gate::prepare`] sets up a base and learns what holds there. [`Gate::judge`] then judges any
//! number of candidates against it.
//!
//! Inside, data moves down this table. Each row uses those above it.
//!
//! | type | is |
//! |---|---|
//! | `Tool` | a configured command, with the runner that understands it |
//! | `Job` | a tree for a tool to run on, and the edits that are laid over its copy |
//! | `Ran` | a finished job, with its `Suite`, which has a `TestResult` for each test |
//! | `JobRunner` | what runs jobs: each once, and side by side |
//! | `Baseline` | what a tool did on the base, which is cached |
//! | `Trial` | a candidate, how it differs from the base, and the `Demands` on it |
//! | `Case` | a trial as one test tool sees it, with the trees that mix both sides |
//! | `Ruling` | what the `defences` find in a case; they add up to the [`Judgement`] |

mod altered;
mod baseline;
mod basis;
mod case;
mod checks;
mod command_run;
mod defences;
mod demands;
mod error;
mod gate;
mod grade;
mod job;
mod job_runner;
mod judge;
mod judgement;
mod left_out;
mod locate;
mod media;
mod misfiled;
mod obstacle;
mod pairing;
mod parallel;
mod probe;
mod protected;
mod reports;
mod ruling;
mod setup;
mod suite;
mod test_glob;
mod tool;
mod trial;
mod watch;

pub use basis::Basis;
pub use checks::judge_plan;
pub use command_run::{CommandRun, ReportFile};
pub use demands::validate_options;
pub use error::GateError;
pub use gate::Gate;
pub use judge::Candidate;
pub use judgement::{Formatted, Judgement};
pub use left_out::Author;
pub use media::{MediaFile, media_type};
pub use obstacle::Obstacle;
pub use ringfence_jail::End;
pub use ringfence_record::{Options, Proof, Proved, Purpose, Unmet, UsedRunner};
pub use setup::{jail_for, set_up};
pub use test_glob::TestGlob;
pub use watch::{Progress, Watch};

use error::Result;
