//! Calls `provider` components.

use serde::{Deserialize, Serialize};

use crate::bindings::exports::ringfence::plugin::{provider_api as api, provider_outline};
use crate::chat::Message;
use crate::sandbox::Sandbox;
use crate::{Fault, Plugin, default_fuel};

pub use api::{
    Bound, Class, Drafted, Header, Manifest, Model, Outcome, Progress, Question, Reasoning,
    Refusal, Request, Response, Terms, Trouble,
};
pub use provider_outline::{Outline, Part};

/// Asks a fresh instance what it is, and whether it can serve this model.
pub fn describe(plugin: &Plugin, settings: &str, model: &Model) -> Result<Manifest, Fault> {
    Instance::start(plugin)?.call(settings.len(), |provider, store| {
        provider.call_describe(store, &settings.into(), model)
    })
}

/// A call to an instance after its draft.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// For the outline.
    Outline,
    /// With this cap.
    Write(u32),
    /// With this status and these headers.
    Open(u16, Vec<Header>),
    /// With this many bytes of the reply.
    Read(usize),
    /// The last.
    Finish,
}

/// One provider, for one attempt at a call.
pub struct Instance {
    sandbox: Sandbox<(api::Guest, Option<provider_outline::Guest>)>,
    /// Bytes that it has been handed. Any call may go over all of them again.
    handed: usize,
    steps: Vec<Step>,
}

impl Instance {
    /// Makes an instance that has drafted nothing.
    pub fn start(plugin: &Plugin) -> Result<Self, Fault> {
        let has_outline = plugin.export("ringfence:plugin/provider-outline").is_some();
        let sandbox = Sandbox::start(plugin, |linked, store, instance| {
            let provider = api::GuestIndices::new(linked)?.load(&mut *store, instance)?;
            let outline = || provider_outline::GuestIndices::new(linked)?.load(store, instance);
            Ok((provider, has_outline.then(outline).transpose()?))
        })?;
        Ok(Self {
            sandbox,
            handed: 0,
            steps: Vec::new(),
        })
    }

    /// Has it turn a question into a request, which it keeps.
    pub fn draft(
        &mut self,
        settings: &str,
        model: &Model,
        terms: &Terms,
        question: &Question,
    ) -> Result<Result<Drafted, Refusal>, Fault> {
        self.call(question.size(), |provider, store| {
            provider.call_draft(store, &settings.into(), model, terms, question)
        })
    }

    /// The drafted request's parts, if the provider tells them.
    pub fn outline(&mut self) -> Result<Option<Outline>, Fault> {
        self.steps.push(Step::Outline);
        (self.sandbox).call(
            default_fuel(self.handed),
            |(_, outline), store| match outline {
                Some(outline) => outline.call_get_outline(store).map(Ok),
                None => Ok(Ok(None)),
            },
        )
    }

    /// The drafted request under this output cap.
    pub fn write(&mut self, cap: u32) -> Result<Request, Fault> {
        self.steps.push(Step::Write(cap));
        self.call(0, |provider, store| provider.call_write(store, cap))
    }

    /// Begins a reply.
    pub fn open(&mut self, status: u16, headers: &[Header]) -> Result<(), Fault> {
        self.steps.push(Step::Open(status, headers.into()));
        self.call(0, |provider, store| {
            provider.call_open(store, status, headers)
        })
    }

    /// Hands over more of the reply.
    pub fn read(&mut self, text: &str) -> Result<Progress, Fault> {
        self.steps.push(Step::Read(text.len()));
        self.call(text.len(), |provider, store| {
            provider.call_read(store, text)
        })
    }

    /// What the reply came to.
    pub fn finish(&mut self) -> Result<Outcome, Fault> {
        self.steps.push(Step::Finish);
        self.call(0, |provider, store| provider.call_finish(store))
    }

    /// A refusal, as the API at this path would word it.
    pub fn refuse(&mut self, path: &str, refusal: &Refusal) -> Result<Response, Fault> {
        self.call(path.len(), |provider, store| {
            provider.call_refuse(store, path, refusal).map(Ok)
        })
    }

    /// The calls since the draft, from which they can be made again.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The fuel that all calls so far have used.
    pub fn fuel_used(&self) -> u64 {
        self.sandbox.fuel_used()
    }

    fn call<T>(
        &mut self,
        bytes: usize,
        call: impl FnOnce(&api::Guest, &mut Store) -> wasmtime::Result<Result<T, crate::Failure>>,
    ) -> Result<T, Fault> {
        self.handed += bytes;
        (self.sandbox).call(default_fuel(self.handed), |(provider, _), store| {
            call(provider, store)
        })
    }
}

type Store = wasmtime::Store<crate::sandbox::State>;

impl Question {
    /// The bytes of text in it.
    pub fn size(&self) -> usize {
        let conversation = match self {
            Self::Relayed(request) => return request.body.len(),
            Self::Conversation(conversation) => conversation,
        };
        let messages = conversation.messages.iter().map(|message| match message {
            Message::User(text) => text.len(),
            Message::Tool(result) => result.output.len(),
            Message::Assistant(turn) => {
                let arguments = turn.calls.iter().map(|call| &call.arguments);
                let texts = arguments.chain([&turn.text]).chain(&turn.opaque);
                texts.map(String::len).sum()
            }
        });
        let tools = conversation.tools.iter();
        let tools = tools.map(|tool| tool.description.len() + tool.parameters.len());
        conversation.system.len() + messages.chain(tools).sum::<usize>()
    }
}
