//! The journal's events. Their serialised form is stored, so a change to it is a new journal format.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use ringfence_agent::Intent;
use ringfence_check::Report;
use ringfence_config::{Budget, Order, Power, ReportKind, SharedBudget};
use ringfence_gate::{Proved, Purpose};
use ringfence_gateway::{Charge, Notice, Trouble};
use ringfence_jail::End;
use ringfence_journal::{Digest, Raise};
use ringfence_repo::ObjectId;
use ringfence_runtime::Role;
use ringfence_runtime::chat::Usage;
use ringfence_runtime::policy::Step;
use serde::{Deserialize, Serialize};

use super::words::RoleName;
use super::{
    Answer, Awaited, Counsel, Ending, Exchange, Footing, Import, Integration, Message, Review,
    Scope,
};

/// One thing that happened in a run. Unless it names a milestone, it is about the part under way.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each variant's doc covers its fields")]
pub enum Event {
    /// The run began. It is always the first event.
    Started(Box<Start>),
    /// Setup ran, on a base or for changed dependencies. One that is cached does not run.
    SetUp { command: Box<CommandRecord> },
    /// The commands ran on a base, to learn what holds there.
    Baselined {
        base: ObjectId,
        commands: Vec<CommandRecord>,
    },
    /// An agent got its `prompt` and `briefing`, in a workspace that holds `tree`.
    TurnBegan {
        assignment: Assignment,
        agent: String,
        prompt: Digest,
        briefing: Digest,
        tree: ObjectId,
    },
    /// The agent's action of this `number` began.
    Acting { number: usize, intent: Intent },
    /// The action ended with `result`. If it changed the workspace, that now holds `tree`.
    Acted {
        result: Digest,
        is_reply: bool,
        fuel: u64,
        tree: Option<ObjectId>,
    },
    /// A model call was reserved, and is about to be sent.
    Calling(Box<Call>),
    /// That call ended. `answered_by` is the model that its `reply` names.
    Called {
        ticket: u64,
        charged: Charge,
        usage: Option<Usage>,
        answered_by: Option<String>,
        status: Option<u16>,
        trouble: Option<Trouble>,
        reply: Digest,
        exchange: Option<Exchange>,
    },
    /// The gateway waited, fell back or refused.
    Noted { notice: Notice },
    /// The turn ended with no valid answer. The agent gets one more try.
    Misanswered { reason: String },
    /// The agent broke down. Its `output` ends as given.
    BrokeDown { reason: String, output: Digest },
    /// A gate's `command`, or the agent's, was ended from outside after printing `output`.
    Abandoned { command: String, output: Digest },
    /// An action was cut short and left the workspace as `tree`. It is repeated from there.
    Salvaged { tree: ObjectId },
    /// The planner or the worker ended its turn with `tree`.
    Authored { answer: Answer, tree: ObjectId },
    /// The run was moved onto other orders' work.
    Rebased(Box<Footing>),
    /// A milestone's earlier work was moved onto its new base, which gave `tree` with these `conflicts` marked.
    Carried {
        tree: ObjectId,
        conflicts: Vec<String>,
    },
    /// The last answer's `messages` were queued.
    Sent { messages: Vec<Message> },
    /// These `messages` go to the next turn of their reader's.
    Delivered { messages: Vec<Message> },
    /// The coordinator ended its turn, with `counsel` unless it could not be had.
    Coordinated { counsel: Option<Counsel> },
    /// The spike ended.
    Spiked { answer: Answer, tree: ObjectId },
    /// The host committed the attempt, as its `formatters` left it.
    Committed {
        commit: ObjectId,
        tree: ObjectId,
        formatters: Vec<CommandRecord>,
    },
    /// The gates judged that commit.
    Gated(Box<Gated>),
    /// That commit was reviewed.
    Reviewed(Review),
    /// The planner cut the milestone into those of its `answer`.
    Split { answer: Answer },
    /// The policy picked the next step.
    Decided { step: Step, fuel: u64 },
    /// The step under way could not be finished.
    CutShort { ending: Ending },
    /// The host stopped working on the run.
    Ended { ending: Ending },
    /// The run came here from another machine, where all the events before this one happened.
    Imported(Import),
    /// The gates judged its work together with that of other orders.
    Integrated(Box<Integration>),
    /// What it `awaited` has changed, so it goes on.
    Woken { awaited: Awaited },
    /// A person set the run going again.
    Resumed { allow_dependencies: bool },
    /// A person raised the budget.
    Raised { to: Raise },
    /// A person set the `budget` that it shares with all undecided orders.
    Shared { budget: SharedBudget },
    /// A person sent a part back with this `text`.
    Reworked { part: Part, text: String },
    /// A person overturned an `assumption` with this `text`.
    Overturned { assumption: String, text: String },
    /// The gates judged `tree` for `accept`, because it or its terms were new. If the branch was
    /// `rewritten`, `onto` does not descend from the run's base.
    Regated {
        onto: ObjectId,
        tree: ObjectId,
        may_change: Vec<String>,
        rewritten: bool,
        gated: Box<Gated>,
    },
    /// `accept` made these commits, and is about to move the branch.
    Landing(Landing),
    /// They are on the branch, with these `tags`.
    Accepted { tags: Vec<String> },
    /// A person turned down this `milestone` and all after it.
    Rejected { milestone: usize },
    /// An accepted `milestone` was undone by `commit`.
    Reverted { milestone: usize, commit: ObjectId },
}

