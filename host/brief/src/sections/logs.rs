//! What commands and agents printed.

use ringfence_journal::Digest;
use ringfence_record::{CommandRecord, Event, Gated, Purpose, State, Verdict};
use ringfence_repo::ObjectId;

use super::{BriefSource, has_secret};
use crate::describe;
use crate::document::{Block, Log, Section};

/// How much of the end of one log is embedded, and of all together.
const MAX_LOG_BYTES: usize = 32 << 10;
const MAX_LOGS_BYTES: usize = 1 << 20;
/// This much more of a log is searched, for a secret that begins before what is shown.
const LEAD_IN_BYTES: usize = 32 << 10;

/// A [`Log`] that has not been read yet.
struct Output<'a> {
    title: String,
    digest: &'a Digest,
    telling: bool,
    private: bool,
    secret: bool,
    guide: Vec<String>,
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
            guide: Vec::new(),
        }
    }
}

impl BriefSource<'_> {
    pub(super) fn baselines(&self) -> impl Iterator<Item = (ObjectId, &[CommandRecord])> {
        self.events().filter_map(|event| match event {
            Event::Baselined { base, commands } => Some((*base, commands.as_slice())),
            _ => None,
        })
    }

    /// Those that explain a failure come first.
    pub(super) fn logs(&self) -> ringfence_journal::Result<Option<Section>> {
        let mut outputs = self.outputs_of_gates();
        outputs.extend(self.outputs_on_bases().chain(self.last_breakdown()));
        outputs.sort_by_key(|output| !output.telling);

        let mut section = Section::new("Logs");
        section.folded = outputs.iter().all(|output| !output.telling);
        let mut room = MAX_LOGS_BYTES;
        for output in outputs {
            let tail = if output.secret {
                "The change holds a secret, so this is not shown.".into()
            } else {
                self.tail(output.digest, &mut room)?
            };
            section.blocks.push(Block::Log(Log {
                id: self.log_id(output.digest),
                title: output.title,
                source: self.source(output.digest),
                tail,
                guide: output.guide,
                telling: output.telling,
                private: output.private,
            }));
        }
        Ok(section.unless_empty())
    }

    fn outputs_on_bases(&self) -> impl Iterator<Item = Output<'_>> {
        let is_stuck = self.view.state == State::Inconclusive && self.view.commit.is_none();
        let setups = self.events().filter_map(|event| match event {
            Event::SetUp { command } if command.purpose == Purpose::Baseline => Some(&**command),
            _ => None,
        });
        let baselines = self.baselines().flat_map(|(_, commands)| commands);
        setups.chain(baselines).map(move |command| Output {
            telling: is_stuck && !command.end.is_success(),
            private: false,
            ..Output::of("", command)
        })
    }

    /// Unless an author has finished a turn since.
    fn last_breakdown(&self) -> Option<Output<'_>> {
        let mut since = self
            .events()
            .rev()
            .take_while(|event| !matches!(event, Event::Authored { .. }));
        since.find_map(|event| match event {
            Event::BrokeDown { reason, output } => Some(Output {
                title: format!("the agent broke down: {reason}"),
                digest: output,
                telling: true,
                private: true,
                secret: false,
                guide: Vec::new(),
            }),
            _ => None,
        })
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
                    && gated.report.verdict != Verdict::Pass
                    && !has_only_old_failures(gated, command);
                outputs.push(Output {
                    telling,
                    secret: has_secret(gated),
                    guide: if command.shareable {
                        guide(gated)
                    } else {
                        Vec::new()
                    },
                    ..Output::of(&prefix, command)
                });
            }
        }
        outputs
    }

    fn tail(&self, output: &Digest, room: &mut usize) -> ringfence_journal::Result<String> {
        if !self.run.history.imports.is_empty() && !self.journal.has(output)? {
            return Ok("The output of held-out tests stays on the machine that ran them.".into());
        }
        let bytes = self.journal.get(output)?;
        let shown = MAX_LOG_BYTES.min(*room);
        // Earlier releases stored outputs unmasked.
        let searched = &bytes[bytes.len().saturating_sub(shown + LEAD_IN_BYTES)..];
        let text = self.masker.output(searched);
        let (before, end) =
            text.split_at(text.ceil_char_boundary(text.len().saturating_sub(shown)));
        *room -= end.len();
        let is_whole = before.is_empty() && bytes.len() <= shown + LEAD_IN_BYTES;
        Ok([if is_whole { "" } else { "…\n" }, end].concat())
    }

    pub(super) fn log_id(&self, output: &Digest) -> String {
        format!("{}-{}", self.run.id, describe::short(output))
    }

    pub(super) fn source(&self, artifact: &Digest) -> String {
        format!(
            "ringfence log {} --artifact {}",
            self.run.id,
            describe::short(artifact)
        )
    }
}

/// The gate's rules for which a test command's output shows the cause.
const IN_THE_OUTPUT: [&str; 9] = [
    "base-tests",
    "command-fails",
    "exit-code",
    "held-out",
    "new-test-fails",
    "no-report",
    "no-results",
    "proves",
    "regression",
];

fn causes(gated: &Gated) -> impl Iterator<Item = &String> {
    let is_shown = |rule: &str| {
        rule.strip_prefix("gate/")
            .is_some_and(|it| IN_THE_OUTPUT.contains(&it))
    };
    gated
        .errors()
        .filter(move |it| is_shown(&it.rule))
        .map(|it| &it.message)
}

fn old_failures(gated: &Gated) -> impl Iterator<Item = &String> {
    let old = gated
        .report
        .findings
        .iter()
        .filter(|it| it.rule == "gate/already-failing");
    old.map(|it| &it.message)
}

/// Whether a command fails only as it does on the base, so that its output is not about the verdict.
fn has_only_old_failures(gated: &Gated, command: &CommandRecord) -> bool {
    gated.report.verdict == Verdict::Fail
        && command.purpose != Purpose::Setup
        && old_failures(gated).next().is_some()
        && causes(gated).next().is_none()
}

/// An output shows old failures and new ones alike.
fn guide(gated: &Gated) -> Vec<String> {
    let old = Vec::from_iter(
        old_failures(gated)
            .take(3)
            .map(|it| format!("Not the cause: {it}")),
    );
    let causes = causes(gated).take(3).filter(|_| !old.is_empty());
    causes
        .map(|it| format!("The cause: {it}"))
        .chain(old.clone())
        .collect()
}
