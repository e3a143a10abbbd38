//! What the gates found, and which of their defences did not apply.

use ringfence_record::{Event, Finding, Gated, Part, Purpose, Severity, finding_line};

use super::{BriefSource, Piece, word};
use crate::document::{Item, Mark, Section};

/// The gate's own notes that say that it was weaker than usual.
const WEAKENED: [&str; 2] = ["gate/defence-skipped", "gate/unconfined"];

impl BriefSource<'_> {
    pub(super) fn gates(&self) -> Option<Section> {
        let mut section = Section::new("Gates");
        let verdicts = self.judged().map(|(piece, gated)| {
            let commit = piece
                .commit()
                .map(|commit| commit.short())
                .unwrap_or_default();
            let verdict = piece.stage.verdict_on(gated);
            let until = (verdict != gated.report.verdict)
                .then_some(" until a person allows its changes to tests");
            let tests = gated.report.tests.map(|tests| format!(": {tests}"));
            super::mark_of(verdict).item(self.about(
                piece.part,
                format!(
                    "the verdict on `{commit}` is {}{}{}",
                    word(verdict),
                    until.unwrap_or_default(),
                    tests.unwrap_or_default()
                ),
            ))
        });
        section.list(verdicts);
        let found = self.findings();
        for (mark, heading) in [
            (Mark::Fail, "Failed"),
            (Mark::Unsure, "Inconclusive"),
            (Mark::Warning, "Warnings"),
            (Mark::Plain, "Notes"),
        ] {
            section.group(
                heading,
                found.iter().filter(|item| item.mark == mark).cloned(),
            );
        }
        section.group(
            "Defences that did not apply",
            self.skipped_defences()
                .into_iter()
                .chain(self.unused_defences()),
        );
        section.unless_empty()
    }

    /// Of each kept attempt, and of an `accept` that the gates refused.
    pub(super) fn findings(&self) -> Vec<Item> {
        let mut items = Vec::new();
        for (piece, gated) in self.judged() {
            items.extend(found(gated).map(|(mark, text)| mark.item(self.about(piece.part, text))));
        }
        if let Some(gated) = self.last_regate() {
            let obstacles = found(gated).filter(|(mark, _)| *mark <= Mark::Unsure);
            items.extend(obstacles.map(|(mark, text)| mark.item(format!("At `accept`: {text}"))));
        }
        items
    }

    /// Unless the work has changed since.
    pub(super) fn last_regate(&self) -> Option<&Gated> {
        let mut since = self
            .events()
            .rev()
            .take_while(|event| !matches!(event, Event::Gated(_)));
        since.find_map(|event| match event {
            Event::Regated { gated, .. } => Some(&**gated),
            _ => None,
        })
    }

    /// Those that the gate would have used, and could not.
    pub(super) fn skipped_defences(&self) -> Vec<Item> {
        let mut texts = Vec::new();
        for (_, gated) in self.judged().filter(|(piece, _)| piece.part != Part::Plan) {
            let weakened = gated
                .report
                .findings
                .iter()
                .filter(|finding| WEAKENED.contains(&finding.rule.as_str()));
            let untested = (gated.runners.is_empty()).then_some(
                "no command reports tests, so only exit codes and checks judged the change",
            );
            let is_guarded = gated.report.test_guards().next().is_some();
            let unguarded = (!is_guarded)
                .then_some("no check for tampering ran, so a weakened test would not show");
            for text in weakened
                .map(|finding| finding.message.as_str())
                .chain(untested)
                .chain(unguarded)
            {
                texts.extend((!texts.contains(&text)).then_some(text));
            }
        }
        texts
            .into_iter()
            .map(|text| Mark::Warning.item(text))
            .collect()
    }

    /// Those that the order did not ask for, or that the gate never came to.
    fn unused_defences(&self) -> Vec<Item> {
        let is_code = |(piece, _): &(&Piece, &Gated)| piece.part != Part::Plan;
        let Some((_, gated)) = self.judged().filter(is_code).last() else {
            return Vec::new();
        };
        let order = &self.run.start.order;
        let optional = [
            (
                "held-out tests",
                order.held_out.is_some() || !gated.scope.options.given_held_out.is_empty(),
                Purpose::HeldOut,
            ),
            (
                "counter-probes",
                !order.counter_probes.is_empty(),
                Purpose::CounterProbe,
            ),
            (
                "activation proofs",
                !order.activations.is_empty(),
                Purpose::SwitchOn,
            ),
        ];
        let unnamed: Vec<_> = optional
            .iter()
            .filter(|(_, is_named, _)| !is_named)
            .map(|(name, ..)| *name)
            .collect();
        let has_run = |purpose| {
            gated
                .commands
                .iter()
                .any(|command| command.purpose == purpose)
        };
        let unrun = optional
            .iter()
            .filter(|(_, is_named, purpose)| *is_named && !has_run(*purpose));
        let mut texts: Vec<_> = unrun
            .map(|(name, ..)| format!("the order's {name} did not run on this commit"))
            .collect();
        texts.extend(
            self.is_patch()
                .then(|| "a patch needs no test that fails on the base".into()),
        );
        texts.extend((!order.may_change.is_empty()).then(|| {
            format!(
                "the order lets the tests in `{}` change",
                order.may_change.join("`, `")
            )
        }));
        texts.extend(
            (!unnamed.is_empty()).then(|| format!("the order names no {}", unnamed.join(", no "))),
        );
        texts
            .into_iter()
            .map(|text| Mark::Plain.item(text))
            .collect()
    }
}

fn found(gated: &Gated) -> impl Iterator<Item = (Mark, String)> {
    // These have a place of their own in the brief.
    let is_elsewhere = |finding: &&Finding| {
        let rule = finding.rule.as_str();
        WEAKENED.contains(&rule)
            || matches!(
                rule,
                "gate/red-to-green" | "proof/unpinned" | "proof/unreached"
            )
    };
    let findings = gated
        .findings_by_turns()
        .filter(move |finding| !is_elsewhere(finding))
        .map(|finding| {
            let mark = match finding.severity {
                Severity::Error => Mark::Fail,
                Severity::Warning => Mark::Warning,
                Severity::Note => Mark::Plain,
            };
            (mark, finding_line(finding))
        });
    findings.chain(gated.doubts().map(|text| (Mark::Unsure, text)))
}
