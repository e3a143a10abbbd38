//! Messages between orders, the coordinator and the person. They are text, and decide nothing.

use std::fmt;

use ringfence_config::Power;
use ringfence_journal::{Addressed, Digest, Journal, JournalError, Mailbox};
use ringfence_repo::ObjectId;
use ringfence_runtime::Role;
use ringfence_runtime::policy::Step;
use serde::{Deserialize, Serialize};

use super::answer::{or_default, parse};
use super::{Action, Answer, Assignment, Ending, Job, Outcome, Question, Run};

/// The most messages in one answer.
const MAX_MESSAGES: usize = 20;
/// The longest text of one message, in bytes.
const MAX_TEXT_BYTES: usize = 16 << 10;
/// The most files that one message refers to.
const MAX_PATHS: usize = 10;

/// Who writes or reads a message.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Party {
    /// Whoever runs ringfence.
    Person,
    /// The agent of `[roles.coordinator]`.
    Coordinator,
    /// The planner or the worker of the order with this id.
    Order(String),
}

/// A message as its author wrote it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Draft {
    /// An order's id, `coordinator` or `person`.
    pub to: String,
    /// What it says.
    pub text: String,
    /// Files that it refers to.
    #[serde(default, deserialize_with = "or_default")]
    pub paths: Vec<String>,
    /// A sender's second message with this id is dropped. The default follows from the rest.
    #[serde(default)]
    pub id: Option<String>,
}

/// A message that was sent.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Message {
    /// No other message has it.
    pub id: String,
    /// The host sets it, so no agent can write as another.
    pub from: Party,
    /// Its reader.
    pub to: Party,
    /// The order that reads it, or else the one that it is about.
    pub order: String,
    /// What it says.
    pub text: String,
    /// The files that it refers to.
    pub references: Vec<Reference>,
}

/// A file as one commit has it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Reference {
    /// From the repository's root.
    pub path: String,
    /// The sender's commit when it wrote.
    pub commit: ObjectId,
}

/// The coordinator's answer. It has no place for a verdict.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Counsel {
    /// What it tells orders or the person.
    #[serde(deserialize_with = "or_default")]
    pub messages: Vec<Draft>,
    /// What only the person can settle.
    pub question: Option<Question>,
}

impl Counsel {
    pub(crate) fn read(text: Option<&str>) -> Result<Self, String> {
        let counsel: Self = parse(text.ok_or("there is no answer")?)?;
        Draft::check_all(&counsel.messages)?;
        Ok(counsel)
    }
}

impl Party {
    /// The party that a draft's `to` names.
    pub fn named(name: &str) -> Self {
        match name.trim().to_lowercase().as_str() {
            "person" => Self::Person,
            "coordinator" => Self::Coordinator,
            order => Self::Order(order.into()),
        }
    }

    /// Where its messages about an order wait.
    pub fn mailbox(&self, order: &str) -> Mailbox {
        let reader = match self {
            Self::Person => "person",
            Self::Coordinator => "coordinator",
            Self::Order(_) => "order",
        };
        Mailbox {
            order: order.into(),
            reader: reader.into(),
        }
    }
}

impl fmt::Display for Party {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Person => write!(out, "the person"),
            Self::Coordinator => write!(out, "the coordinator"),
            Self::Order(id) => write!(out, "order `{id}`"),
        }
    }
}

impl Addressed for Message {
    fn id(&self) -> &str {
        &self.id
    }

    fn mailbox(&self) -> Mailbox {
        self.to.mailbox(&self.order)
    }
}

impl Draft {
    pub(crate) fn check_all(drafts: &[Self]) -> Result<(), String> {
        if drafts.len() > MAX_MESSAGES {
            return Err(format!("an answer holds at most {MAX_MESSAGES} messages"));
        }
        drafts.iter().try_for_each(|draft| match draft {
            Self { to, text, .. } if to.trim().is_empty() || text.trim().is_empty() => {
                Err("a message needs a reader and a text".into())
            }
            Self { text, .. } if text.len() > MAX_TEXT_BYTES => Err(format!(
                "a message has at most {} KiB of text",
                MAX_TEXT_BYTES >> 10
            )),
            Self { paths, .. } if paths.len() > MAX_PATHS => {
                Err(format!("a message refers to at most {MAX_PATHS} files"))
            }
            _ => Ok(()),
        })
    }

    /// The message, about `order` unless it goes to another. Ids are unique within one `scope` of its sender's.
    pub(crate) fn seal(
        &self,
        from: Party,
        to: Party,
        order: &str,
        commit: ObjectId,
        scope: &str,
    ) -> Message {
        let identity = match &self.id {
            Some(id) => serde_json::json!([from, scope, id]),
            None => serde_json::json!([from, scope, to, self.text, self.paths]),
        };
        let reference = |path: &String| Reference {
            path: path.trim_start_matches("./").into(),
            commit,
        };
        Message {
            id: Digest::of(identity.to_string().as_bytes()).hex()[..16].into(),
            order: if let Party::Order(reader) = &to {
                reader
            } else {
                order
            }
            .into(),
            from,
            to,
            text: self.text.clone(),
            references: self.paths.iter().map(reference).collect(),
        }
    }
}

