use ringfence_sdk::agent::{Exit, Model, Ran};
use ringfence_sdk::chat::Turn;
use serde_json::{Value, json};

use super::*;

const TASK: &str = "Fix the bug.";

fn task(role: Role) -> Task {
    let model = Model {
        name: "some".into(),
        provider: "openai-chat".into(),
    };
    Task {
        role,
        prompt: TASK.into(),
        command: None,
        model: Some(model),
    }
}

fn start(role: Role, settings: Value) -> Loop {
    Loop::start(serde_json::from_value(settings).unwrap(), task(role))
        .unwrap()
        .0
}

fn worker() -> Loop {
    start(Role::Worker, json!({}))
}

fn reply(stop: Stop, text: &str, calls: &[(&str, &str)]) -> Event {
    let calls = calls
        .iter()
        .enumerate()
        .map(|(index, &(name, arguments))| ToolCall {
            id: format!("call-{index}"),
            name: name.into(),
            arguments: arguments.into(),
        });
    Event::Replied(Reply {
        turn: Turn {
            text: text.into(),
            calls: calls.collect(),
            opaque: None,
        },
        stop,
        usage: None,
    })
}

fn call(name: &str, arguments: Value) -> Event {
    reply(Stop::Complete, "", &[(name, &arguments.to_string())])
}

fn ran(code: i32, output: &str) -> Event {
    Event::Ran(Ran {
        exit: Exit::Code(code),
        output: output.into(),
        answer: None,
    })
}

#[track_caller]
fn asked(action: Action) -> Conversation {
    let Action::Ask(conversation) = action else {
        panic!("not a question: {action:?}")
    };
    conversation
}

/// The last result that the model is shown.
#[track_caller]
fn told(action: Action) -> Result<String, String> {
    match asked(action).messages.pop() {
        Some(Message::Tool(result)) if result.failed => Err(result.output),
        Some(Message::Tool(result)) => Ok(result.output),
        other => panic!("not a result: {other:?}"),
    }
}

fn answered(answer: Value) -> Action {
    Action::Finish(Ending::Answered(answer.to_string()))
}

fn shell(agent: &mut Loop, output: &str) -> Action {
    agent.step(call("shell", json!({"command": "make"})));
    agent.step(ran(0, output))
}

fn read(content: &[u8], arguments: Value) -> Result<String, String> {
    let mut agent = worker();
    agent.step(call("read", arguments));
    told(agent.step(Event::Content(content.into())))
}

