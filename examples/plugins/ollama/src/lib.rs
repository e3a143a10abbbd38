//! A provider for Ollama's own API, `/api/chat`, which can set the size of a model's context.

mod call;

use ringfence_sdk::Failure;
use ringfence_sdk::chat::{Message, Tool, ToolCall};
use ringfence_sdk::provider::{
    self, Call, Drafted, Manifest, Model, Provider, Question, Refusal, Response, Terms,
};
use serde_json::{Value, json};

/// For the text that a model's template adds. Beyond that, a token takes at least a byte.
const TEMPLATE_TOKENS: u64 = 512;

ringfence_sdk::settings! {
    struct Settings {
        /// In tokens.
        context: u32 = 32_768,
    }
}

struct Ollama;
provider::export!(Ollama);

impl Provider for Ollama {
    type Settings = Settings;

    fn describe(_: &Settings, model: &Model) -> Result<Manifest, Failure> {
        match model.reasoning {
            Some(_) => Err(Failure::Settings("it takes no `reasoning`".into())),
            None => Ok(Manifest::bearer("http://127.0.0.1:11434")),
        }
    }

    fn draft(
        settings: &Settings,
        model: &Model,
        _: &Terms,
        question: Question,
    ) -> Result<(impl Call, Drafted), Refusal> {
        // An outside agent's request would have to be vetted, to hold it to the model and the cap.
        let Question::Conversation(conversation) = question else {
            return Err(Refusal::Request(
                "this provider serves no outside agent".into(),
            ));
        };
        let mut messages = vec![json!({"role": "system", "content": conversation.system})];
        messages.extend(conversation.messages.iter().map(message));
        let body = json!({
            "model": model.name,
            "messages": messages,
            "tools": Vec::from_iter(conversation.tools.iter().map(tool)),
            "options": {"num_ctx": settings.context},
        });
        let drafted = Drafted::with_input(body.to_string().len() as u64 + TEMPLATE_TOKENS);
        Ok((call::Chat::new(body), drafted))
    }

    fn refuse(_: &str, refusal: Refusal) -> Response {
        Response {
            status: 400,
            body: json!({"error": refusal.reason()}).to_string(),
        }
    }
}

fn message(message: &Message) -> Value {
    let call = |call: &ToolCall| json!({"function": {"name": call.name, "arguments": object(&call.arguments)}});
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(turn) => {
            let calls = Vec::from_iter(turn.calls.iter().map(call));
            json!({"role": "assistant", "content": turn.text, "tool_calls": calls})
        }
        Message::Tool(result) => {
            json!({"role": "tool", "tool_name": result.name, "content": result.output})
        }
    }
}

fn tool(tool: &Tool) -> Value {
    let parameters = object(&tool.parameters);
    let function =
        json!({"name": tool.name, "description": tool.description, "parameters": parameters});
    json!({"type": "function", "function": function})
}

/// The API takes only an object, whatever a model once wrote.
fn object(json: &str) -> Value {
    Value::Object(serde_json::from_str(json).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::provider::{Class, testing};

    use super::*;

    #[test]
    fn a_reply_that_is_cut_off_is_no_answer() {
        let (question, body) = (
            testing::question("Hi"),
            r#"{"message": {"content": "Hel"}}"#,
        );
        let (_, outcome) =
            testing::call::<Ollama>(&Settings::default(), question, 200, body).unwrap();
        assert_eq!(outcome.reply.unwrap_err().class, Class::Broken);
    }
}
