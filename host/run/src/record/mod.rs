//! What a journal says about a run: its events, and the [`Run`] that they fold into.
//!
//! Nothing here touches a clock, the repository or a process.

mod accepted_proofs;
mod amended;
mod answer;
mod assignment;
mod call;
mod candidate;
mod damage;
mod ending;
mod event;
mod fold;
mod gated;
mod import;
mod mail;
mod next;
mod references;
mod register;
mod run;
mod run_base;
mod scope;
mod stage;
mod start;
mod steering;
mod summary;
mod turn;
mod upstreams;
mod words;

pub use accepted_proofs::AcceptedProofs;
pub use answer::{Answer, Assumption, Criterion, Milestone, Outcome, Remark, Review, TestChange};
pub use assignment::{Assignment, Job, Part};
pub use call::{Call, RespondingModel, Spent, amount, bills, left, usd};
pub use ending::{Ending, State};
pub use event::{Event, Landing};
pub use gated::{CommandRecord, Gated, MediaRecord, ReportRecord};
pub use import::Import;
pub use mail::{Counsel, Draft, Message, Party, Reference};
pub use references::{Sort, named_artifacts, readable, require_artifacts};
pub use register::{Awaited, Question};
pub use run::{Assumed, Run, Spike};
pub use run_base::{Handoff, Integration, RunBase};
pub use scope::{Exchange, Scope};
pub use stage::{Attempt, Stage};
pub use start::{Component, Start};
pub use summary::{Integrated, Summary};
pub use upstreams::{RunLoader, StaleReason, StaleUpstream, Upstreams};
pub use words::{fence_for, finding_line, last_lines, opinion_name, role_name, verdict_name};

pub(crate) use answer::normal_class;
pub(crate) use next::Action;
pub(crate) use run_base::works_of;
pub(crate) use scope::{Briefing, HandedReport, Inputs, RunnerCalls, put_json};
pub(crate) use turn::OpenTurn;
