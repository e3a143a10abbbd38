//! A night's briefs in three forms. Each form keeps every string of a brief inert in its own way.

mod html;
mod markdown;
mod text;

pub use html::html;
pub use markdown::markdown;
pub use text::text;

use ringfence_record::last_lines;

use super::document::{Log, Mark};

/// The most lines shown of a log that explains a failure, where it cannot be folded.
const MAX_LOG_LINES: usize = 30;

const NO_RUNS: &str = "No run waits for a decision.";

/// Prose in pieces, each with whether it is code. A backtick with no partner is only a backtick.
fn spans(mut prose: &str) -> Vec<(bool, &str)> {
    let mut spans = Vec::new();
    while let Some((before, (code, rest))) = prose
        .split_once('`')
        .and_then(|(before, after)| Some((before, after.split_once('`')?)))
    {
        spans.extend([(false, before), (true, code)]);
        prose = rest;
    }
    spans.push((false, prose));
    spans.retain(|(_, text)| !text.is_empty());
    spans
}

impl Log {
    fn last_lines(&self) -> &str {
        last_lines(&self.tail, MAX_LOG_LINES)
    }
}

impl Mark {
    fn sign(self) -> &'static str {
        match self {
            Self::Pass => "✓",
            Self::Fail => "✗",
            Self::Unsure => "?",
            Self::Warning => "!",
            Self::Person => "»",
            Self::Plain => "·",
        }
    }
}
