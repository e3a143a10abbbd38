//! Where each deciding value came from.

use ringfence_record::{CommandRecord, Gated, Purpose, Verdict};

use super::{BriefSource, Piece, word};
use crate::describe;
use crate::document::{Item, Mark, Section};
use crate::figures::duration;

impl BriefSource<'_> {
    pub(super) fn provenance(&self) -> Option<Section> {
        let mut section = Section::new("Where each verdict came from").folded();
        let file = self
            .run
            .start
            .config_file
            .as_ref()
            .and_then(|path| path.file_name());
        let rules = match file {
            Some(name) => format!("`{}`, named by `--config`", name.display()),
            None => format!(
                "`ringfence.toml` of the base `{}`",
                self.run.run_base.commit.short()
            ),
        };
        for (piece, gated) in self.judged() {
            let commit = piece
                .commit()
                .map(|commit| format!("`{commit}`"))
                .unwrap_or_default();
            let deciding = gated
                .commands
                .iter()
                .filter(|command| command.purpose == Purpose::Candidate);
            let commands =
                deciding.map(|command| self.origin(piece, gated, command, &rules, &commit));
            section.group(
                self.about(piece.part, format!("commit {commit}")),
                commands.chain([components(gated)]),
            );
        }
        section.unless_empty()
    }

    fn origin(
        &self,
        piece: &Piece,
        gated: &Gated,
        command: &CommandRecord,
        rules: &str,
        commit: &str,
    ) -> Item {
        let defined = self
            .config
            .as_ref()
            .and_then(|config| config.commands.get(&command.name));
        let place = if command.unconfined {
            "outside the jail"
        } else {
            "in the jail"
        };
        let reports: String = command
            .reports
            .iter()
            .map(|it| format!(", wrote `{}` (`{}`)", it.path, describe::short(&it.content)))
            .collect();
        let item = Mark::Plain
            .item(format!("`{}` {}", command.name, command.end))
            .with(
                "definition",
                defined.map_or(rules.into(), |it| {
                    format!("`{}` in {rules}", self.masker.text(it.run.trim()))
                }),
            )
            .linked(
                "producer",
                format!("ran {place} for {}{reports}", duration(command.duration)),
                Some(self.log_id(&command.output)),
            )
            .with(
                "commit",
                format!("{commit}, tree `{}`", command.tree.short()),
            );
        self.with_other_runs(item, piece, gated, command)
    }

    /// Adds each other run of the same command, on the base and in the gates.
    fn with_other_runs(
        &self,
        item: Item,
        piece: &Piece,
        gated: &Gated,
        command: &CommandRecord,
    ) -> Item {
        let base = piece.attempt.map(|attempt| attempt.base);
        let on_base = self
            .baselines()
            .filter(|(on, _)| Some(*on) == base)
            .last()
            .into_iter()
            .flat_map(|(_, commands)| commands);
        let base_tree = on_base.clone().next().map(|it| it.tree);
        let mut others: Vec<_> = on_base
            .chain(&gated.commands)
            .filter(|it| it.name == command.name && it.purpose != Purpose::Candidate)
            .collect();
        // Such tests run again with a canary, and that failure must not read as theirs.
        let has_passed = |it: &CommandRecord| {
            matches!(it.purpose, Purpose::HeldOut | Purpose::GivenTests)
                && gated.report.verdict == Verdict::Pass
        };
        let mut seen = Vec::new();
        others.retain(|it| {
            let is_repeat = has_passed(it) && seen.contains(&it.purpose);
            seen.push(it.purpose);
            !is_repeat
        });
        let item = if others.iter().any(|it| is_probe(it)) {
            item
        } else {
            item.with("meant to fail", "none ran")
        };
        others.into_iter().fold(item, |item, it| {
            let label = if is_probe(it) {
                "meant to fail"
            } else {
                "also"
            };
            let phrase = it.purpose.phrase();
            let text = match it.purpose {
                _ if has_passed(it) => format!("{phrase}, which passed"),
                Purpose::Retry if Some(it.tree) == base_tree => {
                    format!("on the base {phrase}, it {}", it.end)
                }
                _ => format!("{phrase}, it {}", it.end),
            };
            item.linked(label, text, Some(self.log_id(&it.output)))
        })
    }
}

fn components(gated: &Gated) -> Item {
    let mut item = Mark::Plain.item("the checks and runners");
    for check in &gated.report.checks {
        if let Some(digest) = &check.digest {
            let (verdict, digest) = (word(check.verdict), digest.get(..19).unwrap_or(digest));
            item = item.with(&check.id, format!("{verdict}, by component `{digest}`"));
        }
    }
    item
}

/// Whether it ran to show that the command can fail.
fn is_probe(command: &CommandRecord) -> bool {
    matches!(
        command.purpose,
        Purpose::RedFirst | Purpose::Canary | Purpose::SourceProbe | Purpose::CounterProbe
    )
}
