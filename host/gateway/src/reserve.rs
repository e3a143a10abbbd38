//! Sets a call's worst case aside in the ledger, under the highest cap that the budget covers.

use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ringfence_trace::OkOrTrace;

use crate::attempt::Draft;
use crate::cap::MODEST;
use crate::transport::POLL;
use crate::{Amount, Call, CallError, CallId, Gateway, Notice};

/// A request that the ledger holds a reservation for.
pub(crate) struct Reserved<'a> {
    pub(crate) id: CallId,
    pub(crate) worst_case: Amount,
    pub(crate) request: reqwest::Request,
    pub(crate) cap: u32,
    /// The budget covers no higher cap.
    pub(crate) is_lowered: bool,
    _in_flight: InFlight<'a>,
}

/// Shows this turn's other calls, and other processes, that a reservation will be settled.
struct InFlight<'a> {
    counter: &'a AtomicU32,
    lock: Option<File>,
}

impl<'a> InFlight<'a> {
    fn new(counter: &'a AtomicU32, file: Option<File>) -> Self {
        counter.fetch_add(1, SeqCst);
        let lock = file.filter(|file| file.lock_shared().ok_or_trace().is_some());
        Self { counter, lock }
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        // Closing is not enough: a process that another thread is starting has a copy of the descriptor.
        self.lock.as_ref().map(|file| file.unlock().ok_or_trace());
        self.counter.fetch_sub(1, SeqCst);
    }
}

fn is_locked(file: File) -> bool {
    file.try_lock().map(|()| file.unlock()).is_err()
}

impl Draft<'_> {
    /// Calls under way give most of their reservations back. So while there are any, the budget
    /// does not count as spent, and no cap is lowered to less than a modest one.
    pub(crate) fn reserve<'g>(&mut self, gateway: &'g Gateway) -> Result<Reserved<'g>, CallError> {
        let (name, health) = (self.model.name(), &self.model.own.health);
        let mut wait = None;
        loop {
            gateway.cancel.check()?;
            let is_shared = gateway.ledger.is_limited_by_others();
            let mut is_alone = true;
            let mut look = || {
                is_alone = gateway.state.in_flight.load(SeqCst) == 0
                    && !(is_shared && health.in_flight_file().is_some_and(is_locked));
                is_alone
            };
            if let Some(reserved) = self.try_to_reserve(gateway, &mut look)? {
                return Ok(reserved);
            }
            if is_alone && is_shared == gateway.ledger.is_limited_by_others() {
                return Err(CallError::BudgetSpent { name: name.into() });
            }
            if is_shared && !gateway.state.has_queued.swap(true, SeqCst) {
                gateway.ledger.note(&Notice::Queued);
            }
            let waits = (gateway.cancel.waits.as_ref())
                .filter(|_| is_shared && !gateway.patience().is_zero());
            wait = waits.map(|(waits, _)| wait.take().unwrap_or_else(|| waits.begin()));
            std::thread::sleep(POLL);
        }
    }

    /// None if the budget covers no cap that will do.
    fn try_to_reserve<'g>(
        &mut self,
        gateway: &'g Gateway,
        is_alone: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Reserved<'g>>, CallError> {
        let own = &self.model.own;
        let limit = own.cap.get(self.is_after_a_loss);
        let wanted = self.drafted.cap.map_or(limit, |cap| cap.clamp(1, limit));
        let mut planned = None;
        let id = gateway.ledger.reserve(&mut |left| {
            planned = None;
            let is_alone = is_alone();
            let fitting = own.pricing.fit(&self.drafted.bound, wanted, left);
            let (cap, worst_case) =
                fitting.filter(|(cap, _)| *cap >= wanted.min(MODEST) || is_alone)?;
            let written = self.instance.write(cap);
            match written.and_then(|it| Ok((own.transport.address(&it)?, it.body))) {
                Ok((request, body)) => {
                    let in_flight =
                        InFlight::new(&gateway.state.in_flight, own.health.in_flight_file());
                    planned = Some(Ok((request, cap, is_alone, worst_case, in_flight)));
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
        let reserved = |(id, (request, cap, is_alone, worst_case, _in_flight))| Reserved {
            id,
            worst_case,
            request,
            cap,
            is_lowered: is_alone && cap < wanted,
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
}
