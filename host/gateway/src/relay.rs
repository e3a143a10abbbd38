//! What an outside agent is told, and when it is told to stop.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use ringfence_runtime::provider::{Question, Refusal, Request};

use crate::exchange::Listener;
use crate::gateway::Unanswered;
use crate::stream::Agent;
use crate::{CallError, Gateway, Notice};

/// Refusals cost an agent nothing, so without a limit it could fill the log with them.
const NOTED_REFUSALS: u32 = 100;
const NOTED_LENGTH: usize = 500;

pub(crate) struct Relay {
    pub(crate) gateway: Gateway,
    stopped: OnceLock<CallError>,
    last_cut: Mutex<Option<CallError>>,
    refusals: AtomicU32,
    /// That of the turn, whose calls arrive on other threads.
    span: tracing::Span,
}

impl Relay {
    pub(crate) fn new(gateway: Gateway) -> Self {
        Self {
            gateway,
            stopped: OnceLock::new(),
            last_cut: Mutex::default(),
            refusals: AtomicU32::default(),
            span: tracing::Span::current(),
        }
    }

    pub(crate) fn stopped(&self) -> Option<CallError> {
        self.stopped.get().cloned()
    }

    pub(crate) fn last_cut(&self) -> Option<CallError> {
        self.last_cut.lock().expect("no holder panics").clone()
    }

    fn set_last_cut(&self, error: Option<CallError>) {
        *self.last_cut.lock().expect("no holder panics") = error;
    }

    /// Blocks until the agent has its whole answer.
    pub(crate) fn answer(&self, path: &str, request: Result<Request, Refusal>, agent: &mut Agent) {
        let _turn = self.span.enter();
        let result = match (self.stopped(), request) {
            (Some(error), _) => Err(error.into()),
            (_, Err(refusal)) => Err(Unanswered::Refused(refusal)),
            (_, Ok(request)) => self.gateway.call(&Question::Relayed(request), agent),
        };
        match result {
            Ok(_) => {
                self.set_last_cut(None);
                self.gateway.current().start_spare();
            }
            Err(Unanswered::Cut(error)) => {
                self.set_last_cut(Some(error));
                agent.release();
                agent.cut();
            }
            Err(Unanswered::Refused(refusal)) => {
                self.note(&refusal);
                self.refuse(path, &refusal, agent);
            }
            // Agents recover from these by the server's own wording.
            Err(Unanswered::Failed(CallError::TooLong { .. } | CallError::Rejected { .. }))
                if agent.has_reply() =>
            {
                agent.release();
            }
            Err(Unanswered::Failed(error)) => self.stop(path, error, agent),
            Err(Unanswered::Out(outage)) => self.stop(path, outage.error(), agent),
        }
    }

    fn stop(&self, path: &str, error: CallError, agent: &mut Agent) {
        let refusal = Refusal::Closed(error.to_string());
        // A call that is given up because the endpoint closes says nothing about the round.
        if !self.gateway.cancel.closed.load(SeqCst) {
            self.stopped.get_or_init(|| error);
        }
        if agent.has_heard() {
            agent.cut();
        } else {
            self.refuse(path, &refusal, agent);
        }
    }

    fn refuse(&self, path: &str, refusal: &Refusal, agent: &mut Agent) {
        let model = self.gateway.current();
        match model.instance().and_then(|mut it| it.refuse(path, refusal)) {
            Ok(response) => {
                agent.forget();
                agent.open(response.status, "application/json");
                agent.hold(&response.body);
                agent.release();
            }
            Err(fault) => drop(self.stopped.set(model.blame(fault))),
        }
    }

    fn note(&self, refusal: &Refusal) {
        if self.refusals.fetch_add(1, SeqCst) < NOTED_REFUSALS {
            let reason = reason(refusal).chars().take(NOTED_LENGTH).collect();
            self.gateway.ledger.note(&Notice::Refused { reason });
        }
    }
}

pub(crate) fn reason(refusal: &Refusal) -> &str {
    let (Refusal::Path(reason) | Refusal::Request(reason) | Refusal::Closed(reason)) = refusal;
    reason
}
