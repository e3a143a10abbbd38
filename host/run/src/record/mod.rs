//! What a journal says about a run: its events, and the [`Run`] that they fold into.
//!
//! Nothing here touches a clock, the repository or a process.

mod amended;
mod answer;
mod assignment;
mod call;
mod candidate;
mod damage;
mod ending;
mod event;
mod fold;
mod footing;
mod gated;
mod ground;
mod import;
mod legacy;
mod mail;
mod next;
mod references;
mod register;
mod run;
mod scope;
mod stage;
mod start;
mod steering;
mod summary;
mod turn;
mod words;

pub use answer::{Answer, Assumption, Criterion, Milestone, Outcome, Remark, Review, TestChange};
pub use assignment::{Assignment, Job, Part};
pub use call::{Call, Spent, Voice, amount, bills, left, usd};
pub use ending::{Ending, State};
pub use event::{Event, Landing};
pub use footing::{Footing, Handoff, Integration};
pub use gated::{CommandRecord, Gated, MediaRecord, ReportRecord};
pub use ground::{Fate, Flaw, Ground, Survey};
pub use import::Import;
pub use legacy::Legacy;
pub use mail::{Counsel, Draft, Message, Party, Reference};
pub use references::{Sort, named_artifacts, readable, require_artifacts};
pub use register::{Awaited, Question};
pub use run::{Assumed, Run, Spike};
pub use scope::{Exchange, Scope};
pub use stage::{Attempt, Stage};
pub use start::{Component, Start};
pub use summary::{Integrated, Summary};
pub use words::{fence_for, finding_line, last_lines, opinion_name, role_name, verdict_name};

pub(crate) use answer::normal_class;
pub(crate) use footing::works_of;
pub(crate) use next::Action;
pub(crate) use scope::{Briefing, HandedReport, Inputs, RunnerCalls, put_json};
pub(crate) use turn::OpenTurn;
