//! One call to any of the APIs, from its body to its outcome.

use ringfence_sdk::chat::{Reply, Stop, ToolCall, Turn, Usage};
use ringfence_sdk::provider::{
    self, Class, Drafted, Header, Model, Outcome, Outline, Progress, Request, Trouble,
};
use serde_json::Value;

use crate::errors::Head;
use crate::json::remove;
use crate::reading::Reading;
use crate::{Extra, echo, outline, trouble};

/// Assembles one API's reply.
pub trait Reader {
    /// Takes one event of a stream, and says whether that was the last.
    fn event(&mut self, event: Value) -> bool;

    /// The stream said `[DONE]`.
    fn done(&mut self) {}

    /// Takes a reply that was not streamed.
    fn whole(&mut self, reply: Value);

    /// What it all came to.
    fn finish(self: Box<Self>) -> ParsedReply;
}

/// What a [`Reader`] found.
#[derive(Default)]
pub struct ParsedReply {
    /// The answer's text.
    pub text: String,
    /// Its tool calls. An id may be empty.
    pub calls: Vec<ToolCall>,
    /// What the next call has to hand back.
    pub echo: Option<Value>,
    /// Absent if the answer did not reach its end.
    pub stop: Option<Stop>,
    /// A failure that the API reports in some other way than as an error.
    pub trouble: Option<Trouble>,
    /// The model that answered.
    pub model: Option<String>,
    /// Only a count that is final.
    pub usage: Option<Usage>,
    /// Billionths of a dollar on top of what tokens cost.
    pub fees: u64,
    /// Dollars, where the reply names its own cost.
    pub billed: Option<f64>,
}

/// Writes an output cap into a body.
type SetCap = Box<dyn Fn(&mut Value, u32)>;

/// A request that lacks only its cap, and how to read its reply.
pub struct Call {
    /// Marks what is echoed as this API's.
    pub api: &'static str,
    /// Below the base URL.
    pub path: String,
    /// Besides the key's.
    pub headers: Vec<Header>,
    /// An object.
    pub body: Value,
    /// The cap that the question asks for.
    pub cap: Option<u64>,
    /// Writes a cap into the body.
    pub set_cap: SetCap,
    /// The reasoning setting in the body, or null.
    pub reasoning: Value,
    /// What it can cost beyond its bytes.
    pub extra: Extra,
    /// Makes a reader for each attempt.
    pub reader: fn() -> Box<dyn Reader>,
    /// The cost that the reply names is what the account is charged.
    pub states_bill: bool,
}

impl Call {
    /// Settles its body, and works out its bound.
    pub fn draft(mut self, model: &Model) -> (Ready, Drafted) {
        let (start, conversation) = start_of(&mut self.body);
        let drafted = Drafted {
            bound: self.extra.bound(start.len() + end_of(&self.body).len()),
            cap: self.cap.map(|cap| cap.try_into().unwrap_or(u32::MAX)),
            reasoning: match &self.reasoning {
                Value::Null => None,
                Value::String(level) => Some(level.clone()),
                other => Some(other.to_string()),
            },
        };
        let ready = Ready {
            call: self,
            start,
            conversation,
            model: model.name.clone(),
            size: drafted.bound.input,
            reading: None,
        };
        (ready, drafted)
    }
}

/// Takes the conversation out of a body, and writes it once for all attempts.
///
/// It goes first, so that a request starts as the one before it did even when its cap has changed.
/// That lets the journal keep only what is new in each.
fn start_of(body: &mut Value) -> (String, Option<Vec<Value>>) {
    for key in ["contents", "input", "messages"] {
        if let Some(conversation) = remove(body, key) {
            let start = format!("{{\"{key}\":{conversation},");
            return match conversation {
                Value::Array(messages) => (start, Some(messages)),
                _ => (start, None),
            };
        }
    }
    ("{".into(), None)
}

/// The other fields, of which a model or its configuration is always one.
fn end_of(body: &Value) -> String {
    body.to_string().split_off(1)
}

/// A [`Call`] whose body is settled, as the host drives it.
pub struct Ready {
    call: Call,
    start: String,
    /// What `start` holds, until the outline is made.
    conversation: Option<Vec<Value>>,
    model: String,
    size: u64,
    reading: Option<Reading>,
}

impl provider::Call for Ready {
    fn write(&mut self, cap: u32) -> Request {
        (self.call.set_cap)(&mut self.call.body, cap);
        let end = end_of(&self.call.body);
        Request {
            path: self.call.path.clone(),
            headers: self.call.headers.clone(),
            body: [&self.start[..], &end].concat(),
        }
    }

    fn outline(&mut self) -> Option<Outline> {
        outline::of(self.conversation.take()?, &self.call.body, &self.call.extra)
    }

    fn open(&mut self, status: u16, headers: &[Header]) {
        let header = |wanted: &str| headers.iter().find(|(name, _)| name == wanted);
        let head = Head {
            status,
            names_wait: header("retry-after").is_some(),
            date: header("date").and_then(|(_, date)| httpdate::parse_http_date(date).ok()),
        };
        self.reading = Some(Reading::new(head, (self.call.reader)()));
    }

    fn read(&mut self, text: &str) -> Progress {
        let reading = self.reading.as_mut();
        reading.map_or(Progress::Ended, |reading| reading.read(text))
    }

    fn finish(&mut self) -> Outcome {
        let unopened = || {
            (
                ParsedReply::default(),
                Some(trouble(Class::Broken, "no reply began")),
            )
        };
        let (mut parsed, trouble) = self.reading.take().map_or_else(unopened, Reading::finish);
        let billed = parsed
            .billed
            .filter(|usd| self.call.states_bill && *usd >= 0.0);
        Outcome {
            model: parsed.model.take().filter(|name| !name.is_empty()),
            usage: parsed.usage,
            fees: parsed.fees,
            billed: billed.map(|usd| (usd * 1e9).round() as u64),
            reply: trouble.map_or_else(|| Ok(self.reply(parsed)), Err),
        }
    }
}

impl Ready {
    fn reply(&self, mut parsed: ParsedReply) -> Reply {
        for (index, call) in parsed.calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                // The request grows with each turn, so its size tells one turn from another.
                call.id = format!("{}{}_{index}", echo::MADE_UP_ID, self.size);
            }
        }
        let pack = |echo| echo::pack(self.call.api, &self.model, echo);
        Reply {
            turn: Turn {
                text: parsed.text,
                calls: parsed.calls,
                opaque: parsed.echo.map(pack),
            },
            stop: parsed.stop.unwrap_or(Stop::Complete),
            usage: parsed.usage,
        }
    }
}
