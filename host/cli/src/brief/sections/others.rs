//! What lies between a run and other orders, and what its person is asked.

use super::{BriefSource, mark_of};
use crate::brief::document::{Mark, Section};
use crate::runs::outcome::moved_onto;
use crate::runs::{count, describe};

impl BriefSource<'_> {
    pub(super) fn questions(&self) -> Option<Section> {
        let mut section = Section::new("Questions for you");
        section.list(self.summary.questions.iter().map(|question| {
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
        let needs = self.summary.handoffs.iter().map(|handoff| {
            let text = format!(
                "It needs `{}`, and starts on its `{}`.",
                handoff.order,
                handoff.commit.short()
            );
            Mark::Plain.item(text).with("review", &handoff.review)
        });
        let under = moved_onto(self.run).map(|orders| {
            Mark::Plain.item(format!(
                "It stands on the work of {orders}, which is part of its base."
            ))
        });
        let stale = self.summary.upstreams.stale.iter();
        let stale =
            stale.map(|stale| Mark::Warning.item(format!("Its proof is out of date: {stale}.")));
        let together = self.summary.integration.iter().map(|together| {
            let (others, verdict) = (
                count(together.runs.len() - 1, "other run"),
                describe::verdict(together.verdict),
            );
            mark_of(together.verdict).item(format!(
                "Together with {others}, on `{}`, {verdict}.",
                together.branch
            ))
        });
        let unread = self.summary.unread.iter().map(|(reader, unread)| {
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
