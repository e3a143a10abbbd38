//! Hands a fuzzer's input to a plugin of each kind, and holds the result to that kind's contract.
//!
//! An input's first line is a name: a path, or a report's kind. The rest is the content, in which a
//! form feed may part an earlier version from a later one.

use bstr::ByteSlice;
use ringfence_sdk::agent::{self, Action, Agent, Event};
use ringfence_sdk::chat::{Conversation, Reply, Stop, ToolCall, Turn};
use ringfence_sdk::check::{Check, Place, Report, testing};
use ringfence_sdk::provider::{Call, Model, Provider, Question, Request, Terms};
use ringfence_sdk::runner::Runner;
use serde::de::DeserializeOwned;

/// The name, the earlier version and the later one. Git allows no empty name in a path.
pub fn parts(data: &[u8]) -> Option<(&str, &[u8], &[u8])> {
    let (name, content) = data.split_once_str("\n")?;
    let (before, after) = content.split_once_str("\x0c").unwrap_or((&[], content));
    let name = str::from_utf8(name).ok()?;
    (!name.split('/').any(str::is_empty)).then_some((name, before, after))
}

fn no_settings<S: DeserializeOwned>() -> S {
    serde_json::from_str("{}").expect("every setting has a default")
}

/// As a changed file. Each finding and each fix must lie inside it.
pub fn files<C: Check>(data: &[u8]) {
    let Some((name, before, after)) = parts(data) else {
        return;
    };
    let check = C::new(no_settings()).expect("the defaults are valid");
    for finding in testing::judge(&check, [testing::changed(name, before, after)]).findings {
        let place = match finding.place {
            Place::Bytes(span) => Some(span),
            _ => None,
        };
        for span in finding.fix.iter().map(|edit| edit.span).chain(place) {
            assert!(
                span.start <= span.end && span.end <= after.len() as u64,
                "{finding:?}"
            );
        }
    }
}

/// As the reports of a base and of a change to `src/a.py`.
pub fn reports<C: Check>(data: &[u8]) {
    let Some((name, before, after)) = parts(data) else {
        return;
    };
    let versions = [(true, before), (false, after)].into_iter();
    let reports = versions
        .filter(|(_, content)| !content.is_empty())
        .map(|(on_base, content)| Report {
            on_base,
            ..testing::report(name, content)
        });
    let check = C::new(no_settings()).expect("the defaults are valid");
    let change = testing::changed("src/a.py", "a = 1\n", "a = 1\nb = 2\nc = 3\n");
    testing::judge_reports(&check, [change], reports);
}

/// As a report, as output, and as a file of the project. Grafting a file onto itself must not alter it.
pub fn runner<R: Runner>(data: &[u8]) {
    let Some((name, before, after)) = parts(data) else {
        return;
    };
    let runner = R::new(no_settings());
    _ = runner.read(&[after.into()], &[]);
    _ = runner.read(&[], after);
    runner.canary(name, after, "token");
    runner.dependencies(name, after.into());
    runner.graft(name, before, after.into());
    assert_eq!(runner.graft(name, after, after.into()), after);
}

/// As an outside agent's request to the path of that name, and then as the reply.
pub fn provider<P: Provider>(data: &[u8]) {
    let Some((name, before, after)) = parts(data) else {
        return;
    };
    let model = Model {
        name: "m".into(),
        reasoning: None,
        web_tools: false,
    };
    let terms = Terms {
        base_path: "/v1".into(),
        input_price: 1.0,
        output_price: 1.0,
    };
    let relayed = Question::Relayed(Request {
        path: format!("/{name}"),
        headers: Vec::new(),
        body: String::from_utf8_lossy(before).into(),
    });
    let own = Question::Conversation(Conversation {
        system: String::new(),
        messages: Vec::new(),
        tools: Vec::new(),
    });
    let (settings, reply) = (no_settings(), String::from_utf8_lossy(after));
    for (question, status) in [(relayed, 200), (own.clone(), 200), (own, 429)] {
        if let Ok((mut call, _)) = P::draft(&settings, &model, &terms, question) {
            call.write(100);
            call.open(status, &[]);
            reply
                .split_inclusive('\n')
                .for_each(|line| _ = call.read(line));
            call.finish();
        }
    }
}

/// Each part between form feeds answers one action. A model's reply is a tool's name, a space and its arguments.
pub fn agent<A: Agent>(command: Option<&str>, data: &[u8]) {
    let mut task = agent::testing::task("");
    task.command = command.map(String::from);
    let (mut agent, mut action) = A::start(no_settings(), task).expect("the task is valid");
    for part in data.split_str("\x0c") {
        let text = part.to_str_lossy();
        action = agent.step(match action {
            Action::Ask(_) if text.is_empty() => Event::TooLong,
            Action::Ask(_) => Event::Replied(reply(&text)),
            Action::Run(_) | Action::Close => agent::testing::ran(0, &text),
            Action::Read(_) => Event::Content(part.into()),
            Action::Write(_) => Event::Written,
            Action::Open(_) => Event::Opened(text.into()),
            Action::Talk(_) => Event::Heard(text.lines().map(String::from).collect()),
            Action::Finish(_) => return,
        });
    }
}

fn reply(text: &str) -> Reply {
    let calls = text.lines().filter_map(|line| line.split_once(' '));
    let calls = calls.map(|(name, arguments)| ToolCall {
        id: "call".into(),
        name: name.into(),
        arguments: arguments.into(),
    });
    Reply {
        turn: Turn {
            text: text.into(),
            calls: calls.collect(),
            opaque: None,
        },
        stop: Stop::Complete,
        usage: None,
    }
}
