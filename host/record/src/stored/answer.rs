//! What agents answer. It is their word, and nothing here counts as proof.

use std::fmt;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Draft, GivenTests, ObjectId, Opinion, Role, located};

/// The most milestones in one plan. Each costs at least a round and a gate.
const MAX_MILESTONES: usize = 50;

/// A worker's or a planner's answer.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Answer {
    /// Whether the work could be done.
    pub outcome: Outcome,
    /// What was done, or why it cannot be.
    #[serde(deserialize_with = "or_default")]
    pub summary: String,
    /// How this attempt differs from those that failed.
    #[serde(deserialize_with = "or_default")]
    pub approach: String,
    /// What was decided instead of asked.
    #[serde(deserialize_with = "or_default")]
    pub assumptions: Vec<Assumption>,
    /// Existing tests that the worker had to change.
    #[serde(deserialize_with = "or_default")]
    pub test_changes: Vec<TestChange>,
    /// What it tells other orders, the coordinator or the person.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Draft>,
    /// The planner's plan.
    #[serde(deserialize_with = "or_default")]
    pub milestones: Vec<Milestone>,
}

/// Whether an author could do its work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It says so. The gates will see.
    #[default]
    #[serde(alias = "Done", alias = "DONE")]
    Done,
    /// The work cannot be done as ordered.
    #[serde(alias = "Cannot", alias = "CANNOT")]
    Cannot,
}

/// A choice that an agent made instead of asking.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Assumption {
    /// Its kind, in lower case with dashes. Some classes stop a run.
    #[serde(deserialize_with = "class")]
    pub class: String,
    /// What was done.
    #[serde(deserialize_with = "or_default")]
    pub chosen: String,
    /// What could have been done instead.
    #[serde(deserialize_with = "or_default")]
    pub rejected: String,
    /// Why.
    #[serde(deserialize_with = "or_default")]
    pub reason: String,
    /// What undoing it would cost.
    #[serde(deserialize_with = "or_default")]
    pub rollback: String,
}

/// A change to an existing test, proposed for a person to allow.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct TestChange {
    /// One file, from the repository's root.
    pub path: String,
    /// Why the old test was wrong.
    #[serde(default)]
    pub reason: String,
}

/// A part of an order that can be proved and accepted by itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Milestone {
    /// One line.
    pub title: String,
    /// What must hold when it is done.
    #[serde(default)]
    pub criteria: Vec<Criterion>,
    /// In a plan that is written again: the finished milestone of this title needs no new work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep: bool,
}

/// One thing that must hold.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Criterion {
    /// In words.
    pub text: String,
    /// Globs for the ids of the tests that show it.
    #[serde(default)]
    pub proves: Vec<String>,
}

/// One review of one commit.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Review {
    /// Whose it is.
    pub by: Role,
    /// What was read.
    pub commit: ObjectId,
    /// What the reviewer said.
    pub opinion: Opinion,
    /// All that it found.
    pub findings: Vec<Remark>,
    /// The model that the provider's last reply names.
    pub model: Option<String>,
    /// Why the opinion is inconclusive.
    pub reason: Option<String>,
    /// The tests that came with it, if any of them fails on that commit, and the commit's tree with them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter_example: Option<(Box<GivenTests>, ObjectId)>,
    /// The tests that came with it and show nothing, since they pass or do not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<String>,
}

/// One finding of a reviewer's.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Remark {
    /// Empty if it is about no file.
    #[serde(default, deserialize_with = "or_default")]
    pub path: String,
    /// Counted from 1.
    #[serde(default)]
    pub line: Option<u32>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&located(&self.path, self.line, &self.message))
    }
}

impl Answer {
    /// A worker that ends in good order and says nothing is done.
    pub fn of_worker(text: Option<&str>) -> Result<Self, String> {
        let answer: Self = text.map_or(Ok(Self::default()), parse)?;
        Draft::check_all(&answer.messages)?;
        Ok(answer)
    }

    /// A plan has 1 to 50 milestones, unless the work cannot be done.
    pub fn of_planner(text: Option<&str>) -> Result<Self, String> {
        let answer = Self::of_worker(Some(text.ok_or("there is no answer")?))?;
        if answer.outcome == Outcome::Done
            && !(1..=MAX_MILESTONES).contains(&answer.milestones.len())
        {
            return Err(format!(
                "`milestones` must list 1 to {MAX_MILESTONES} milestones"
            ));
        }
        Ok(answer)
    }
}

impl Milestone {
    /// The globs of all its criteria.
    pub fn proves(&self) -> impl Iterator<Item = &String> {
        self.criteria.iter().flat_map(|criterion| &criterion.proves)
    }
}

impl Review {
    /// The opinion and findings in a reviewer's answer.
    pub fn read(text: Option<&str>) -> Result<(Opinion, Vec<Remark>), String> {
        #[derive(Deserialize)]
        struct Given {
            verdict: String,
            #[serde(default, deserialize_with = "or_default")]
            findings: Vec<Remark>,
        }
        let given: Given = parse(text.ok_or("there is no answer")?)?;
        match given.verdict.to_lowercase().as_str() {
            "approve" => Ok((Opinion::Approve, given.findings)),
            "reject" => Ok((Opinion::Reject, given.findings)),
            other => Err(format!(
                "`verdict` is `{other}`, and must be `approve` or `reject`"
            )),
        }
    }
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    // Through a map, because serde would also take an array for a struct.
    serde_json::from_str::<serde_json::Map<_, _>>(text.trim_start_matches('\u{feff}'))
        .and_then(T::deserialize)
        .map_err(|error| error.to_string())
}

/// Models write `null` for what they have nothing to say about.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

/// `Data Loss` must stop a run as `data-loss` does.
fn class<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let class = normal_class(&String::deserialize(input)?);
    if class.len() > 100 {
        Err(D::Error::custom("an assumption's `class` is a word or two"))
    } else {
        Ok(class)
    }
}

/// An assumption's class in lower case, with dashes between its words.
pub fn normal_class(class: &str) -> String {
    let words = class
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_the_same_however_it_is_spelled() {
        for spelling in ["data-loss", "Data Loss", " DATA_LOSS "] {
            let text =
                format!(r#"{{"summary": null, "assumptions": [{{"class": "{spelling}"}}]}}"#);
            assert_eq!(
                Answer::of_worker(Some(&text)).unwrap().assumptions[0].class,
                "data-loss"
            );
        }
    }

    #[test]
    fn what_is_not_an_answer_is_refused() {
        for text in [
            "",
            "[]",
            "done",
            r#"{"outcome": "maybe"}"#,
            r#"{"assumptions": "none"}"#,
        ] {
            assert!(Answer::of_worker(Some(text)).is_err(), "{text}");
        }
        assert!(Answer::of_planner(Some(r#"{"milestones": []}"#)).is_err());
        assert!(Review::read(Some(r#"{"verdict": "fine"}"#)).is_err());
        assert!(Review::read(None).is_err());
    }
}
