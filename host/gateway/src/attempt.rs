//! One attempt at a call: reserve the worst case, send, and settle on what the server reports.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use ringfence_runtime::provider::{Drafted, Instance, Question, Step, Terms};
use serde_json::json;

use crate::exchange::{Exchange, Listener, Received, Tried};
use crate::gateway::Unanswered;
use crate::retry::Advice;
use crate::{
    Amount, Answer, Call, CallError, CallId, Class, Gateway, Handed, Model, Settlement, Transcript,
    Trouble,
};

/// Of an endless reply, this many bytes are worth keeping.
const ENDLESS_SAMPLE: usize = 64 << 10;

/// A question in one model's form. It serves one attempt, so that each can be replayed alone.
pub(crate) struct Draft<'a> {
    pub(crate) model: &'a Model,
    pub(crate) question: &'a Question,
    terms: Terms,
    pub(crate) instance: Instance,
    drafted: Drafted,
}

/// How an attempt that is settled came out.
pub(crate) enum Ended {
    Answered(Answer),
    Failed(Trouble, Advice),
}

/// A request that the ledger holds a reservation for.
struct Reserved<'a> {
    id: CallId,
    worst_case: Amount,
    request: reqwest::Request,
    _in_flight: InFlight<'a>,
}

/// Counts one for as long as it lives.
struct InFlight<'a>(&'a AtomicU32);

impl<'a> InFlight<'a> {
    fn count(counter: &'a AtomicU32) -> Self {
        counter.fetch_add(1, SeqCst);
        Self(counter)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl<'a> Draft<'a> {
    pub(crate) fn new(model: &'a Model, question: &'a Question) -> Result<Self, Unanswered> {
        let own = &model.own;
        let price = own.pricing.price_at(question.size() as u64);
        let terms = Terms {
            base_path: own.transport.base_path().into(),
            input_price: price.input,
            output_price: price.output,
        };
        let blame = |fault| model.blame(fault);
        let mut instance = model.instance().map_err(blame)?;
        let drafted = instance.draft(&own.settings, &own.shown, &terms, question);
        Ok(Self {
            model,
            question,
            terms,
            instance,
            drafted: drafted.map_err(blame)?.map_err(Unanswered::Refused)?,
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
        Ok(match result? {
            Ok(reply) => Ended::Answered(Answer {
                reply,
                name: self.model.name().into(),
                answered_by: settlement.answered_by,
            }),
            Err(trouble) => Ended::Failed(trouble, advice),
        })
    }

    fn reserve<'g>(&mut self, gateway: &'g Gateway) -> Result<Reserved<'g>, CallError> {
        let in_flight = || gateway.state.in_flight.load(SeqCst);
        loop {
            gateway.cancel.check()?;
            let before = in_flight();
            if let Some(reserved) = self.try_to_reserve(gateway)? {
                return Ok(reserved);
            }
            // Calls under way give most of their reservations back, so the budget may not be spent.
            let others = before.max(in_flight());
            if others == 0 {
                let name = self.model.name().into();
                return Err(CallError::BudgetSpent { name });
            }
            while in_flight() >= others && gateway.cancel.check().is_ok() {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    /// Writes the request under the highest cap that the budget covers. None if it covers no cap.
    fn try_to_reserve<'g>(
        &mut self,
        gateway: &'g Gateway,
    ) -> Result<Option<Reserved<'g>>, CallError> {
        let own = &self.model.own;
        let limit = own.config.max_output_tokens.get();
        let wanted = self.drafted.cap.map_or(limit, |cap| cap.clamp(1, limit));
        let mut planned = None;
        let id = gateway.ledger.reserve(&mut |left| {
            planned = None;
            let (cap, worst_case) = own.pricing.fit(&self.drafted.bound, wanted, left)?;
            let written = self.instance.write(cap);
            match written.and_then(|it| Ok((own.transport.address(&it)?, it.body))) {
                Ok((request, body)) => {
                    let in_flight = InFlight::count(&gateway.state.in_flight);
                    planned = Some(Ok((request, worst_case, in_flight)));
                    Some(self.record(cap, worst_case, body))
                }
                Err(fault) => {
                    planned = Some(Err(fault));
                    None
                }
            }
        });
        let id = id.map_err(CallError::unrecorded)?;
        let planned = planned.transpose().map_err(|f| self.model.blame(f))?;
        let reserved = |(id, (request, worst_case, _in_flight))| Reserved {
            id,
            worst_case,
            request,
            _in_flight,
        };
        Ok(id.zip(planned).map(reserved))
    }

    fn record(&self, cap: u32, reserved: Amount, body: String) -> Call {
        Call {
            name: self.model.name().into(),
            provider: self.model.provider().name().into(),
            digest: self.model.provider().digest().into(),
            model: self.model.id().into(),
            reasoning: self.drafted.reasoning.clone(),
            cap,
            reserved,
            request: self.model.own.scrubber.scrub_whole(body),
        }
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
        let turned_away =
            class == Some(Class::Unreachable) || matches!(received.status, Some(300..500));
        let charged = match &received.usage {
            _ if turned_away => Amount::default(),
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
