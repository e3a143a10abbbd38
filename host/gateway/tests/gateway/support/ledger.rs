use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ringfence_gateway::{
    Amount, Call, CallId, Class, Ledger, LedgerError, Left, Notice, Settlement,
};

/// A ledger in memory.
pub(crate) struct Book(Mutex<Pages>);

pub(crate) struct Pages {
    pub(crate) budget: Left,
    pub(crate) calls: Vec<(Call, Option<Settlement>)>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) slept: Duration,
    /// How often a call did not fit.
    pub(crate) refusals: u32,
    /// After this many more writes every one fails, as if the process had died.
    pub(crate) writes_left: u32,
}

impl Book {
    pub(crate) fn new(nano_usd: u64, tokens: Option<u64>) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Pages {
            budget: Left { nano_usd, tokens },
            calls: Vec::new(),
            notices: Vec::new(),
            slept: Duration::ZERO,
            refusals: 0,
            writes_left: u32::MAX,
        })))
    }

    pub(crate) fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap()
    }

    /// Every call, each of which must be settled.
    #[track_caller]
    pub(crate) fn settled(&self) -> Vec<(Call, Settlement)> {
        let calls = self.pages().calls.clone().into_iter();
        calls.map(|(call, end)| (call, end.unwrap())).collect()
    }

    /// How each call failed, if it did.
    pub(crate) fn classes(&self) -> Vec<Option<Class>> {
        let ends = self.settled().into_iter();
        ends.map(|(_, end)| Some(end.trouble?.class)).collect()
    }
}

impl Pages {
    /// Money and tokens, open reservations included.
    pub(crate) fn spent(&self) -> (u64, u64) {
        let charge = |(call, end): &(Call, Option<Settlement>)| -> Amount {
            end.as_ref().map_or(call.reserved, |end| end.charged)
        };
        self.calls
            .iter()
            .map(charge)
            .fold((0, 0), |(money, tokens), charge| {
                (
                    money + charge.nano_usd,
                    tokens + charge.input_tokens + charge.output_tokens,
                )
            })
    }

    fn write(&mut self) -> Result<(), LedgerError> {
        self.writes_left = self.writes_left.checked_sub(1).ok_or("the disk is gone")?;
        Ok(())
    }
}

impl Ledger for Book {
    fn reserve(
        &self,
        plan: &mut dyn FnMut(Left) -> Option<Call>,
    ) -> Result<Option<CallId>, LedgerError> {
        let mut pages = self.pages();
        let (money, tokens) = pages.spent();
        let left = Left {
            nano_usd: pages.budget.nano_usd - money,
            tokens: pages.budget.tokens.map(|budget| budget - tokens),
        };
        let Some(call) = plan(left) else {
            pages.refusals += 1;
            return Ok(None);
        };
        pages.write()?;
        let reserved = call.reserved;
        assert!(reserved.nano_usd <= left.nano_usd);
        assert!(reserved.input_tokens + reserved.output_tokens <= left.tokens.unwrap_or(u64::MAX));
        pages.calls.push((call, None));
        Ok(Some(pages.calls.len() as u64 - 1))
    }

    fn settle(&self, call: CallId, settlement: &Settlement) -> Result<(), LedgerError> {
        let mut pages = self.pages();
        pages.write()?;
        let earlier = pages.calls[call as usize].1.replace(settlement.clone());
        assert!(earlier.is_none());
        Ok(())
    }

    fn note(&self, notice: &Notice) {
        self.pages().notices.push(notice.clone());
    }
}
