//! One attempt at a call: draft it, send it under a reservation, and settle on what the server reports.

use ringfence_runtime::chat::Stop;
use ringfence_runtime::provider::{Drafted, Instance, Question, Step, Terms};
use serde_json::json;

use crate::exchange::{Exchange, Listener, Received, Tried};
use crate::gateway::Unanswered;
use crate::history::Fingerprint;
use crate::retry::Advice;
use crate::{
    Amount, Answer, CallError, Class, Gateway, Handed, Model, Settlement, Transcript, Trouble,
};

/// Of an endless reply, this many bytes are worth keeping.
const ENDLESS_SAMPLE: usize = 64 << 10;

/// A question in one model's form. It serves one attempt, so that each can be replayed alone.
pub(crate) struct Draft<'a> {
    pub(crate) model: &'a Model,
    pub(crate) question: &'a Question,
    terms: Terms,
    pub(crate) instance: Instance,
    /// Its bound is as low as the turn's history makes it.
    pub(crate) drafted: Drafted,
    pub(crate) fingerprint: Option<Fingerprint>,
    /// The attempt before this one failed, and was charged.
    pub(crate) is_after_a_loss: bool,
}

/// How an attempt that is settled came out.
pub(crate) enum Ended {
    Answered(Answer),
    /// The server refused the default cap, which is lower now.
    CapRefused,
    Failed(FailedAttempt),
}

pub(crate) struct FailedAttempt {
    pub(crate) trouble: Trouble,
    pub(crate) advice: Advice,
    pub(crate) status: Option<u16>,
    pub(crate) was_charged: bool,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(
        gateway: &Gateway,
        model: &'a Model,
        question: &'a Question,
    ) -> Result<Self, Unanswered> {
        // The provider is told the price, which goes by the tokens that only its draft shows.
        let draft = Self::priced_for(0, gateway, model, question)?;
        let (pricing, tokens) = (&model.own.pricing, draft.drafted.bound.input);
        match pricing.price_at(tokens) == pricing.price {
            true => Ok(draft),
            false => Self::priced_for(tokens, gateway, model, question),
        }
    }

    fn priced_for(
        tokens: u64,
        gateway: &Gateway,
        model: &'a Model,
        question: &'a Question,
    ) -> Result<Self, Unanswered> {
        let own = &model.own;
        let price = own.pricing.price_at(tokens);
        let terms = Terms {
            base_path: own.transport.base_path().into(),
            input_price: price.input,
            output_price: price.output,
        };
        let blame = |fault| model.blame(fault);
        let mut instance = model.instance().map_err(blame)?;
        let drafted = instance.draft(&own.settings, &own.shown, &terms, question);
        let mut drafted = drafted.map_err(blame)?.map_err(Unanswered::Refused)?;
        let outline = instance.outline().map_err(blame)?;
        let id = format!("{} {}", model.name(), model.id());
        let fingerprint = outline.map(|outline| Fingerprint::new(&id, &outline));
        if let Some(fingerprint) = &fingerprint {
            drafted.bound.input = (gateway.state.history).bound(fingerprint, drafted.bound.input);
        }
        Ok(Self {
            model,
            question,
            terms,
            instance,
            drafted,
            fingerprint,
            is_after_a_loss: false,
        })
    }

