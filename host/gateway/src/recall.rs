//! Answers a request that was paid for before its turn was cut short, without sending it again.

use std::cell::LazyCell;

use ringfence_runtime::chat::Stop;
use ringfence_trace::OkOrTrace;

use crate::attempt::Draft;
use crate::exchange::Listener;
use crate::{Answer, CallError, Gateway, Notice};

impl Draft<'_> {
    /// The answer that the ledger holds for this very request, if the provider can read it again.
    pub(crate) fn recall(
        &self,
        gateway: &Gateway,
        listener: &mut dyn Listener,
    ) -> Result<Option<Answer>, CallError> {
        let (name, scrubber) = (self.model.name(), &self.model.own.scrubber);
        // This draft must stay as it is for its attempt, and mostly there is nothing to compare with.
        let mut copy = LazyCell::new(|| Draft::new(gateway, self.model, self.question).ok());
        let mut write = |cap| {
            let request = LazyCell::force_mut(&mut copy)
                .as_mut()?
                .instance
                .write(cap)
                .ok_or_trace()?;
            Some(scrubber.scrub_whole(request.body))
        };
        let recalled = gateway.ledger.recall(name, &mut write);
        let recalled = recalled.map_err(CallError::unrecorded)?;
        let copy = LazyCell::get_mut(&mut copy).and_then(Option::as_mut);
        let Some((body, Draft { instance, .. })) = recalled.zip(copy) else {
            return Ok(None);
        };
        // Headers are not kept, and a reply is either one JSON value or a stream of events.
        let content_type = match body.trim_start().starts_with(['{', '[']) {
            true => "application/json",
            false => "text/event-stream",
        };
        let outcome = instance
            .open(200, &[("content-type".into(), content_type.into())])
            .and_then(|()| instance.read(&body))
            .and_then(|_| instance.finish())
            .map_err(|fault| self.model.blame(fault))?;
        // One that a short budget cut off is of no use under a raised one.
        let Some(reply) = outcome.reply.ok().filter(|it| it.stop != Stop::Length) else {
            return Ok(None);
        };
        listener.open(200, content_type);
        listener.hold(&body);
        let notice = Notice::Recalled { name: name.into() };
        gateway.ledger.note(&notice);
        Ok(Some(Answer {
            reply,
            name: name.into(),
            answered_by: outcome.model,
        }))
    }
}
