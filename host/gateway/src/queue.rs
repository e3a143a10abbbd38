//! When one call may make its next attempt, given its own failures and everybody else's.
//!
//! While a model is failing, its callers wait together and one at a time tries it. Each of those
//! failures counts against all who wait, so they give up together too, though none without an
//! attempt of its own: the fault may lie in another's request.

use std::time::{Duration, SystemTime};

use crate::attempt::FailedAttempt;
use crate::gateway::Unanswered;
use crate::health::{Backoff, Failure, Probe};
use crate::outage::{Outage, Outlook};
use crate::retry::{self, Advice};
use crate::{CallError, Class, Gateway, Model, Trouble};

/// How often a call looks whether another's attempt has ended.
const PROBE_POLL: Duration = Duration::from_millis(10);

/// One call's place among the callers of its model.
pub(crate) struct Waiter<'a> {
    gateway: &'a Gateway,
    model: &'a Model,
    retries: u32,
    /// Failures that count against this call's retries.
    pub(crate) failures: u32,
    has_tried: bool,
    /// The shared count of failures at the last look.
    known: Option<u32>,
    waited_until: SystemTime,
    probe: Option<Probe>,
}

impl<'a> Waiter<'a> {
    pub(crate) fn new(gateway: &'a Gateway, model: &'a Model) -> Self {
        Self {
            gateway,
            model,
            retries: model.retries(),
            failures: 0,
            has_tried: false,
            known: None,
            waited_until: SystemTime::now(),
            probe: None,
        }
    }

    /// For one attempt, by a call that has waited until this time already.
    pub(crate) fn once_after(self, waited_until: SystemTime) -> Self {
        Self {
            retries: 0,
            waited_until,
            ..self
        }
    }

    /// Blocks until an attempt may be sent.
    pub(crate) fn wait_for_turn(&mut self) -> Result<(), Unanswered> {
        let health = &self.model.own.health;
        loop {
            self.gateway.cancel.check()?;
            let snapshot = health.snapshot();
            self.count(snapshot.own.as_ref())?;
            if let Some(own) = &snapshot.own
                && let Some(wait) = self.still_to_wait(own.not_before)
            {
                if !self.can_wait(wait) {
                    return Err(self.out_for(wait, own));
                }
                self.pause(wait)?;
            } else if let Some(wait) = snapshot
                .limited_until
                .and_then(|end| self.still_to_wait(end))
                && self.can_wait(wait)
            {
                self.pause(wait)?;
            } else if snapshot.own.is_none() {
                self.probe = None;
                return Ok(());
            } else if self.probe.is_some() {
                return Ok(());
            } else {
                // Whoever had it last may have recorded a failure, so the loop goes round once more.
                self.probe = health.probe();
                if self.probe.is_none() {
                    std::thread::sleep(PROBE_POLL);
                }
            }
        }
    }

    /// Lets the others go, if they were waiting on this attempt.
    pub(crate) fn answering(&mut self) {
        if let Some(_probe) = self.probe.take() {
            let health = &self.model.own.health;
            health.clear_if(|backoff| backoff.not_before <= self.waited_until);
            self.known = Some(0);
        }
    }

    /// Tells the others of a failed attempt. Returns the wait before the next, if there is to be one.
    pub(crate) fn failed(&mut self, failed: &FailedAttempt, outlook: Outlook) -> Option<Duration> {
        let (trouble, advice) = (&failed.trouble, failed.advice);
        let mut wait = retry::wait(trouble.class, advice, self.failures, self.retries);
        // Quick retries into a proxy's errors would spend a budget within seconds.
        let rest = retry::after_a_loss(self.failures);
        if failed.was_charged && failed.status >= Some(500) && rest <= self.gateway.patience() {
            wait = wait.map(|_| advice.wait.unwrap_or(rest));
        }
        let wait = wait.filter(|wait| self.can_wait(*wait) && outlook != Outlook::WhenItAnswers);
        (self.failures, self.has_tried) = (self.failures + 1, true);
        if matches!(self.error(trouble.clone()), CallError::Outage { .. }) {
            let (failures, not_before) = self.model.own.health.add(&Failure {
                trouble,
                outlook,
                known: self.known.unwrap_or(0),
                wait: wait.or(advice.wait).unwrap_or_default(),
                is_final: wait.is_none(),
            });
            self.known = Some(failures);
            self.waited_until = self.waited_until.max(not_before);
        }
        self.probe = None;
        wait
    }

    pub(crate) fn pause(&mut self, wait: Duration) -> Result<(), CallError> {
        self.probe = None;
        self.gateway.pause(self.model, wait)
    }

    /// Why this model gives no answer, if this is its last trouble.
    pub(crate) fn give_up(&self, trouble: Trouble, outlook: Outlook) -> Unanswered {
        match self.error(trouble) {
            CallError::Outage { trouble, .. } => Unanswered::Out(Box::new(Outage {
                model: self.model.clone(),
                trouble,
                outlook,
            })),
            error => error.into(),
        }
    }

    /// What the call ends with, if this is its last trouble.
    pub(crate) fn error(&self, trouble: Trouble) -> CallError {
        let (name, message) = (self.model.name().into(), trouble.message.clone());
        match trouble.class {
            Class::BadKey => CallError::BadKey { name, message },
            Class::TooLong => CallError::TooLong { name, message },
            Class::Rejected => CallError::Rejected { name, message },
            _ => CallError::Outage { name, trouble },
        }
    }

    /// Takes on the failures that others have had since the last look.
    fn count(&mut self, backoff: Option<&Backoff>) -> Result<(), Unanswered> {
        let shared = backoff.map_or(0, |backoff| backoff.failures);
        let known = self.known.replace(shared).unwrap_or(shared);
        let Some(backoff) = backoff.filter(|_| shared > known) else {
            return Ok(());
        };
        self.failures = self.failures.saturating_add(shared - known);
        let allowed = retry::allowed(backoff.trouble.class, Advice::default(), self.retries);
        if self.has_tried && self.failures > allowed {
            return Err(self.give_up(backoff.trouble.clone(), backoff.outlook));
        }
        Ok(())
    }

    /// The time until `end`, the first time that it is asked for.
    fn still_to_wait(&mut self, end: SystemTime) -> Option<Duration> {
        (end > self.waited_until).then(|| self.waited_until = end)?;
        end.duration_since(SystemTime::now()).ok()
    }

    fn can_wait(&self, wait: Duration) -> bool {
        let gateway = self.gateway;
        wait <= retry::LONGEST_WAIT
            && (wait <= gateway.patience() || gateway.cancel.has_time_for(wait))
    }

    fn out_for(&self, wait: Duration, backoff: &Backoff) -> Unanswered {
        let Trouble { class, message } = &backoff.trouble;
        let wait = humantime::format_duration(Duration::from_secs(wait.as_secs() + 1));
        let message = format!("{message}; it is not called for another {wait}");
        self.give_up(Trouble::new(*class, message), backoff.outlook)
    }
}
