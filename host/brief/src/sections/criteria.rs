//! Each criterion with its proof, or plainly without.

use ringfence_config::OrderKind;
use ringfence_gate::TestGlob;
use ringfence_record::{Gated, Part, Verdict};

use super::{BriefSource, Piece};
use crate::document::{Item, Mark, Section};

/// The most tests that are named for one glob.
const MAX_TESTS: usize = 10;

impl BriefSource<'_> {
    pub(super) fn criteria(&self) -> Section {
        let mut section = Section::new("Criteria and their proof");
        for piece in &self.pieces {
            if self.pieces.len() > 1 {
                section.heading(self.about(piece.part, &piece.stage.goal.title));
            }
            let criteria = self.criteria_of(piece);
            if piece.part == Part::Plan {
                section.text("Work has not got past the plan, which is in the ticket.");
            } else if criteria.is_empty() {
                section.text("The order ties no criterion to a test, so read the ticket and the diff to see whether this is what it asks for.");
            }
            section.list(criteria);
            section.list(self.other_proof(piece));
        }
        section
    }

    /// A criterion is proved only by a commit that passed all its gates: a refused commit's green tests may be forged.
    pub(super) fn criteria_of(&self, piece: &Piece) -> Vec<Item> {
        let doubt = self.why_unproved(piece);
        let item = |(text, globs): (String, &[String])| {
            let unmet = piece.gated().into_iter().flat_map(|gated| &gated.unmet);
            let faults: Vec<_> = unmet.filter(|it| globs.contains(&it.glob)).collect();
            match (doubt, piece.gated()) {
                _ if globs.is_empty() => {
                    Mark::Unsure.item(text).with("no proof", "it names no test")
                }
                _ if !faults.is_empty() => {
                    faults.iter().fold(Mark::Fail.item(text), |item, fault| {
                        item.with("failed", &fault.message)
                    })
                }
                (None, Some(gated)) => globs.iter().fold(Mark::Pass.item(text), |item, glob| {
                    proved(item, gated, glob)
                }),
                _ => Mark::Unsure
                    .item(text)
                    .with("no proof", doubt.unwrap_or_default())
                    .with("needs", format!("`{}`", globs.join("`, `"))),
            }
        };
        self.demands(piece).into_iter().map(item).collect()
    }

    /// The tests that went from red to green, and that no criterion names.
    pub(super) fn other_proof(&self, piece: &Piece) -> Vec<Item> {
        let globs: Vec<_> = self
            .demands(piece)
            .into_iter()
            .flat_map(|(_, globs)| globs)
            .map(|glob| TestGlob::new(glob))
            .collect();
        let all = piece
            .gated()
            .filter(|_| self.why_unproved(piece).is_none())
            .into_iter()
            .flat_map(|gated| &gated.red_to_green);
        let others = all.filter(|test| !globs.iter().any(|glob| glob.matches(&test.id)));
        others
            .map(|test| {
                Mark::Pass
                    .item(format!("`{}` now passes", test.id))
                    .with("on the base", format!("it {}", test.how_it_fails()))
            })
            .collect()
    }

    /// What the order itself names is due with the last milestone.
    fn demands<'a>(&'a self, piece: &'a Piece) -> Vec<(String, &'a [String])> {
        let goal = &piece.stage.goal;
        let planned = goal
            .criteria
            .iter()
            .map(|criterion| (criterion.text.clone(), criterion.proves.as_slice()));
        let is_last = piece.part == Part::Milestone(self.run.milestones.len());
        let ordered = self
            .run
            .start
            .order
            .proves
            .iter()
            .filter(|glob| is_last && goal.proves().all(|known| known != *glob));
        planned
            .chain(ordered.map(|glob| (format!("`{glob}` passes"), std::slice::from_ref(glob))))
            .collect()
    }

    fn why_unproved(&self, piece: &Piece) -> Option<&'static str> {
        let Some(gated) = piece.gated() else {
            return Some(if piece.attempt.is_some() {
                "the gates have not judged the work"
            } else {
                "it has not been built"
            });
        };
        match gated.report.verdict {
            Verdict::Fail => Some("the gates refused the commit"),
            Verdict::Inconclusive => Some("the gates were inconclusive"),
            Verdict::Pass => (piece.stage.verdict_on(gated) != Verdict::Pass)
                .then_some("it passes only with changes to existing tests that nobody has allowed"),
        }
    }

    pub(super) fn is_patch(&self) -> bool {
        self.run.kind() == OrderKind::Patch
    }
}

fn proved(item: Item, gated: &Gated, glob: &str) -> Item {
    let tests = TestGlob::new(glob);
    let turned: Vec<_> = gated
        .red_to_green
        .iter()
        .filter(|test| tests.matches(&test.id))
        .collect();
    if turned.is_empty() {
        return item.with(
            "proof",
            format!("`{glob}` passes, but was not seen to fail on the base"),
        );
    }
    let named = turned.iter().take(MAX_TESTS).fold(item, |item, test| {
        item.with(
            "proof",
            format!(
                "`{}` passes; on the base it {}",
                test.id,
                test.how_it_fails()
            ),
        )
    });
    match turned.len().saturating_sub(MAX_TESTS) {
        0 => named,
        more => named.with("proof", format!("and {more} more")),
    }
}
