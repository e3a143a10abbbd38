//! Providers speak one model API: they write requests and read replies, and the host sends them.
//!
//! ```
//! use ringfence_sdk::chat::{Message, Reply, Stop, Turn};
//! use ringfence_sdk::provider::{self, testing, *};
//! use ringfence_sdk::{Failure, NoSettings};
//!
//! /// For an API that takes one prompt, and answers in plain text.
//! struct Plain;
//! provider::export!(Plain);
//!
//! impl Provider for Plain {
//!     type Settings = NoSettings;
//!
//!     fn describe(_: &NoSettings, _: &Model) -> Result<Manifest, Failure> {
//!         Ok(Manifest::bearer("https://example.com"))
//!     }
//!
//!     fn draft(
//!         _: &NoSettings,
//!         model: &Model,
//!         _: &Terms,
//!         question: Question,
//!     ) -> Result<(impl Call, Drafted), Refusal> {
//!         let Question::Conversation(conversation) = question else {
//!             return Err(Refusal::Request("it serves no outside agent".into()));
//!         };
//!         let [Message::User(prompt)] = &conversation.messages[..] else {
//!             return Err(Refusal::Request("it takes only one message".into()));
//!         };
//!         let body = serde_json::json!({"model": model.name, "prompt": prompt});
//!         let drafted = Drafted::with_input(body.to_string().len() as u64);
//!         Ok((PlainCall { body, heard: String::new() }, drafted))
//!     }
//!
//!     fn refuse(_: &str, refusal: Refusal) -> Response {
//!         Response { status: 400, body: serde_json::json!(refusal.reason()).to_string() }
//!     }
//! }
//!
//! struct PlainCall {
//!     body: serde_json::Value,
//!     heard: String,
//! }
//!
//! impl Call for PlainCall {
//!     fn write(&mut self, cap: u32) -> Request {
//!         self.body["limit"] = cap.into();
//!         Request { path: "/complete".into(), headers: Vec::new(), body: self.body.to_string() }
//!     }
//!
//!     fn open(&mut self, _status: u16, _: &[Header]) {
//!         self.heard.clear();
//!     }
//!
//!     fn read(&mut self, text: &str) -> Progress {
//!         self.heard += text;
//!         Progress::Answering
//!     }
//!
//!     fn finish(&mut self) -> Outcome {
//!         let turn = Turn { text: self.heard.clone(), calls: Vec::new(), opaque: None };
//!         Outcome::answered(Reply { turn, stop: Stop::Complete, usage: None }, None)
//!     }
//! }
//!
//! let (request, outcome) =
//!     testing::call::<Plain>(&NoSettings {}, testing::question("Hi"), 200, "Hello").unwrap();
//! assert!(request.body.contains(r#""limit":1000"#));
//! assert_eq!(outcome.reply.unwrap().turn.text, "Hello");
//! ```

mod helpers;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

use std::cell::RefCell;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::bindings::provider::exports::ringfence::plugin::{
    provider_api as api, provider_outline,
};
use crate::{Failure, parse_settings};

pub use api::{
    Bound, Class, Drafted, Header, Manifest, Model, Outcome, Progress, Question, Reasoning,
    Refusal, Request, Response, Terms, Trouble,
};
pub use provider_outline::{Outline, Part};

/// A provider. The [module](self) has an example.
pub trait Provider {
    /// The shape of a model's `settings` table.
    type Settings: DeserializeOwned;

    /// Says what the provider is, or why it cannot serve this model.
    fn describe(settings: &Self::Settings, model: &Model) -> Result<Manifest, Failure>;

    /// Turns a question into a call that is pinned to the model and has a bound on its cost.
    fn draft(
        settings: &Self::Settings,
        model: &Model,
        terms: &Terms,
        question: Question,
    ) -> Result<(impl Call, Drafted), Refusal>;

    /// Words a refusal as the API at this path would.
    fn refuse(path: &str, refusal: Refusal) -> Response;
}

/// One call, which the host may attempt several times. The [module](self) has an example.
pub trait Call: 'static {
    /// The request, with its output capped at this many tokens.
    fn write(&mut self, cap: u32) -> Request;

    /// Begins to read a reply, and forgets any earlier one.
    fn open(&mut self, status: u16, headers: &[Header]);

    /// Reads on. The text is whole lines, and at the very end whatever is left.
    fn read(&mut self, text: &str) -> Progress;

    /// Says what the reply came to, now that no more of it will be read.
    fn finish(&mut self) -> Outcome;

    /// The request's parts, so that a long conversation is bounded by the tokens that the API has
    /// reported for its start. The host asks once.
    fn outline(&mut self) -> Option<Outline> {
        None
    }
}

/// Makes a [`Provider`] this component's export, as in the [module's example](self).
#[doc(hidden)]
#[macro_export]
macro_rules! __export_provider {
    ($provider:ty) => {
        $crate::export_world!(
            provider,
            export_provider,
            $crate::provider::Guest<$provider>
        );
    };
}
#[doc(inline)]
pub use __export_provider as export;

#[doc(hidden)]
pub struct Guest<P>(PhantomData<P>);

thread_local! {
    static CALL: RefCell<Option<Box<dyn Call>>> = const { RefCell::new(None) };
}

fn with_call<T>(step: impl FnOnce(&mut dyn Call) -> T) -> Result<T, Failure> {
    CALL.with_borrow_mut(|call| call.as_mut().map(|call| step(call.as_mut())))
        .ok_or_else(|| Failure::Input("no call has been drafted".into()))
}

impl<P: Provider> api::Guest for Guest<P> {
    fn describe(settings: String, model: Model) -> Result<Manifest, Failure> {
        P::describe(&parse_settings(&settings)?, &model)
    }

    fn draft(
        settings: String,
        model: Model,
        terms: Terms,
        question: Question,
    ) -> Result<Result<Drafted, Refusal>, Failure> {
        let settings = parse_settings(&settings)?;
        let result = P::draft(&settings, &model, &terms, question);
        Ok(result.map(|(call, drafted)| {
            CALL.set(Some(Box::new(call)));
            drafted
        }))
    }

    fn write(cap: u32) -> Result<Request, Failure> {
        with_call(|call| call.write(cap))
    }

    fn open(status: u16, headers: Vec<Header>) -> Result<(), Failure> {
        with_call(|call| call.open(status, &headers))
    }

    fn read(text: String) -> Result<Progress, Failure> {
        with_call(|call| call.read(&text))
    }

    fn finish() -> Result<Outcome, Failure> {
        with_call(|call| call.finish())
    }

    fn refuse(path: String, refusal: Refusal) -> Response {
        P::refuse(&path, refusal)
    }
}

impl<P> provider_outline::Guest for Guest<P> {
    fn get_outline() -> Option<Outline> {
        with_call(|call| call.outline()).ok()?
    }
}
