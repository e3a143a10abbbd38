//! Messages between orders, the coordinator and the person. They are text, and decide nothing.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::answer::{or_default, parse};
use crate::{Digest, ObjectId};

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
pub struct CoordinatorAnswer {
    /// What it tells orders or the person.
    #[serde(deserialize_with = "or_default")]
    pub messages: Vec<Draft>,
    /// What only the person can settle.
    pub question: Option<Question>,
}

/// Something that only a person can settle.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Question {
    /// What is asked.
    pub text: String,
    /// The work that it is about, if there is any yet.
    #[serde(default)]
    pub commit: Option<ObjectId>,
    /// What follows from each answer.
    pub consequences: String,
    /// Which answer to give.
    pub recommendation: String,
}

/// Where messages wait for one reader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mailbox {
    /// The order that they are about.
    pub order: String,
    /// Who is to read them.
    pub reader: String,
}

impl CoordinatorAnswer {
    /// Reads it, or says what is wrong with it.
    pub fn read(text: Option<&str>) -> Result<Self, String> {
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

impl Draft {
    /// Says which limit the drafts of one answer break, if any.
    pub fn check_all(drafts: &[Self]) -> Result<(), String> {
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
    pub fn seal(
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
