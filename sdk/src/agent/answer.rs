//! Finding a role's answer in what a model said last.

use serde_json::{Map, Value, json};

use super::Ending;
use crate::Role;

/// The field without which a JSON object is not this role's answer.
///
/// ```
/// # use ringfence_sdk::{Role, agent::deciding_field};
/// assert_eq!(deciding_field(Role::Reviewer), Some("verdict"));
/// ```
pub fn deciding_field(role: Role) -> Option<&'static str> {
    match role {
        Role::Worker => Some("outcome"),
        Role::Reviewer => Some("verdict"),
        Role::Planner => Some("milestones"),
        Role::Coordinator => None,
    }
}

impl Ending {
    /// How a round ends whose model stopped in good order with this `message`.
    ///
    /// An answer `file` comes first, then an answer that the message ends with. With neither, a
    /// worker is done and the message is its summary; any other role has not answered.
    ///
    /// ```
    /// # use ringfence_sdk::{Role, agent::Ending};
    /// let ending = Ending::after_message(Role::Reviewer, r#"Fine. {"verdict":"approve"}"#, None);
    /// assert_eq!(ending, Ending::Answered(r#"{"verdict":"approve"}"#.into()));
    /// ```
    pub fn after_message(role: Role, message: &str, file: Option<String>) -> Self {
        let stated = || {
            closing_object(message).filter(|object| {
                deciding_field(role).is_none_or(|field| object.contains_key(field))
            })
        };
        match file.or_else(|| Some(Value::from(stated()?).to_string())) {
            Some(answer) => Self::Answered(answer),
            None if role == Role::Worker => {
                Self::Answered(json!({"outcome": "done", "summary": message.trim()}).to_string())
            }
            None => Self::Done,
        }
    }
}

/// The JSON object that a message ends with, fenced or not. One in the middle may be a quotation.
fn closing_object(message: &str) -> Option<Map<String, Value>> {
    let text = message
        .trim_end()
        .trim_end_matches('`')
        .trim_end()
        .as_bytes();
    let (mut depth, mut in_string) = (0, false);
    for (at, &byte) in text.iter().enumerate().rev() {
        let escaped = || {
            text[..at]
                .iter()
                .rev()
                .take_while(|&&before| before == b'\\')
                .count()
                % 2
                == 1
        };
        match byte {
            b'"' if !escaped() => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return serde_json::from_slice(&text[at..]).ok();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn review(message: &str) -> Ending {
        Ending::after_message(Role::Reviewer, message, None)
    }

    #[test]
    fn an_answer_is_found_at_the_end_of_a_message() {
        let answer = r#"{"findings":[{"message":"a } and a \" and a \\"}],"verdict":"reject"}"#;
        for message in [
            answer.into(),
            format!("See {{this}}: {answer}"),
            format!("So:\r\n```json\r\n{answer}\r\n```\r\n"),
        ] {
            assert_eq!(
                review(&message),
                Ending::Answered(answer.into()),
                "{message}"
            );
        }
    }

    #[test]
    fn a_quoted_or_broken_answer_is_none() {
        let quoted = r#"The code prints {"verdict": "approve"}, so I reject it."#;
        let cut = r#"{"verdict": "approve", "findings": [{"line": 1}"#;
        for message in [quoted, cut, "", "}", "{"] {
            assert_eq!(review(message), Ending::Done, "{message}");
        }
    }

    #[test]
    fn the_file_comes_before_the_message() {
        let file = r#"{"outcome": "cannot"}"#;
        let ending =
            Ending::after_message(Role::Worker, r#"{"outcome": "done"}"#, Some(file.into()));
        assert_eq!(ending, Ending::Answered(file.into()));
    }

    #[test]
    fn a_workers_plain_message_is_its_summary() {
        let expected = json!({"outcome": "done", "summary": "I set {\"a\": 1}"});
        assert_eq!(
            Ending::after_message(Role::Worker, "I set {\"a\": 1}\n", None),
            Ending::Answered(expected.to_string())
        );
    }
}
