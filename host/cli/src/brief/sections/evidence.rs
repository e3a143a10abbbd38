//! Where each deciding value came from, and the raw evidence: logs, screenshots and videos.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ringfence_gate::{Purpose, media_type};
use ringfence_journal::Digest;
use ringfence_repo::ObjectId;
use ringfence_run::record::{CommandRecord, Event, Gated, State};
use ringfence_runtime::Verdict;

use super::{Dossier, Piece, has_secret, word};
use crate::brief::document::{Block, Item, Log, Mark, Media, Section};
use crate::error::CliError;
use crate::runs::{describe, duration};

/// How much of the end of one log is embedded, and of all together.
const MAX_LOG_BYTES: usize = 32 << 10;
const MAX_LOGS_BYTES: usize = 1 << 20;
/// This much more of a log is searched, for a secret that begins before what is shown.
const LEAD_IN_BYTES: usize = 32 << 10;
/// The most bytes of screenshots and videos that are embedded.
const MAX_MEDIA_BYTES: usize = 48 << 20;

/// A [`Log`] that has not been read yet.
struct Output<'a> {
    title: String,
    digest: &'a Digest,
    telling: bool,
    private: bool,
    secret: bool,
}

impl<'a> Output<'a> {
    fn of(prefix: &str, command: &'a CommandRecord) -> Self {
        let title = format!(
            "{prefix}`{}` {}: it {}",
            command.name,
            command.purpose.phrase(),
            command.end
        );
        Self {
            title,
            digest: &command.output,
            telling: false,
            private: !command.shareable,
            secret: false,
        }
    }
}

