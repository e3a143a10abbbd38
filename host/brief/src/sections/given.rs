//! The tests that a tester or a reviewer wrote, and the worker's disputes of them.

use ringfence_record::{GivenTests, role_name};

use super::{BriefSource, changes};
use crate::document::{Block, Item, Mark, Section};

impl BriefSource<'_> {
    /// Both sides of each.
    pub(super) fn disputes(&self) -> Option<Section> {
        let mut section = Section::new("Disputed tests");
        let pieces = self
            .pieces
            .iter()
            .filter_map(|piece| Some((piece.stage, piece.attempt?)));
        for (stage, attempt) in pieces {
            for (path, tests, reason) in stage.disputes(attempt) {
                let diff =
                    |sides| changes::of_file(self.repo, self.masker, sides, path).map(Block::Diff);
                section.heading(format!("The {} wrote `{path}`", role_name(tests.by)));
                section.quote(&tests.summary);
                section
                    .blocks
                    .extend(diff((tests.visible.parent, tests.visible.commit)));
                section.heading("The worker says that it is wrong");
                section.quote(if reason.trim().is_empty() {
                    "It gives no reason."
                } else {
                    reason
                });
                section
                    .blocks
                    .extend(diff((tests.visible.commit, attempt.tree)));
            }
        }
        section.unless_empty()
    }

    pub(super) fn given_tests(&self) -> Option<Section> {
        let mut section = Section::new("Tests by other authors");
        for piece in &self.pieces {
            section.list(
                piece
                    .stage
                    .given
                    .iter()
                    .map(|it| item(it, |text| self.about(piece.part, text))),
            );
            let unconfirmed = piece
                .stage
                .reviews()
                .into_iter()
                .flat_map(|it| &it.unconfirmed);
            section.list(unconfirmed.map(|path| {
                Mark::Plain.item(format!("a review came with `{path}`, which is not taken: it is no test that runs and fails"))
            }));
        }
        section.unless_empty()
    }
}

fn item(tests: &GivenTests, about: impl Fn(String) -> String) -> Item {
    let hidden = tests.held_out.map(|_| ", and more that are held out");
    let text = format!(
        "the {} wrote `{}`{}",
        role_name(tests.by),
        tests.paths.join("`, `"),
        hidden.unwrap_or_default()
    );
    let item = tests
        .failing
        .iter()
        .fold(Mark::Plain.item(about(text)), |item, it| {
            item.with("failed at first", it)
        });
    item.with("not taken, as no tests", tests.dropped.join(", "))
}
