//! Plays a round with an agent natively, under plain `cargo test`. No action is carried out.

use super::{Action, Agent, Event, Exit, Model, Ran, Task};
use crate::chat::{Reply, Stop, Turn};
use crate::{Failure, Role};

/// A worker's task, with a model and this command.
///
/// ```
/// # use ringfence_sdk::agent::testing;
/// assert_eq!(testing::task("my-agent --yes").required_command(), Ok("my-agent --yes"));
/// ```
pub fn task(command: &str) -> Task {
    Task {
        role: Role::Worker,
        prompt: "Fix the bug.".into(),
        command: Some(command.into()),
        model: Some(Model {
            name: "some-model".into(),
            provider: "openai-chat".into(),
        }),
    }
}

/// A command ended with this code and output, and left no answer.
///
/// ```
/// # use ringfence_sdk::agent::{Event, Exit, testing};
/// assert!(matches!(testing::ran(1, "oops"), Event::Ran(ran) if ran.exit == Exit::Code(1)));
/// ```
pub fn ran(code: i32, output: &str) -> Event {
    Event::Ran(Ran {
        exit: Exit::Code(code),
        output: output.into(),
        answer: None,
    })
}

/// The model said this, and called no tool.
///
/// ```
/// # use ringfence_sdk::agent::{Event, testing};
/// assert!(matches!(testing::replied("Done."), Event::Replied(it) if it.turn.text == "Done."));
/// ```
pub fn replied(text: &str) -> Event {
    Event::Replied(Reply {
        turn: Turn {
            text: text.into(),
            calls: Vec::new(),
            opaque: None,
        },
        stop: Stop::Complete,
        usage: None,
    })
}

/// The agent's first action, and its next after each event. The [module's example](super) uses it.
pub fn play<A: Agent>(
    settings: A::Settings,
    task: Task,
    events: impl IntoIterator<Item = Event>,
) -> Result<Vec<Action>, Failure> {
    let (mut agent, first) = A::start(settings, task)?;
    let later = events.into_iter().map(|event| agent.step(event));
    Ok([first].into_iter().chain(later).collect())
}
