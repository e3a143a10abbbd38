//! Waits for a model whose retries have run out, so that a turn keeps its conversation.

use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use ringfence_record::OutageWait;
use ringfence_runtime::provider::Question;
use serde::{Deserialize, Serialize};

use crate::attempt::{Draft, FailedAttempt};
use crate::exchange::Listener;
use crate::gateway::Unanswered;
use crate::queue::Waiter;
use crate::{Answer, CallError, Class, Gateway, Model, Notice, Trouble};

const FIRST_REST: Duration = Duration::from_secs(2);
const LONGEST_REST: Duration = Duration::from_mins(1);

/// How long one request may hold up all other orders, while the server otherwise answers.
const A_WHILE: Duration = Duration::from_mins(10);

/// Stands in for a wait that is past what a clock can hold.
const A_YEAR: Duration = Duration::from_hours(365 * 24);

/// When a model that is out is worth another attempt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) enum Outlook {
    /// Any time, since a failure costs nothing.
    #[default]
    Soon,
    /// The same for a while, since the fault may lie in this very request.
    ForAWhile,
    /// At the time that its server names.
    At(SystemTime),
    /// Once its server answers a free request again, since a failure costs money.
    WhenItAnswers,
    /// Waiting does not help.
    Never,
}

impl Outlook {
    /// `is_down` is asked only where the failure leaves that open, and it matters.
    pub(crate) fn after(failed: &FailedAttempt, is_down: impl FnOnce() -> bool) -> Self {
        let (class, advice) = (failed.trouble.class, failed.advice);
        let is_costly = failed.was_charged || matches!(class, Class::Stalled | Class::Broken);
        if is_costly && is_servers_fault(class) && is_down() {
            return Self::WhenItAnswers;
        }
        match (class, advice.wait) {
            _ if is_costly => Self::Never,
            (Class::RateLimit | Class::Overload | Class::Quota, Some(wait)) => {
                Self::At(SystemTime::now() + wait.min(A_YEAR))
            }
            _ if advice.forbids_retry() => Self::Never,
            (Class::Overload, _) if failed.status == Some(500) => Self::ForAWhile,
            (Class::RateLimit | Class::Overload | Class::Unreachable, _) => Self::Soon,
            _ => Self::Never,
        }
    }

    /// The time until the next look, after a `rest` at least.
    fn wait(self, rest: Duration) -> Option<Duration> {
        match self {
            Self::Soon | Self::ForAWhile | Self::WhenItAnswers => Some(rest),
            Self::At(time) => Some(
                time.duration_since(SystemTime::now())
                    .unwrap_or(rest)
                    .max(rest),
            ),
            Self::Never => None,
        }
    }
}

/// Whether a server that is going down, or coming back, fails in this way.
fn is_servers_fault(class: Class) -> bool {
    matches!(class, Class::Overload | Class::Stalled | Class::Broken)
}

/// A model whose retries have run out.
#[derive(Clone)]
pub(crate) struct Outage {
    pub(crate) model: Model,
    pub(crate) trouble: Trouble,
    pub(crate) outlook: Outlook,
}

impl Outage {
    pub(crate) fn error(&self) -> CallError {
        CallError::Outage {
            name: self.model.name().into(),
            trouble: self.trouble.clone(),
        }
    }

    fn is_worth_retries(&self) -> bool {
        self.outlook == Outlook::Never
            && is_servers_fault(self.trouble.class)
            && self.model.retries() > 0
    }

    fn notice(&self, patience: Duration) -> Notice {
        let (until, is_stated) = match self.outlook {
            Outlook::At(time) if time > SystemTime::now() + LONGEST_REST => (time, true),
            _ => (SystemTime::now() + patience.min(A_YEAR), false),
        };
        let advice = match self.trouble.class {
            Class::Unreachable => "; check its `base-url`, and that the server runs",
            _ => "",
        };
        Notice::Outage(OutageWait {
            name: self.model.name().into(),
            reason: format!("{}{advice}", self.trouble),
            until,
            is_stated,
        })
    }
}

impl Gateway {
    /// Tries these models now and then, until one answers or the time for waiting is over.
    pub(crate) fn wait_out(
        &self,
        mut outages: Vec<Outage>,
        question: &Question,
        listener: &mut dyn Listener,
    ) -> Result<Answer, Unanswered> {
        let gave_up = &self.model.own.gave_up;
        let (mut patience, mut rest) = (self.patience(), FIRST_REST);
        let mut last = outages.last().expect("a model is out").error();
        let mut waited = Duration::ZERO;
        loop {
            for outage in &mut outages {
                let answers = || outage.model.own.transport.answers();
                if outage.outlook == Outlook::ForAWhile && waited >= A_WHILE && answers() {
                    outage.outlook = Outlook::Never;
                }
            }
            let waits = Vec::from_iter(outages.iter().map(|it| it.outlook.wait(rest)));
            let soonest = waits
                .iter()
                .zip(&outages)
                .filter_map(|(wait, it)| Some(((*wait)?, it)));
            let Some((wait, outage)) = soonest.min_by_key(|(wait, _)| *wait) else {
                return Err(last.into());
            };
            if wait > patience || gave_up.load(SeqCst) {
                // The orders that come next would wait as long again, each in its turn.
                gave_up.fetch_or(!waited.is_zero(), SeqCst);
                if let CallError::Outage { trouble, .. } = &mut last
                    && !self.patience().max(waited).is_zero()
                {
                    trouble.message += "; the model's `max-wait` allows no longer wait";
                }
                return Err(last.into());
            }
            if waited.is_zero() || wait > LONGEST_REST {
                self.ledger.note(&outage.notice(patience));
            }
            waited += wait;
            let due = SystemTime::now() + wait;
            self.pause(&outage.model, wait)?;
            (patience, rest) = (
                self.patience().min(patience - wait),
                LONGEST_REST.min(rest * 2),
            );
            // An agent that has hung up asks again by itself, or has ended.
            if listener.has_left() {
                return Err(Unanswered::Cut(last));
            }
            for (outage, own_wait) in outages.iter_mut().zip(waits) {
                let is_down = || !outage.model.own.transport.answers();
                if own_wait != Some(wait) || outage.outlook == Outlook::WhenItAnswers && is_down() {
                    continue;
                }
                let model = outage.model.clone();
                let waiter = Waiter::new(self, &model).once_after(due);
                let draft = || Draft::new(self, &model, question);
                let mut result = self.try_as(waiter, draft()?, listener);
                // A server that has only just come back may falter, which is what retries are for.
                if matches!(&result, Err(Unanswered::Out(again)) if again.is_worth_retries())
                    && !listener.has_heard()
                {
                    result = self.try_model(draft()?, listener);
                }
                match result {
                    // A second reply cannot follow the start of this one.
                    Err(Unanswered::Out(again)) if listener.has_heard() => {
                        return Err(Unanswered::Cut(again.error()));
                    }
                    Err(Unanswered::Out(again)) => (last, *outage) = (again.error(), *again),
                    result => {
                        self.stay_with(&model);
                        return result;
                    }
                }
            }
        }
    }
}
