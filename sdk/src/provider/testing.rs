//! Makes a call with a provider natively, under plain `cargo test`. Nothing is sent.

use super::{Call, Model, Outcome, Progress, Provider, Question, Refusal, Request, Terms};
use crate::chat::{Conversation, Message};

/// A conversation of one message, with no tools.
///
/// ```
/// # use ringfence_sdk::provider::{Question, testing};
/// assert!(matches!(testing::question("Hello"), Question::Conversation(it) if it.messages.len() == 1));
/// ```
pub fn question(text: &str) -> Question {
    Question::Conversation(Conversation {
        system: String::new(),
        messages: vec![Message::User(text.into())],
        tools: Vec::new(),
    })
}

/// The request for the model `some-model` under a cap of 1,000 tokens, and what the provider
/// makes of this reply to it. The [module's example](super) uses it.
pub fn call<P: Provider>(
    settings: &P::Settings,
    question: Question,
    status: u16,
    body: &str,
) -> Result<(Request, Outcome), Refusal> {
    let model = Model {
        name: "some-model".into(),
        reasoning: None,
        web_tools: false,
    };
    let terms = Terms {
        base_path: String::new(),
        input_price: 1.0,
        output_price: 1.0,
    };
    let (mut call, _) = P::draft(settings, &model, &terms, question)?;
    let request = call.write(1000);
    call.open(status, &[]);
    for line in body.split_inclusive('\n') {
        if call.read(line) == Progress::Ended {
            break;
        }
    }
    Ok((request, call.finish()))
}