/// All that a run starts from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Start {
    /// The release of ringfence.
    pub version: String,
    /// What was asked for.
    pub order: Order,
    /// The commit that was checked out.
    pub base: ObjectId,
    /// The branch that was checked out.
    pub target: Option<String>,
    /// The configuration's text.
    pub config: Digest,
    /// The file that `--config` named.
    pub config_file: Option<PathBuf>,
    /// The policy, agents and providers. The journal keeps each by its digest.
    pub components: Vec<Component>,
    /// The roles that are filled.
    pub roles: Vec<Role>,
    /// Repairs after each part's first attempt.
    pub fix_rounds: u32,
    /// The mandate's budget.
    pub budget: Budget,
    /// The budget that it shares with all undecided orders.
    pub shared_budget: SharedBudget,
    /// What may go on between orders without a person.
    pub delegated: Vec<Power>,
    /// The checks that no stated risk can stand in for.
    pub required: Vec<String>,
    /// The classes of assumption that stop the run.
    pub stop_classes: Vec<String>,
    /// How long the spike may take, if there is one.
    pub spike: Option<Duration>,
    /// What a person ruled in earlier runs of the order.
    pub rulings: Vec<String>,
    /// Whether the run stops after its plan.
    pub plan_only: bool,
    /// Whether the person let setup run for changed dependencies.
    pub allow_dependencies: bool,
    /// The user's uncommitted paths, which the run does not see.
    pub left_out: Vec<String>,
}

/// A component that took part.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct Component {
    /// Its world.
    pub kind: String,
    /// A built-in's id, or a path.
    pub name: String,
    /// Of its WebAssembly.
    pub digest: Digest,
}

/// A part of a run that has rounds of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The plan.
    Plan,
    /// A milestone, counted from 1.
    Milestone(usize),
}

/// One turn of an agent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Assignment {
    /// What it is to do.
    pub job: Job,
    /// What that is about.
    pub part: Part,
    /// Its `$RINGFENCE_ROUND`.
    pub round: u32,
}

/// What an agent is to do in a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    /// Write the plan.
    Plan,
    /// Take the plan's smallest visible effect from input to output.
    Spike,
    /// Write a milestone's code.
    Work,
    /// Review the last attempt, as this role.
    Review(#[serde(with = "RoleName")] Role),
    /// Cut a milestone smaller.
    Split,
    /// Read the mail for the coordinator.
    Coordinate,
}

impl Job {
    /// Whose job it is.
    pub fn role(self) -> Role {
        match self {
            Self::Plan | Self::Split => Role::Planner,
            Self::Spike | Self::Work => Role::Worker,
            Self::Review(role) => role,
            Self::Coordinate => Role::Coordinator,
        }
    }

    /// The role in whose form it is answered. A planner that reviews gives a verdict, not a plan.
    pub fn answers_as(self) -> Role {
        match self {
            Self::Review(_) => Role::Reviewer,
            other => other.role(),
        }
    }
}

/// One attempt at a model call.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Call {
    /// Ties it to its end.
    pub ticket: u64,
    /// Who called.
    #[serde(with = "RoleName")]
    pub role: Role,
    /// The commit that the turn started from.
    pub commit: ObjectId,
    /// The model's name in `[models]`.
    pub name: String,
    /// The provider component.
    pub provider: String,
    /// The model that was asked for.
    pub model: String,
    /// The reasoning setting.
    pub reasoning: Option<String>,
    /// The output cap.
    pub cap: u32,
    /// The most that it can cost.
    pub reserved: Charge,
    /// The request's body.
    pub request: Digest,
}

/// What the gates found out about one commit.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Gated {
    /// The verdict and the findings.
    pub report: Report,
    /// Each command that ran.
    pub commands: Vec<CommandRecord>,
    /// The tests that fail on the base's code and pass here.
    pub red_to_green: Vec<Proved>,
    /// Why globs that should prove it do not.
    #[serde(default)]
    pub unmet: Vec<ringfence_gate::Unmet>,
    /// The worker's proposed changes to tests, which the verdict takes as allowed.
    pub proposed: Vec<String>,
    /// Why no command could judge it until a person allows new dependencies.
    pub needs_dependencies: Option<String>,
    /// The runners that read the results.
    pub runners: Vec<ringfence_gate::Component>,
    /// What all this holds for.
    pub scope: Scope,
}

/// One run of one command.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct CommandRecord {
    /// Its name in the configuration.
    pub name: String,
    /// What `sh -c` was given.
    pub script: String,
    /// Its variables beyond the jail's own, less any value that may be secret.
    pub env: BTreeMap<String, Option<String>>,
    /// Why it ran.
    pub purpose: Purpose,
    /// What it ran on.
    pub tree: ObjectId,
    /// How it ended.
    pub end: End,
    /// How long it took.
    pub duration: Duration,
    /// It ran outside the jail.
    pub unconfined: bool,
    /// Whether workers and reviewers may read its output.
    pub shareable: bool,
    /// All that it printed.
    pub output: Digest,
    /// The files that it wrote.
    pub reports: Vec<ReportRecord>,
    /// The screenshots and videos that it left.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<MediaRecord>,
}

/// A screenshot or a video that a command left.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct MediaRecord {
    /// Under `$RINGFENCE_OUT`.
    pub path: String,
    /// Its bytes, unless it did not fit.
    pub content: Option<Digest>,
}

/// A file that a command wrote.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReportRecord {
    /// Its format.
    pub kind: ReportKind,
    /// Under `$RINGFENCE_OUT`, else in the workspace.
    pub path: String,
    /// Its bytes.
    pub content: Digest,
}

/// Commits that `accept` puts on a branch.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Landing {
    /// The branch.
    pub branch: String,
    /// One for each milestone, from the first that was not accepted before.
    pub commits: Vec<ObjectId>,
    /// The person's reason for taking work that did not pass.
    pub risk: Option<String>,
}
