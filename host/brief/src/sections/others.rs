//! What lies between a run and other orders, and what its person is asked.

use super::{BriefSource, mark_of};
use crate::describe;
use crate::document::{Mark, Section};
use crate::figures::count;

impl BriefSource<'_> {
    pub(super) fn questions(&self) -> Option<Section> {
        let mut section = Section::new("Questions for you");
        section.list(self.view.questions.iter().map(|question| {
            Mark::Warning
                .item(&question.text)
                .with(
                    "about",
                    question
                        .commit
                        .map(|commit| format!("`{}`", commit.short()))
                        .unwrap_or_default(),
                )
                .with("consequences", &question.consequences)
                .with("recommendation", &question.recommendation)
        }));
        section.unless_empty()
    }

    pub(super) fn other_orders(&self) -> Option<Section> {
        let needs = self.view.handoffs.iter().map(|handoff| {
            let text = format!(
                "It needs `{}`, and starts on its `{}`.",
                handoff.order,
                handoff.commit.short()
            );
            Mark::Plain.item(text).with("review", &handoff.review)
        });
        let under = (!self.view.moved_onto.is_empty()).then(|| {
            let orders = self.view.moved_onto.join(", ");
            Mark::Plain.item(format!(
                "It stands on the work of {orders}, which is part of its base."
            ))
        });
        let stale = self.view.upstreams.stale.iter();
        let stale =
            stale.map(|stale| Mark::Warning.item(format!("Its proof is out of date: {stale}.")));
        let together = self.view.integration.iter().map(|together| {
            let (others, verdict) = (
                count(together.runs.len() - 1, "other run"),
                describe::verdict(together.verdict),
            );
            mark_of(together.verdict).item(format!(
                "Together with {others}, on `{}`, {verdict}.",
                together.branch
            ))
        });
        let unread = self.view.unread.iter().map(|(reader, unread)| {
            Mark::Warning.item(format!(
                "{} for the {reader}: `ringfence mail {}`",
                count(*unread, "open message"),
                self.run.id
            ))
        });
        let mut section = Section::new("Other orders");
        section.list(
            needs
                .chain(under)
                .chain(stale)
                .chain(together)
                .chain(unread),
        );
        section.unless_empty()
    }
}
