//! What the model is told of its tools. None of it varies within a role, so providers can cache it.

use ringfence_sdk::Role;
use ringfence_sdk::chat::Tool;
use serde_json::{Value, json};

pub(crate) const SYSTEM: &str = "\
You are a software engineer working alone in a sandbox. Nobody can answer questions.

- Act through the tools. Paths start at the repository's root. Calls in one reply run in order, so make independent ones together.
- Find code with `search`, and `read` it before you `edit` it. Run the tests with `shell` to see that a change works.
- End by calling `finish` with your answer. A reply with no tool call also ends your turn.";

pub(crate) fn tools(role: Role) -> Vec<Tool> {
    let path = || text("From the repository's root");
    let (when_to_finish, answer) = finish(role);
    vec![
        tool(
            "shell",
            "Runs a command with `sh -c` in the repository's root, with no input. Each call is a new shell, and whatever it \
             started ends with it. Long output is cut in the middle.",
            object(
                &["command"],
                json!({"command": {"type": "string"}, "timeout": whole("Seconds until it is stopped")}),
            ),
        ),
        tool(
            "read",
            "Shows a text file with line numbers, which are not part of the file.",
            object(
                &["path"],
                json!({"path": path(), "offset": whole("The first line, from 1"), "limit": whole("How many lines")}),
            ),
        ),
        tool(
            "search",
            "Lists the lines that match a pattern, in files that git does not ignore.",
            object(
                &["pattern"],
                json!({
                    "pattern": text("A POSIX extended regular expression"),
                    "path": text("A file, a folder or a glob such as *.py"),
                    "ignore_case": {"type": "boolean"},
                }),
            ),
        ),
        tool(
            "edit",
            "Replaces exact text in a file.",
            object(
                &["path", "old", "new"],
                json!({
                    "path": path(),
                    "old": text("Must occur exactly once, indentation included"),
                    "new": {"type": "string"},
                    "all": {"type": "boolean", "description": "Replace every occurrence"},
                }),
            ),
        ),
        tool(
            "write",
            "Creates or replaces a whole file, and any folders above it.",
            object(
                &["path", "content"],
                json!({"path": path(), "content": {"type": "string"}}),
            ),
        ),
        tool("finish", when_to_finish, answer),
    ]
}

/// The values that a role's deciding field may have, if they are few.
pub(crate) fn choices(role: Role) -> Option<[&'static str; 2]> {
    match role {
        Role::Worker => Some(["done", "cannot"]),
        Role::Reviewer => Some(["approve", "reject"]),
        Role::Planner | Role::Coordinator => None,
    }
}

fn finish(role: Role) -> (&'static str, Value) {
    let string = || json!({"type": "string"});
    let choice = || json!({"type": "string", "enum": choices(role)});
    let assumptions = || {
        list(strings(&[
            "class", "chosen", "rejected", "reason", "rollback",
        ]))
    };
    let messages = || {
        list(object(
            &["to", "text"],
            json!({"to": string(), "text": string(), "paths": list(string())}),
        ))
    };
    match role {
        Role::Worker => (
            "Ends your turn. If the task cannot be done honestly, give the outcome `cannot` and say why.",
            object(
                &["outcome", "summary"],
                json!({
                    "outcome": choice(),
                    "summary": text("What you changed, or why it cannot be done"),
                    "assumptions": assumptions(),
                    "messages": messages(), "test_changes": list(strings(&["path", "reason"])),
                    "approach": text("How this attempt differs, if you were told to change approach"),
                }),
            ),
        ),
        Role::Reviewer => {
            let finding = object(
                &["message"],
                json!({"path": string(), "line": {"type": "integer"}, "message": string()}),
            );
            (
                "Ends your review.",
                object(
                    &["verdict", "findings"],
                    json!({"verdict": choice(), "findings": list(finding)}),
                ),
            )
        }
        Role::Planner => {
            let criterion = object(
                &["text", "proves"],
                json!({"text": string(), "proves": list(text("A glob of test ids"))}),
            );
            let milestone = object(
                &["title", "criteria"],
                json!({"title": string(), "criteria": list(criterion), "keep": {"type": "boolean"}}),
            );
            (
                "Hands in your plan.",
                object(
                    &["milestones"],
                    json!({"milestones": list(milestone), "assumptions": assumptions()}),
                ),
            )
        }
        Role::Coordinator => (
            "Ends your turn.",
            object(
                &[],
                json!({"messages": messages(), "question": strings(&["text", "consequences", "recommendation"])}),
            ),
        ),
    }
}

fn tool(name: &str, description: &str, parameters: Value) -> Tool {
    Tool {
        name: name.into(),
        description: description.into(),
        parameters: parameters.to_string(),
    }
}

fn object(required: &[&str], properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

/// An object whose fields are all required text.
fn strings(fields: &[&str]) -> Value {
    object(
        fields,
        fields
            .iter()
            .map(|&field| (field, json!({"type": "string"})))
            .collect(),
    )
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn text(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn whole(description: &str) -> Value {
    json!({"type": "integer", "description": description})
}
