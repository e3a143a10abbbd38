//! The gateway's ledger, kept in the journal.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use ringfence_gateway::{self as gateway, CallId, Gateway, LedgerError, Left, Notice, Settlement};
use ringfence_journal::{Digest, Journal, RunId, Ticket};
use ringfence_record::{Call, Event, Exchange, Role};
use ringfence_repo::ObjectId;
use ringfence_trace::OkOrTrace;

use super::budget::Limits;
use super::{Listener, Recorder};
use crate::Result;
use crate::inputs::put_json;

/// Books one turn's calls.
pub(super) struct Ledger {
    recorder: Arc<Recorder>,
    limits: Limits,
    role: Role,
    commit: ObjectId,
    requests: Series,
    questions: Series,
    /// The replies that the turn had got before it was cut short. Each is given out once.
    lost: Mutex<Vec<(Call, Digest)>>,
}

/// Texts of which each mostly repeats the one before. It holds the last.
#[derive(Default)]
struct Series(Mutex<Option<(Digest, String)>>);

impl Series {
    fn keep(&self, journal: &Journal, text: &str) -> Result<Digest> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((digest, _)) = last.as_ref().filter(|(_, last)| last == text) {
            return Ok(digest.clone());
        }
        let earlier = last
            .as_ref()
            .map(|(digest, text)| (digest, text.as_bytes()));
        let digest = journal.put_after(earlier, text.as_bytes())?;
        *last = Some((digest.clone(), text.into()));
        Ok(digest)
    }
}

impl Ledger {
    pub(super) fn new(recorder: Arc<Recorder>, role: Role, commit: ObjectId) -> Result<Self> {
        let lost = recorder.view(|run| run.turn().map(|turn| turn.replies.clone()));
        Ok(Self {
            lost: lost.unwrap_or_default().into(),
            limits: Limits::of(&recorder)?,
            recorder,
            role,
            commit,
            requests: Series::default(),
            questions: Series::default(),
        })
    }

    fn keep_exchange(&self, handed: &gateway::Handed) -> Result<Exchange> {
        let journal = &self.recorder.journal;
        Ok(Exchange {
            question: self.questions.keep(journal, &handed.question)?,
            transcript: put_json(journal, &handed.transcript)?,
            fuel: handed.fuel,
        })
    }
}

/// The ledger under which a role's calls count for a run. It holds the order's lock.
pub fn open_ledger(
    journal: Arc<Journal>,
    run: RunId,
    role: Role,
    listener: Arc<dyn Listener>,
) -> Result<impl gateway::Ledger> {
    let recorder = Recorder::hold(journal, run, listener)?;
    let base = recorder.view(|run| run.start.base);
    Ledger::new(recorder.into(), role, base)
}

/// Tells a resumed turn's gateway what the last answered call counted for, since the next extends it.
pub(super) fn remember_last_call(recorder: &Recorder, gateway: &Gateway) -> Result<()> {
    let (mut names, mut last) = (BTreeMap::new(), None);
    for entry in recorder.journal.chain(&recorder.id)?.entries::<Event>()? {
        match entry.event {
            Event::Calling(call) => _ = names.insert(call.ticket, call.name),
            Event::Called {
                ticket,
                charged,
                usage: Some(_),
                trouble: None,
                exchange: Some(exchange),
                ..
            } => {
                last = names
                    .remove(&ticket)
                    .map(|name| (name, exchange.question, charged));
            }
            _ => {}
        }
    }
    if let Some((name, question, charged)) = last
        && let Some(question) =
            serde_json::from_slice(&recorder.journal.get(&question)?).ok_or_trace()
    {
        gateway.remember(&name, &question, charged.input_tokens);
    }
    Ok(())
}

impl gateway::Ledger for Ledger {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<gateway::Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let mut planned = None;
        let ticket = self.limits.reserve(&self.recorder, |left| {
            planned = plan(left);
            planned.as_ref().map(|call| call.reserved)
        })?;
        let Some((Ticket(ticket), call)) = ticket.zip(planned) else {
            return Ok(None);
        };
        self.recorder.record(Event::Calling(Box::new(Call {
            ticket,
            role: self.role,
            commit: self.commit,
            name: call.name,
            provider: call.provider,
            model: call.model,
            reasoning: call.reasoning,
            cap: call.cap,
            reserved: call.reserved,
            request: self.requests.keep(&self.recorder.journal, &call.request)?,
        })))?;
        Ok(Some(ticket))
    }

    fn is_limited_by_others(&self) -> bool {
        self.limits.shared_is_tighter(&self.recorder).ok_or_trace() == Some(true)
    }

    fn expect(&self, question: &str) {
        // If the journal is failing, the settlement says so.
        self.questions
            .keep(&self.recorder.journal, question)
            .ok_or_trace();
    }

    fn settle(&self, ticket: CallId, settlement: &Settlement) -> Result<(), LedgerError> {
        let handed = settlement.handed.as_ref();
        let event = Event::Called {
            ticket,
            charged: settlement.charged,
            usage: settlement.usage.map(Into::into),
            answered_by: settlement.answered_by.clone(),
            status: settlement.status,
            trouble: settlement.trouble.clone(),
            reply: self.recorder.journal.put(settlement.reply.as_bytes())?,
            exchange: handed.map(|it| self.keep_exchange(it)).transpose()?,
        };
        let cost = settlement.charged;
        Ok(self.recorder.record_with(event, |journal, run, event| {
            journal.settle(run, Ticket(ticket), cost, event)
        })?)
    }

    fn recall(
        &self,
        name: &str,
        write: &mut dyn FnMut(u32) -> Option<String>,
    ) -> Result<Option<String>, LedgerError> {
        let mut lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        let mut by_cap = BTreeMap::new();
        let same = lost.iter().position(|(call, _)| {
            let digest = || write(call.cap).map(|request| Digest::of(request.as_bytes()));
            call.name == name
                && by_cap.entry(call.cap).or_insert_with(digest).as_ref() == Some(&call.request)
        });
        let Some((_, reply)) = same.map(|at| lost.remove(at)) else {
            return Ok(None);
        };
        Ok(Some(String::from_utf8(self.recorder.journal.get(&reply)?)?))
    }

    fn note(&self, notice: &Notice) {
        // If the journal is failing, the next reservation says so.
        self.recorder
            .record(Event::Noted {
                notice: notice.clone(),
            })
            .ok_or_trace();
    }
}
