use std::io::IsTerminal;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use ringfence_check::{Excerpt, Finding, Report, Severity};

use super::{gaps, message, omission, severity};
use crate::terminal::{BAD, HINT, Inert, STRONG, UNSURE};

/// Whether standard output is a terminal, or colours are forced as for one.
pub(crate) fn is_for_a_person() -> bool {
    let stdout = std::io::stdout();
    stdout.is_terminal() || AutoStream::choice(&stdout) != ColorChoice::Never
}

pub(crate) fn render(report: &Report) -> String {
    let mut text = String::new();
    for finding in &report.findings {
        text += &one_line(finding);
        text.extend((finding.excerpt.as_ref()).map(|excerpt| annotated(finding, excerpt)));
    }
    for (id, reason) in gaps(report) {
        let (id, reason) = (Inert(id), Inert(reason));
        text += &format!("{UNSURE}inconclusive{UNSURE:#} {STRONG}{id}{STRONG:#}: {reason}\n");
    }
    text.extend(omission(report).map(|words| format!("{HINT}note:{HINT:#} {words}\n")));
    text
}

fn one_line(finding: &Finding) -> String {
    let style = match finding.severity {
        Severity::Error => BAD,
        Severity::Warning => UNSURE,
        Severity::Note => HINT,
    };
    let place = match finding.place() {
        none if none.is_empty() => none,
        place => format!("{}: ", Inert(place)),
    };
    let (severity, rule) = (severity(finding), Inert(&finding.rule));
    let message = Inert(message(finding));
    format!("{place}{style}{severity}{style:#} {STRONG}{rule}{STRONG:#}: {message}\n")
}

fn annotated(finding: &Finding, Excerpt { text, span }: &Excerpt) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let parts = [&text[..span.start], &text[span.clone()], &text[span.end..]];
    let [before, marked, after] = parts.map(|part| Inert(part).to_string());
    let pointer = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let snippet = Snippet::source([before, marked, after].concat())
        .line_start(finding.line.unwrap_or(1) as usize)
        .annotation(pointer);
    Renderer::styled().render(&[Group::with_level(level).element(snippet)]) + "\n\n"
}