impl Run {
    /// Its agents, as writers and readers of mail.
    pub fn party(&self) -> Party {
        Party::Order(self.start.order.id.clone())
    }

    pub(crate) fn has_coordinator(&self) -> bool {
        self.start.roles.contains(&Role::Coordinator)
    }

    /// Whose mail can be delivered before this action. At most one delivery is open.
    pub(crate) fn readers_before(&self, action: &Action) -> Vec<Party> {
        if self.turn.is_some()
            || self.cut.is_some()
            || !self.inbox.is_empty()
            || !self.outbox.is_empty()
            || self.under_way().is_none()
        {
            return Vec::new();
        }
        let author_reads = match action {
            Action::Turn(Assignment { job, .. }) => matches!(job, Job::Plan | Job::Work),
            Action::End(Ending::Cannot(_)) => self.may_try_again(),
            _ => false,
        };
        let readers = [
            (self.has_coordinator(), Party::Coordinator),
            (author_reads, self.party()),
        ];
        readers
            .into_iter()
            .filter_map(|(reads, party)| reads.then_some(party))
            .collect()
    }

    /// News may answer a "cannot be done". It is no reason to go past the rounds, or past the stop list.
    fn may_try_again(&self) -> bool {
        let mut assumed = self
            .previous()
            .into_iter()
            .flat_map(|attempt| &attempt.answer.assumptions);
        self.rounds_left() > 0
            && !assumed.any(|assumed| self.start.stop_classes.contains(&assumed.class))
    }

    /// Whose mail would set it going again, now that it has ended.
    pub(crate) fn readers_awaited(&self) -> Vec<Party> {
        match (&self.ending, &self.hold) {
            (Some(ending @ Ending::Cannot(_)), Some(hold)) if ending == hold => {
                self.readers_before(&Action::End(hold.clone()))
            }
            _ => Vec::new(),
        }
    }

    /// The messages that wait to be sent, with their references pinned.
    ///
    /// One for an order that is not open may never be read, so the person gets a copy.
    pub(crate) fn sealed_outbox(&self, journal: &Journal) -> Result<Vec<Message>, JournalError> {
        let commit = self.previous_commit().unwrap_or(self.run_base.commit);
        let seal = |(from, draft): &(Party, Draft)| {
            let to = match Party::named(&draft.to) {
                Party::Coordinator if !self.has_coordinator() || *from == Party::Coordinator => {
                    Party::Person
                }
                Party::Order(_) if !self.start.delegated.contains(&Power::Mail) => Party::Person,
                to => to,
            };
            draft.seal(
                from.clone(),
                to,
                &self.start.order.id,
                commit,
                &self.id.to_string(),
            )
        };
        let mut messages = Vec::new();
        for message in self.outbox.iter().map(seal) {
            if let Party::Order(reader) = &message.to
                && journal.open_runs(reader)?.is_empty()
            {
                messages.push(Message {
                    id: format!("{}-copy", message.id),
                    to: Party::Person,
                    order: self.start.order.id.clone(),
                    text: format!(
                        "This was sent to `{reader}`, which is no open order: {}",
                        message.text
                    ),
                    ..message.clone()
                });
            }
            messages.push(message);
        }
        Ok(messages)
    }

    pub(super) fn wrote(&mut self, answer: &Answer) {
        self.inbox.clear();
        let stuck = (answer.outcome == Outcome::Cannot && self.has_coordinator()).then(|| Draft {
            to: "coordinator".into(),
            text: format!("It cannot be done: {}", answer.summary),
            ..Draft::default()
        });
        let from = self.party();
        self.outbox.extend(
            answer
                .messages
                .iter()
                .cloned()
                .chain(stuck)
                .map(|draft| (from.clone(), draft)),
        );
    }

    pub(super) fn delivered(&mut self, messages: &[Message]) -> Option<()> {
        if !self.inbox.is_empty() {
            return None;
        }
        self.inbox = messages.into();
        if messages.first()?.to != Party::Coordinator
            && self
                .hold
                .take_if(|hold| matches!(hold, Ending::Cannot(_)))
                .is_some()
        {
            self.stage_under_way()?.decision = Some(Step::Fix);
        }
        Some(())
    }

    /// What a coordinator could not answer goes on to the person.
    pub(super) fn coordinated(&mut self, counsel: Option<&Counsel>) {
        let forward = |message: &Message| Draft {
            to: "person".into(),
            text: format!(
                "No answer was had to this message from {}: {}",
                message.from, message.text
            ),
            ..Draft::default()
        };
        let drafts = counsel.map_or_else(
            || self.inbox.iter().map(forward).collect(),
            |counsel| counsel.messages.clone(),
        );
        self.outbox
            .extend(drafts.into_iter().map(|draft| (Party::Coordinator, draft)));
        let commit = self.previous_commit();
        let question = counsel.and_then(|counsel| counsel.question.clone());
        self.asked
            .extend(question.map(|question| Question { commit, ..question }));
        self.inbox.clear();
        self.turn = None;
    }
}
