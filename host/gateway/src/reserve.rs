//! Sets a call's worst case aside in the ledger, under the highest cap that the budget covers.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use crate::attempt::Draft;
use crate::{Amount, Call, CallError, CallId, Gateway};

/// The attempts of all gateways that hold a reservation.
static IN_FLIGHT: AtomicU32 = AtomicU32::new(0);

/// A request that the ledger holds a reservation for.
pub(crate) struct Reserved<'a> {
    pub(crate) id: CallId,
    pub(crate) worst_case: Amount,
    pub(crate) request: reqwest::Request,
    pub(crate) cap: u32,
    /// The budget covers no higher cap.
    pub(crate) is_lowered: bool,
    _in_flight: [InFlight<'a>; 2],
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

impl Draft<'_> {
    /// Calls under way give most of their reservations back. So while there are any, the budget
    /// does not count as spent and no cap is lowered.
    pub(crate) fn reserve<'g>(&mut self, gateway: &'g Gateway) -> Result<Reserved<'g>, CallError> {
        loop {
            gateway.cancel.check()?;
            let in_flight = match gateway.ledger.is_limited_by_others() {
                true => &IN_FLIGHT,
                false => &gateway.state.in_flight,
            };
            let mut others = in_flight.load(SeqCst);
            let mut may_lower = || {
                others = others.max(in_flight.load(SeqCst));
                others == 0
            };
            if let Some(reserved) = self.try_to_reserve(gateway, &mut may_lower)? {
                return Ok(reserved);
            }
            if others == 0 {
                let name = self.model.name().into();
                return Err(CallError::BudgetSpent { name });
            }
            while in_flight.load(SeqCst) >= others && gateway.cancel.check().is_ok() {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    /// None if the budget covers no cap that will do.
    fn try_to_reserve<'g>(
        &mut self,
        gateway: &'g Gateway,
        may_lower: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Reserved<'g>>, CallError> {
        let own = &self.model.own;
        let limit = own.cap.get();
        let wanted = self.drafted.cap.map_or(limit, |cap| cap.clamp(1, limit));
        let mut planned = None;
        let id = gateway.ledger.reserve(&mut |left| {
            planned = None;
            let may_lower = may_lower();
            let fitting = own.pricing.fit(&self.drafted.bound, wanted, left);
            let (cap, worst_case) = fitting.filter(|(cap, _)| *cap == wanted || may_lower)?;
            let written = self.instance.write(cap);
            match written.and_then(|it| Ok((own.transport.address(&it)?, it.body))) {
                Ok((request, body)) => {
                    let in_flight = [&IN_FLIGHT, &gateway.state.in_flight].map(InFlight::count);
                    planned = Some(Ok((request, cap, worst_case, in_flight)));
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
        let reserved = |(id, (request, cap, worst_case, _in_flight))| Reserved {
            id,
            worst_case,
            request,
            cap,
            is_lowered: cap < wanted,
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
