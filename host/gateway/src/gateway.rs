//! One role's way to its model: retries, the fallback, and when to give up.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

use ringfence_runtime::chat::{Conversation, Reply};
use ringfence_runtime::provider::{Question, Refusal};

use crate::attempt::{Draft, Ended};
use crate::exchange::Listener;
use crate::queue::Waiter;
use crate::transport::{Cancel, POLL};
use crate::{CallError, Endpoint, Ledger, Model, Notice};

/// Makes calls to one model under one ledger. Any number of threads may share it, or its clones.
///
/// Once the fallback has taken over it stays, so that a conversation does not go back and forth.
/// Make a new gateway for each round.
#[derive(Clone)]
pub struct Gateway {
    pub(crate) model: Model,
    pub(crate) ledger: Arc<dyn Ledger>,
    pub(crate) cancel: Cancel,
    sleep: Arc<dyn Fn(Duration) + Send + Sync>,
    pub(crate) state: Arc<State>,
}

#[derive(Default)]
pub(crate) struct State {
    on_fallback: AtomicBool,
    /// Streams in a row that broke after an outside agent had seen their start.
    broken_streams: AtomicU32,
    /// Attempts that hold a reservation.
    pub(crate) in_flight: AtomicU32,
}

/// A model's reply, and who gave it.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// What the agent is told.
    pub reply: Reply,
    /// The name in `[models]` of the model that was called, which may be the fallback.
    pub name: String,
    /// The model that the reply names.
    pub answered_by: Option<String>,
}

/// Why a question got no answer.
pub(crate) enum Unanswered {
    /// The provider would not send it.
    Refused(Refusal),
    /// Its stream broke after the listener had seen some, so only the listener can ask again.
    Cut(CallError),
    Failed(CallError),
}

impl From<CallError> for Unanswered {
    fn from(error: CallError) -> Self {
        Self::Failed(error)
    }
}

impl Gateway {
    /// A gateway whose calls end within 100 ms of `interrupted` being set.
    pub fn new(model: Model, ledger: Arc<dyn Ledger>, interrupted: Arc<AtomicBool>) -> Self {
        Self {
            model,
            ledger,
            cancel: Cancel::on(interrupted),
            sleep: Arc::new(std::thread::sleep),
            state: Arc::default(),
        }
    }

    /// Ends calls at this time too, with [`CallError::OutOfTime`].
    pub fn until(mut self, deadline: Instant) -> Self {
        self.cancel.deadline = Some(deadline);
        self
    }

    /// Waits between attempts by calling this, in short steps, instead of sleeping.
    pub fn sleeping_with(self, sleep: impl Fn(Duration) + Send + Sync + 'static) -> Self {
        let sleep = Arc::new(sleep);
        Self { sleep, ..self }
    }

    /// Asks the model for its next turn.
    pub fn ask(&self, conversation: &Conversation) -> Result<Answer, CallError> {
        let question = Question::Conversation(conversation.clone());
        self.call(&question, &mut ()).map_err(|why| match why {
            Unanswered::Cut(error) | Unanswered::Failed(error) => error,
            Unanswered::Refused(refusal) => CallError::Rejected {
                name: self.current().name().into(),
                message: crate::relay::reason(&refusal).into(),
            },
        })
    }

    /// Serves outside agents on this listener until the endpoint is closed or dropped.
    pub fn serve(&self, listener: TcpListener) -> io::Result<Endpoint> {
        Endpoint::start(self.clone(), listener)
    }

    pub(crate) fn current(&self) -> &Model {
        let fallback = self.model.fallback();
        fallback
            .filter(|_| self.state.on_fallback.load(SeqCst))
            .unwrap_or(&self.model)
    }

    pub(crate) fn call(
        &self,
        question: &Question,
        listener: &mut dyn Listener,
    ) -> Result<Answer, Unanswered> {
        let model = self.current();
        let outage = match self.insist(Draft::new(model, question)?, listener) {
            Err(Unanswered::Failed(outage @ CallError::Outage { .. })) => outage,
            result => return result,
        };
        let Some(fallback) = model.fallback() else {
            return Err(outage.into());
        };
        let draft = match Draft::new(fallback, question) {
            // An outside agent speaks one API, and the fallback may not.
            Err(Unanswered::Refused(_)) => return Err(outage.into()),
            draft => draft?,
        };
        if !self.state.on_fallback.swap(true, SeqCst) {
            self.state.broken_streams.store(0, SeqCst);
            self.ledger.note(&Notice::FallingBack {
                from: model.name().into(),
                to: fallback.name().into(),
            });
        }
        if listener.has_heard() {
            return Err(Unanswered::Cut(outage));
        }
        self.insist(draft, listener)
    }

    /// Tries one model for as long as that is worth it.
    fn insist(&self, mut draft: Draft, listener: &mut dyn Listener) -> Result<Answer, Unanswered> {
        let _span = tracing::debug_span!("call", model = draft.model.name()).entered();
        if let Some(answer) = draft.recall(self, listener)? {
            listener.close();
            return Ok(answer);
        }
        let mut waiter = Waiter::new(self, draft.model);
        loop {
            waiter.wait_for_turn()?;
            let (trouble, advice) =
                match draft.attempt(self, listener, &mut || waiter.answering())? {
                    Ended::Answered(answer) => {
                        waiter.answering();
                        self.state.broken_streams.store(0, SeqCst);
                        // Before the instance is cleared away, which nobody should wait for.
                        listener.close();
                        return Ok(answer);
                    }
                    Ended::Failed(trouble, advice) => (trouble, advice),
                };
            tracing::warn!("the attempt failed: {trouble}");
            if listener.has_heard() {
                waiter.failures = self.state.broken_streams.fetch_add(1, SeqCst);
            }
            match waiter.failed(&trouble, advice) {
                None => return Err(waiter.error(trouble).into()),
                Some(_) if listener.has_heard() => {
                    return Err(Unanswered::Cut(waiter.error(trouble)));
                }
                Some(wait) => waiter.pause(wait)?,
            }
            draft = Draft::new(draft.model, draft.question)?;
        }
    }

    pub(crate) fn pause(&self, mut left: Duration) -> Result<(), CallError> {
        while !left.is_zero() {
            self.cancel.check()?;
            (self.sleep)(left.min(POLL));
            left = left.saturating_sub(POLL);
        }
        Ok(())
    }
}