fn edit(content: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, String> {
    let mut agent = worker();
    let first = agent.step(call(
        "edit",
        json!({"path": "a.py", "old": old, "new": new, "all": all}),
    ));
    assert_eq!(first, Action::Read("a.py".into()));
    match agent.step(Event::Content(content.into())) {
        Action::Write(file) => Ok(file.content),
        other => Err(told(other).unwrap_err()),
    }
}

fn first_message(conversation: &Conversation) -> &str {
    let Message::User(text) = &conversation.messages[0] else {
        panic!("the task is not first")
    };
    text
}

#[test]
fn it_needs_a_model_and_takes_no_command() {
    for task in [
        Task {
            model: None,
            ..task(Role::Worker)
        },
        Task {
            command: Some("x".into()),
            ..task(Role::Worker)
        },
    ] {
        assert!(matches!(
            Loop::start(Settings::default(), task),
            Err(Failure::Settings(_))
        ));
    }
}

#[test]
fn a_command_runs_without_the_model_and_under_a_time_limit() {
    let mut agent = worker();
    let Action::Run(command) = agent.step(call("shell", json!({"command": "make"}))) else {
        panic!()
    };
    assert_eq!(
        (
            &*command.script,
            command.timeout_seconds,
            command.model_access
        ),
        ("make", Some(600), false)
    );
    assert_eq!(
        told(agent.step(ran(2, "no rule\n"))).unwrap(),
        "no rule\n[the command exited with code 2]"
    );
}

#[test]
fn long_output_keeps_both_ends() {
    let shown = told(shell(
        &mut worker(),
        &format!("first{}last", "é".repeat(500_000)),
    ))
    .unwrap();
    assert!(
        shown.len() < 31_000
            && shown.starts_with("first")
            && shown.contains("bytes cut")
            && shown.contains("last")
    );
}

#[test]
fn a_search_pattern_stays_text() {
    let mut agent = worker();
    let Action::Run(command) = agent.step(call("search", json!({"pattern": "it's $(x)"}))) else {
        panic!()
    };
    assert_eq!(
        command.script,
        r"git grep --untracked -nIE -e 'it'\''s $(x)' -- ."
    );
    assert_eq!(told(agent.step(ran(1, ""))).unwrap(), "No line matches.");
}

#[test]
fn read_numbers_lines_and_says_where_to_go_on() {
    let page = read(
        b"a\r\nb\r\nc\r\n",
        json!({"path": "f", "offset": 2, "limit": 1}),
    );
    assert_eq!(page.unwrap(), "2\tb\n[of 3 lines; go on with offset 3]");
    let long = read("a line\n".repeat(50_000).as_bytes(), json!({"path": "f"})).unwrap();
    assert!(long.contains("go on with offset") && !long.contains("bytes cut"));
    assert_eq!(
        read(b"a", json!({"path": "f", "offset": 9})).unwrap_err(),
        "f has only 1 lines."
    );
    assert!(
        read(b"\0", json!({"path": "f"}))
            .unwrap_err()
            .contains("binary")
    );
}

#[test]
fn edit_changes_only_the_match() {
    assert_eq!(edit(b"\xff a b", "a", "c", false).unwrap(), b"\xff c b");
    assert_eq!(edit(b"a b a", "a", "cc", true).unwrap(), b"cc b cc");
    assert_eq!(
        edit(b"a\r\nb\r\n", "a\nb", "a\nx\nb", false).unwrap(),
        b"a\r\nx\r\nb\r\n"
    );
}

#[test]
fn an_edit_that_is_not_exact_says_how_to_mend_it() {
    assert!(
        edit(b"a\nb\na", "a", "c", false)
            .unwrap_err()
            .contains("2 times in a.py, at lines 1, 3")
    );
    assert!(
        edit(b"x\n\tif a:\n\t\tb", "  if a:\n    b", "c", false)
            .unwrap_err()
            .contains("at line 2")
    );
    assert!(edit(b"a", "", "c", true).unwrap_err().contains("`write`"));
}

#[test]
fn a_bad_call_is_explained_and_not_run() {
    let cases = [
        (
            "bash",
            "{}",
            "no tool `bash`. The tools are: shell, read, search, edit, write, finish",
        ),
        ("shell", "{\"command\": ", "not a valid JSON object"),
        ("shell", "[\"ls\"]", "not a valid JSON object"),
        ("shell", "{\"cmd\": \"ls\"}", "missing field `command`"),
        (
            "edit",
            "{\"old_string\": \"a\"}",
            "expected one of `path`, `old`, `new`, `all`",
        ),
        (
            "finish",
            "{\"outcome\": \"great\"}",
            "must be \"done\" or \"cannot\"",
        ),
    ];
    for (name, arguments, expected) in cases {
        let error =
            told(worker().step(reply(Stop::Complete, "", &[(name, arguments)]))).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn broken_arguments_are_not_sent_back() {
    let conversation = asked(worker().step(reply(Stop::Complete, "", &[("shell", "{oops")])));
    assert!(
        matches!(&conversation.messages[1], Message::Assistant(turn) if turn.calls[0].arguments == "{}")
    );
}

#[test]
fn only_an_unbroken_run_of_bad_replies_ends_the_round() {
    let mut agent = worker();
    for _ in 0..2 {
        shell(&mut agent, "");
        for _ in 1..MAX_STUMBLES {
            asked(agent.step(call("nothing", json!({}))));
        }
    }
    assert!(matches!(
        agent.step(call("nothing", json!({}))),
        Action::Finish(Ending::Broke(_))
    ));
}

#[test]
fn finish_hands_over_each_roles_answer() {
    let cases = [
        (
            Role::Worker,
            json!({"outcome": "cannot", "summary": "The order contradicts itself."}),
        ),
        (Role::Reviewer, json!({"verdict": "reject", "findings": []})),
        (Role::Planner, json!({"milestones": []})),
    ];
    for (role, answer) in cases {
        assert!(told(start(role, json!({})).step(call("finish", json!({})))).is_err());
        assert_eq!(
            start(role, json!({})).step(call("finish", answer.clone())),
            answered(answer)
        );
    }
}

#[test]
fn finish_waits_for_the_rest_of_its_reply_to_succeed() {
    let both = || {
        reply(
            Stop::Complete,
            "",
            &[
                ("finish", r#"{"outcome":"done"}"#),
                ("write", r#"{"path":"a","content":""}"#),
            ],
        )
    };
    let mut agent = worker();
    assert!(matches!(agent.step(both()), Action::Write(_)));
    assert!(
        told(agent.step(Event::Refused("it is a folder".into())))
            .unwrap_err()
            .starts_with("Not finished")
    );
    agent.step(both());
    assert_eq!(
        agent.step(Event::Written),
        answered(json!({"outcome": "done"}))
    );
}

#[test]
fn a_reply_with_no_call_ends_the_turn() {
    let ending = worker().step(reply(Stop::Complete, "Fixed.", &[]));
    assert_eq!(
        ending,
        answered(json!({"outcome": "done", "summary": "Fixed."}))
    );
    let silent = start(Role::Reviewer, json!({})).step(reply(Stop::Complete, "Looks good.", &[]));
    assert_eq!(silent, Action::Finish(Ending::Done));
    assert!(matches!(
        worker().step(reply(Stop::Refused, "", &[])),
        Action::Finish(Ending::Broke(_))
    ));
}

#[test]
fn a_reply_that_was_cut_off_does_not_end_the_turn_as_done() {
    let mut agent = worker();
    for text in ["First I", "", "Then", ""] {
        let Action::Ask(next) = agent.step(reply(Stop::Length, text, &[])) else {
            panic!("it does not go on");
        };
        assert_eq!(next.messages.last(), Some(&Message::User(CUT_OFF.into())));
    }
    let fifth = agent.step(reply(Stop::Length, "", &[]));
    assert!(matches!(fifth, Action::Finish(Ending::Broke(_))));
}

#[test]
fn the_last_call_of_a_reply_that_was_cut_off_is_not_run() {
    let mut agent = worker();
    let calls = [
        ("shell", r#"{"command":"ls"}"#),
        ("shell", r#"{"command":"rm -r build"}"#),
    ];
    assert!(
        matches!(agent.step(reply(Stop::Length, "", &calls)), Action::Run(command) if command.script == "ls")
    );
    assert!(
        told(agent.step(ran(0, "")))
            .unwrap_err()
            .contains("was not run")
    );
}

#[test]
fn each_request_starts_with_the_one_before_but_for_rare_compactions() {
    let mut agent = start(Role::Worker, json!({"context-tokens": 25_000}));
    let mut before = asked(shell(&mut agent, ""));
    let mut compactions = 0;
    for step in 0..500 {
        let now = asked(shell(
            &mut agent,
            &format!("step {step}: {}", "x".repeat(2_000)),
        ));
        assert_eq!((&now.system, &now.tools), (&before.system, &before.tools));
        if !now.messages.starts_with(&before.messages) {
            compactions += 1;
            let notes = first_message(&now);
            assert!(notes.starts_with(TASK) && notes.len() < 35_000 && now.messages.len() == 1);
            assert!(
                notes.contains(&format!("step {step}: {}", "x".repeat(2_000))),
                "the newest result is whole"
            );
            assert!(
                notes.contains(&format!("step {}:", step - 20)),
                "older ones are there in short"
            );
        }
        before = now;
    }
    assert!((10..20).contains(&compactions), "{compactions}");
}

#[test]
fn too_long_shrinks_the_conversation_until_only_the_task_is_left() {
    let mut agent = worker();
    shell(&mut agent, &"x".repeat(25_000));
    let mut size = 25_000;
    while size > TASK.len() {
        let conversation = asked(agent.step(Event::TooLong));
        let notes = first_message(&conversation);
        assert!(notes.starts_with(TASK) && notes.len() < size);
        size = notes.len();
    }
    assert!(
        matches!(agent.step(Event::TooLong), Action::Finish(Ending::Broke(reason)) if reason.contains("does not fit"))
    );
}