impl Dossier<'_> {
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
                self.run.footing.commit.short()
            ),
        };
        for (piece, gated) in self.judged() {
            let commit = piece
                .attempt
                .and_then(|attempt| attempt.commit)
                .map(|commit| format!("`{commit}`"))
                .unwrap_or_default();
            let deciding = gated
                .commands
                .iter()
                .filter(|command| command.purpose == Purpose::Candidate);
            let commands =
                deciding.map(|command| self.origin(piece, gated, command, &rules, &commit));
            let checks = gated
                .report
                .checks
                .iter()
                .filter_map(|check| Some((check, check.digest.as_ref()?)));
            let components = checks.fold(
                Mark::Plain.item("the checks and runners"),
                |item, (check, digest)| {
                    item.with(
                        &check.id,
                        format!(
                            "{}, by component `{}`",
                            word(check.verdict),
                            digest.get(..19).unwrap_or(digest)
                        ),
                    )
                },
            );
            section.group(
                self.about(piece.part, format!("commit {commit}")),
                commands.chain([components]),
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
                    format!("`{}` in {rules}", self.masker.mask(it.run.trim()))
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
        let base = piece.attempt.map(|attempt| attempt.base);
        let on_base = self
            .baselines()
            .filter(|(on, _)| Some(*on) == base)
            .last()
            .into_iter()
            .flat_map(|(_, commands)| commands);
        let others: Vec<_> = on_base
            .chain(&gated.commands)
            .filter(|it| it.name == command.name && it.purpose != Purpose::Candidate)
            .collect();
        let is_probe = |it: &CommandRecord| {
            matches!(
                it.purpose,
                Purpose::RedFirst | Purpose::Canary | Purpose::SourceProbe | Purpose::CounterProbe
            )
        };
        let item = if others.iter().any(|it| is_probe(it)) {
            item
        } else {
            item.with("counter-probe", "none ran")
        };
        others.into_iter().fold(item, |item, it| {
            let label = if is_probe(it) {
                "counter-probe"
            } else {
                "also"
            };
            item.linked(
                label,
                format!("{}, it {}", it.purpose.phrase(), it.end),
                Some(self.log_id(&it.output)),
            )
        })
    }

    fn baselines(&self) -> impl Iterator<Item = (ObjectId, &[CommandRecord])> {
        self.events().filter_map(|event| match event {
            Event::Baselined { base, commands } => Some((*base, commands.as_slice())),
            _ => None,
        })
    }

    /// Those that explain a failure come first.
    pub(super) fn logs(&self) -> Result<Option<Section>, CliError> {
        let mut outputs = self.outputs_of_gates();
        let is_stuck = self.summary.state == State::Inconclusive && self.summary.commit.is_none();
        let setups = self.events().filter_map(|event| match event {
            Event::SetUp { command } if command.purpose == Purpose::Baseline => Some(&**command),
            _ => None,
        });
        for command in setups.chain(self.baselines().flat_map(|(_, commands)| commands)) {
            outputs.push(Output {
                telling: is_stuck && !command.end.is_success(),
                private: false,
                ..Output::of("", command)
            });
        }
        let mut since = self
            .events()
            .rev()
            .take_while(|event| !matches!(event, Event::Authored { .. }));
        if let Some(Event::BrokeDown { reason, output }) =
            since.find(|event| matches!(event, Event::BrokeDown { .. }))
        {
            let title = format!("the agent broke down: {reason}");
            outputs.push(Output {
                title,
                digest: output,
                telling: true,
                private: true,
                secret: false,
            });
        }
        outputs.sort_by_key(|output| !output.telling);

        let mut section = Section::new("Logs");
        section.folded = outputs.iter().all(|output| !output.telling);
        let mut room = MAX_LOGS_BYTES;
        for Output {
            title,
            digest,
            telling,
            private,
            secret,
        } in outputs
        {
            let tail = if secret {
                "The change holds a secret, so this is not shown.".into()
            } else {
                self.tail(digest, &mut room)?
            };
            section.blocks.push(Block::Log(Log {
                id: self.log_id(digest),
                title,
                source: self.source(digest),
                tail,
                telling,
                private,
            }));
        }
        Ok(section.unless_empty())
    }

    fn outputs_of_gates(&self) -> Vec<Output<'_>> {
        let mut outputs = Vec::new();
        let kept = self
            .judged()
            .map(|(piece, gated)| (self.about(piece.part, ""), gated));
        for (prefix, gated) in kept.chain(
            self.last_regate()
                .map(|gated| ("At `accept`: ".into(), gated)),
        ) {
            for command in &gated.commands {
                // The other runs are meant to fail.
                let should_pass = command.shareable || command.purpose == Purpose::HeldOut;
                let telling = should_pass
                    && !command.end.is_success()
                    && gated.report.verdict != Verdict::Pass;
                outputs.push(Output {
                    telling,
                    secret: has_secret(gated),
                    ..Output::of(&prefix, command)
                });
            }
        }
        outputs
    }

    fn tail(&self, output: &Digest, room: &mut usize) -> Result<String, CliError> {
        if !self.run.imports.is_empty() && !self.journal.has(output)? {
            return Ok("The output of held-out tests stays on the machine that ran them.".into());
        }
        let bytes = self.journal.get(output)?;
        let shown = MAX_LOG_BYTES.min(*room);
        let searched =
            String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(shown + LEAD_IN_BYTES)..]);
        let text = anstream::adapter::strip_str(&searched).to_string();
        let text = self.masker.mask(&text);
        let (before, end) =
            text.split_at(text.ceil_char_boundary(text.len().saturating_sub(shown)));
        *room -= end.len();
        let is_whole = before.is_empty() && bytes.len() <= shown + LEAD_IN_BYTES;
        Ok([if is_whole { "" } else { "…\n" }, end].concat())
    }

    pub(super) fn media(&self) -> Result<Option<Section>, CliError> {
        let mut section = Section::new("Screenshots and videos");
        let mut room = MAX_MEDIA_BYTES;
        for (piece, gated) in self.judged() {
            for (command, file) in gated
                .commands
                .iter()
                .flat_map(|command| command.media.iter().map(move |file| (command, file)))
            {
                let title = self.about(
                    piece.part,
                    format!("`{}`, from `{}`", file.path, command.name),
                );
                let Some((digest, media_type)) = file.content.as_ref().zip(media_type(&file.path))
                else {
                    section.text(format!(
                        "{title}, was not kept: it is too large, or no regular file."
                    ));
                    continue;
                };
                let (bytes, source) = (self.journal.get(digest)?, self.source(digest));
                match room.checked_sub(bytes.len()) {
                    Some(left) => {
                        room = left;
                        section.blocks.push(Block::Media(Media {
                            title,
                            source,
                            media_type,
                            base64: BASE64_STANDARD.encode(bytes),
                        }));
                    }
                    None => {
                        section.text(format!("{title}, does not fit here; `{source}` prints it."))
                    }
                }
            }
        }
        Ok(section.unless_empty())
    }

    fn log_id(&self, output: &Digest) -> String {
        format!("{}-{}", self.run.id, describe::short(output))
    }

    fn source(&self, artifact: &Digest) -> String {
        format!(
            "ringfence log {} --artifact {}",
            self.run.id,
            describe::short(artifact)
        )
    }
}
