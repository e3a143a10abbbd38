//! Markdown as people write it, one line at a time.
//!
//! The parser finds headings and what is not prose. It is given the lines without their indents, and
//! lists are read here, so that any indent or marker reads as its author meant it.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};
use ringfence_sdk::check::Rule;

use crate::Fault;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Heading(usize),
    Numbered,
    Bullet,
    Prose,
}

/// A line that is not blank, code, a comment or front matter.
pub(crate) struct Line<'a> {
    pub(crate) form: Form,
    pub(crate) indent: usize,
    /// Less its indent and marker.
    pub(crate) text: &'a str,
    pub(crate) span: Range<usize>,
}

impl Line<'_> {
    pub(crate) fn is_item(&self) -> bool {
        matches!(self.form, Form::Numbered | Form::Bullet)
    }

    pub(crate) fn fault(&self, rule: Rule, message: impl Into<String>) -> Fault {
        Fault {
            rule,
            span: self.span.clone(),
            message: message.into(),
        }
    }
}

pub(crate) fn read(text: &str) -> Vec<Line<'_>> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let (mut flush_left, mut lines, mut at) = (String::new(), Vec::new(), 0);
    let (top, mut in_front_matter) = (text.len() - text.trim_start().len(), false);
    for raw in text.split_inclusive(ending) {
        let (start, line) = (at + raw.len() - raw.trim_start().len(), raw.trim());
        let is_first = start == top && !line.is_empty();
        at += raw.len();
        if in_front_matter || is_first && line == "---" {
            in_front_matter = is_first || !line.starts_with("---");
            continue;
        }
        if !line.is_empty() {
            let blanks = raw.chars().take_while(|it| it.is_whitespace());
            let (form, text) = unmark(line);
            let read = Line {
                form,
                indent: blanks.map(|it| if it == '\t' { 4 } else { 1 }).sum(),
                text,
                span: start..start + line.len(),
            };
            lines.push((flush_left.len(), Some(read)));
        }
        flush_left.extend([line, "\n"]);
    }
    for (event, bytes) in Parser::new(&flush_left).into_offset_iter() {
        let [first, end] = [bytes.start, bytes.end].map(|at| lines.partition_point(|it| it.0 < at));
        match (event, &mut lines[first..end]) {
            (Event::Start(Tag::Heading { level, .. }), [.., (_, Some(title)), (_, underline)]) => {
                let is_title = title.form == Form::Prose && title.indent == 0;
                title.form = if is_title {
                    Form::Heading(level as usize)
                } else {
                    title.form
                };
                *underline = None;
            }
            (Event::Start(Tag::HtmlBlock), _) if !flush_left[bytes].starts_with("<!--") => {}
            (Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) | Event::Rule, hidden) => {
                hidden.iter_mut().for_each(|it| it.1 = None);
            }
            _ => {}
        }
    }
    lines.into_iter().filter_map(|it| it.1).collect()
}

fn unmark(line: &str) -> (Form, &str) {
    let (marker, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let rest = rest.trim_start();
    let is_number = marker.starts_with(|it: char| it.is_ascii_digit())
        && marker.contains(['.', ')'])
        && marker
            .chars()
            .all(|it| it.is_ascii_digit() || it == '.' || it == ')');
    let form = match marker {
        "-" | "*" | "+" | "•" => Form::Bullet,
        _ if is_number => Form::Numbered,
        _ if marker.chars().all(|it| it == '#') => return (Form::Heading(marker.len()), rest),
        _ => return (Form::Prose, line),
    };
    let ticked = ["[ ]", "[x]", "[X]"]
        .iter()
        .find_map(|it| rest.strip_prefix(it));
    (form, ticked.map_or(rest, str::trim_start))
}
