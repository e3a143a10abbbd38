//! What a person has decided. It stands beside the verdicts, and changes none.

use ringfence_record::Event;

use super::{BriefSource, word};
use crate::describe;
use crate::document::{Mark, Section};

impl BriefSource<'_> {
    pub(super) fn rulings(&self) -> Option<Section> {
        let earlier = self
            .run
            .start
            .rulings
            .iter()
            .map(|ruling| format!("ruled in an earlier run: {ruling}"));
        let decided = self.events().filter_map(|event| match event {
            Event::Regated {
                may_change, gated, ..
            } if !may_change.is_empty() => Some(format!(
                "a person let the tests in `{}` change; on those terms the verdict is {}",
                may_change.join("`, `"),
                word(gated.report.verdict),
            )),
            Event::Reworked { .. }
            | Event::Overturned { .. }
            | Event::Raised { .. }
            | Event::Resumed {
                allow_dependencies: true,
                ..
            }
            | Event::Resumed { kind: Some(_), .. }
            | Event::Accepted { .. }
            | Event::Rejected { .. }
            | Event::Reverted { .. } => Some(describe::event(event)),
            _ => None,
        });
        let risks = self
            .run
            .history
            .risks
            .iter()
            .map(|risk| format!("the risk that they took: {risk}"));
        let mut section = Section::new("A person's decisions");
        section.list(
            earlier
                .chain(decided)
                .chain(risks)
                .map(|text| Mark::Person.item(text)),
        );
        section.unless_empty()
    }
}
