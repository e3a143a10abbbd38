//! The rounds that led to the attempt that stands. They tell what sort of worker it was.

use std::collections::BTreeSet;
use std::ptr;

use ringfence_record::{Attempt, finding_line, located};

use super::{BriefSource, Piece, mark_of, shortened};
use crate::describe;
use crate::document::{Item, Mark, Section};

/// The most errors that are shown of one round, and the most characters of each.
const MAX_ERRORS: usize = 3;
const MAX_LETTERS: usize = 200;

impl BriefSource<'_> {
    /// Only for the parts that took several.
    pub(super) fn rounds(&self) -> Option<Section> {
        let mut items = Vec::new();
        for piece in self.pieces.iter().filter(|it| it.stage.rounds() > 1) {
            for (attempt, number) in piece.rounds() {
                let kept = if piece.keeps(attempt) {
                    ", which is kept"
                } else {
                    ""
                };
                let text = format!("round {number}{kept}: {}", result(attempt));
                let verdict = attempt.gated.as_ref().map(|it| piece.stage.verdict_on(it));
                let item = verdict
                    .map_or(Mark::Unsure, mark_of)
                    .item(self.about(piece.part, text));
                let errors = attempt
                    .gated
                    .iter()
                    .flat_map(|it| it.errors())
                    .take(MAX_ERRORS);
                items.push(errors.fold(item, |item, it| {
                    item.with(
                        "because",
                        shortened(&located(&it.path, it.line, &it.message), MAX_LETTERS),
                    )
                }));
            }
        }
        let mut section = Section::new("Rounds");
        section.list(items);
        section.unless_empty()
    }

    /// The tampering that was found in the rounds that are not kept, and that no other section would show.
    pub(super) fn earlier_tampering(&self, piece: &Piece) -> Vec<Item> {
        let mut seen = Vec::from_iter(
            piece
                .gated()
                .into_iter()
                .flat_map(|it| &it.report.findings)
                .map(finding_line),
        );
        let mut items = Vec::new();
        for (attempt, number) in piece.rounds() {
            let findings = attempt.gated.iter().flat_map(|gated| {
                let (report, guards) = (&gated.report, Vec::from_iter(gated.report.test_guards()));
                (report.findings.iter()).filter(move |it| guards.contains(&it.check()))
            });
            for line in findings.map(finding_line) {
                if !seen.contains(&line) {
                    let text = format!("in round {number}, which is not kept: {line}");
                    items.push(Mark::Warning.item(self.about(piece.part, text)));
                    seen.push(line);
                }
            }
        }
        items
    }
}

impl Piece<'_> {
    /// Its author's attempts, each with its number.
    fn rounds(&self) -> impl Iterator<Item = (&Attempt, u32)> {
        self.stage.attempts.iter().filter(|it| !it.carried).zip(1..)
    }

    fn keeps(&self, attempt: &Attempt) -> bool {
        self.attempt.is_some_and(|kept| ptr::eq(kept, attempt))
    }
}

fn result(attempt: &Attempt) -> String {
    let Some(gated) = &attempt.gated else {
        return "the gates have not judged it".into();
    };
    let verdict = describe::verdict_of(gated);
    let rules = BTreeSet::from_iter(gated.errors().map(|error| error.rule.as_str()));
    match Vec::from_iter(rules).as_slice() {
        [] => verdict,
        rules => format!("{verdict}, for `{}`", rules.join("`, `")),
    }
}