    /// `on_answer` is told as soon as the reply turns out to be an answer.
    pub(crate) fn attempt(
        &mut self,
        gateway: &Gateway,
        listener: &mut dyn Listener,
        on_answer: &mut dyn FnMut(),
    ) -> Result<Ended, CallError> {
        let reserved = self.reserve(gateway)?;
        let mut exchange = Exchange::new(
            self.model,
            &mut self.instance,
            &gateway.cancel,
            listener,
            on_answer,
        );
        let sending = self.model.own.transport.send(reserved.request);
        // A long question takes a while to store, and until the server answers nobody waits for that.
        let question = as_kept(self.model, self.question);
        question.iter().for_each(|text| gateway.ledger.expect(text));
        let result = exchange.run(sending, reserved.worst_case);
        let received = exchange.received;
        let advice = received.advice;
        let settlement = self.settlement(question, received, reserved.worst_case, &result);
        let settled = gateway.ledger.settle(reserved.id, &settlement);
        settled.map_err(CallError::unrecorded)?;
        let name = self.model.name().into();
        let reply = match result? {
            Ok(reply) => reply,
            Err(trouble)
                if self.model.own.cap.lower_after(reserved.cap, &trouble)
                    && !listener.has_heard() =>
            {
                return Ok(Ended::CapRefused);
            }
            Err(trouble) => {
                return Ok(Ended::Failed(FailedAttempt {
                    trouble,
                    advice,
                    status: settlement.status,
                    was_charged: settlement.charged.nano_usd > 0,
                }));
            }
        };
        if let Some((request, _)) = self.fingerprint.as_ref().zip(settlement.usage) {
            (gateway.state.history).add(request, settlement.charged.input_tokens);
        }
        // With the money for a whole reply, the agent would have had one.
        if reply.stop == Stop::Length && reserved.is_lowered {
            return Err(CallError::BudgetSpent { name });
        }
        let answered_by = settlement.answered_by;
        Ok(Ended::Answered(Answer {
            reply,
            name,
            answered_by,
        }))
    }

    /// None unless the reply is kept as long as the provider read it, which a replay needs.
    fn handed(&self, question: String, reply: &str) -> Option<Handed> {
        let (own, steps) = (&self.model.own, self.instance.steps());
        let read = steps.iter().map(|step| match step {
            Step::Read(bytes) => *bytes,
            _ => 0,
        });
        (read.sum::<usize>() == reply.len()).then(|| Handed {
            question,
            transcript: Transcript {
                settings: own.settings.clone(),
                model: own.shown.clone(),
                terms: self.terms.clone(),
                steps: steps.into(),
            },
            fuel: self.instance.fuel_used(),
        })
    }

    fn settlement<T>(
        &self,
        question: Option<String>,
        received: Received,
        worst_case: Amount,
        result: &Tried<T>,
    ) -> Settlement {
        let trouble = match result {
            Ok(answer) => answer.as_ref().err().cloned(),
            Err(error) => Some(Trouble::new(Class::Abandoned, error)),
        };
        let class = trouble.as_ref().map(|trouble| trouble.class);
        let turned_away = class == Some(Class::Unreachable)
            || matches!(received.status, Some(300..500 | 503 | 529));
        let charged = match &received.usage {
            None if turned_away => Amount::default(),
            None => worst_case,
            Some(usage) => {
                let listed = self.model.own.pricing.charge(usage, received.fees);
                let nano_usd = received.billed.unwrap_or(listed.nano_usd);
                Amount { nano_usd, ..listed }
            }
        };
        let mut reply = received.body;
        if class == Some(Class::Endless) {
            reply.truncate(reply.floor_char_boundary(ENDLESS_SAMPLE));
        }
        if class.is_some() {
            reply = self.model.own.scrubber.scrub_error(&reply).into_owned();
        }
        Settlement {
            handed: question.and_then(|question| self.handed(question, &reply)),
            charged,
            usage: received.usage,
            answered_by: received.model,
            status: received.status,
            trouble,
            reply,
        }
    }
}

/// A question as JSON, unless it holds the key. An outside agent's headers can change with each
/// call, so they come last, and the text starts as that of the question before did.
fn as_kept(model: &Model, question: &Question) -> Option<String> {
    let text = match question {
        Question::Relayed(it) => {
            json!({ "Relayed": { "body": it.body, "headers": it.headers, "path": it.path } })
                .to_string()
        }
        _ => serde_json::to_string(question).expect("a question is plain data"),
    };
    let whole = text.len();
    Some(model.own.scrubber.scrub_whole(text)).filter(|text| text.len() == whole)
}
