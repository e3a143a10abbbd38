//! What a journal says about a run. Nothing here has a clock, a file or a process.

mod answer;
mod ending;
mod event;
mod fold;
mod footing;
mod import;
mod mail;
mod next;
mod references;
mod register;
mod run;
mod scope;
mod stage;
mod steering;
mod summary;
mod words;

pub use answer::{Answer, Assumption, Criterion, Milestone, Outcome, Remark, Review, TestChange};
pub use ending::{Ending, State};
pub use event::{
    Assignment, Call, CommandRecord, Component, Event, Gated, Job, Landing, MediaRecord, Part,
    ReportRecord, Start,
};
pub use footing::{Footing, Handoff, Integration};
pub use import::Import;
pub use mail::{Counsel, Draft, Message, Party, Reference};
pub use references::{Sort, named_artifacts};
pub use register::{Awaited, Question};
pub use run::{Assumed, Run, Spike};
pub use scope::{Exchange, Scope};
pub use stage::{Attempt, Stage};
pub use summary::{Integrated, Spent, Summary};
pub use words::{
    fence_for, finding_line, last_lines, located, opinion_name, role_name, verdict_name,
};

pub(crate) use answer::normal_class;
pub(crate) use next::Action;
pub(crate) use run::OpenTurn;
pub(crate) use scope::{Briefing, HandedReport, Inputs, RunnerCalls, put_json};
