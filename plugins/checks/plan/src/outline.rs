//! The milestones, criteria and assumptions of a document.

use crate::lines::{Form, Line};
use crate::words::{Words, code_spans, labelled};

const PROOF_LABELS: [&str; 9] = [
    "proof",
    "proves",
    "proved by",
    "verification",
    "verified by",
    "verify",
    "test",
    "tests",
    "evidence",
];
/// The level of a line such as `Acceptance criteria:`, which any heading ends.
const LABEL_LEVEL: usize = 7;

#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub(crate) milestones: Vec<Milestone<'a>>,
    pub(crate) criteria: Vec<Criterion<'a>>,
    pub(crate) assumptions: Vec<Assumption<'a>>,
}

pub(crate) struct Milestone<'a> {
    pub(crate) line: &'a Line<'a>,
    pub(crate) title: &'a str,
    pub(crate) has_criteria: bool,
}

pub(crate) struct Criterion<'a> {
    pub(crate) line: &'a Line<'a>,
    /// With the lines that continue it, and without its proofs.
    pub(crate) text: String,
    pub(crate) proofs: Vec<(&'a Line<'a>, &'a str)>,
}

pub(crate) struct Assumption<'a> {
    pub(crate) line: &'a Line<'a>,
    pub(crate) parts: Vec<(Part, &'a Line<'a>, &'a str)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Class,
    Chosen,
    Rejected,
    Reason,
    Rollback,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Topic {
    Milestone,
    Criteria,
    Assumptions,
    Other,
}

/// A heading, and the lines up to the next.
struct Section<'a> {
    head: &'a Line<'a>,
    level: usize,
    topic: Topic,
    body: &'a [Line<'a>],
}

impl<'a> Outline<'a> {
    pub(crate) fn of(lines: &'a [Line<'a>]) -> Self {
        let mut outline = Self::default();
        let sections = sections(lines);
        for (index, section) in sections.iter().enumerate() {
            match section.topic {
                Topic::Milestone => outline.milestone(section, &sections[index + 1..]),
                Topic::Criteria => outline.criteria.extend(criteria(section.body)),
                Topic::Assumptions => outline.assumptions.extend(assumptions(section.body)),
                Topic::Other => {}
            }
        }
        outline
    }

    /// Its own list is its criteria, unless it has a section for them.
    fn milestone(&mut self, section: &Section<'a>, later: &[Section<'a>]) {
        let within = later
            .iter()
            .take_while(|it| it.level > section.level && it.topic != Topic::Milestone);
        let mut apart = within.filter(|it| it.topic == Topic::Criteria);
        let has_criteria = apart.any(|it| it.body.iter().any(Line::is_item)) || {
            let own = criteria(section.body);
            let found = !own.is_empty();
            self.criteria.extend(own);
            found
        };
        let title = title(section.head.text).unwrap_or_default();
        self.milestones.push(Milestone {
            line: section.head,
            title,
            has_criteria,
        });
    }
}

fn sections<'a>(lines: &'a [Line<'a>]) -> Vec<Section<'a>> {
    let section = |chunk: &'a [Line<'a>]| {
        let (head, body) = chunk.split_first()?;
        Some(Section {
            head,
            level: level(head)?,
            topic: topic(head.text),
            body,
        })
    };
    lines
        .chunk_by(|_, next| level(next).is_none())
        .filter_map(section)
        .collect()
}

fn level(line: &Line) -> Option<usize> {
    let is_label = line.indent == 0 && line.text.ends_with([':', '*']);
    match line.form {
        Form::Heading(level) => Some(level),
        Form::Prose if is_label && topic(line.text) != Topic::Other => Some(LABEL_LEVEL),
        _ => None,
    }
}

fn topic(heading: &str) -> Topic {
    if title(heading).is_some() {
        return Topic::Milestone;
    }
    let words = Words::of(heading);
    match words.0.len() {
        ..=4 if words.has("assumption assumptions") => Topic::Assumptions,
        ..=4 if words.has("criteria criterion acceptance") => Topic::Criteria,
        _ => Topic::Other,
    }
}

/// What follows `Milestone 2:`.
fn title(heading: &str) -> Option<&str> {
    let (word, rest) = heading
        .trim_start_matches('*')
        .split_at_checked("milestone".len())?;
    let rest = rest.trim_start();
    let is_numbered =
        rest.is_empty() || rest.starts_with(|it: char| it.is_ascii_digit() || it == ':');
    let rest = rest.trim_start_matches(|it: char| it.is_ascii_digit());
    let rest = rest.strip_prefix([':', '.']).unwrap_or(rest);
    (word.eq_ignore_ascii_case("milestone") && is_numbered)
        .then(|| rest.trim_matches([' ', '*', '-', '–', '—']))
}

fn criteria<'a>(body: &'a [Line<'a>]) -> Vec<Criterion<'a>> {
    let mut criteria: Vec<Criterion> = Vec::new();
    let mut proof_heading: Option<&Line> = None;
    for line in body {
        let proof = labelled(line.text).filter(|(label, _)| PROOF_LABELS.contains(&label.as_str()));
        let is_next = |open: &Criterion| {
            // A proof in a list of its own may stand as far left as its criterion.
            let are_numbered = line.form == Form::Numbered && open.line.form == Form::Numbered;
            line.is_item()
                && line.indent <= open.line.indent + 1
                && (proof.is_none() || are_numbered)
        };
        let Some(open) = criteria.last_mut().filter(|open| !is_next(open)) else {
            criteria.extend(line.is_item().then(|| Criterion::new(line)));
            proof_heading = None;
            continue;
        };
        match proof {
            Some((_, "")) => proof_heading = Some(line),
            Some((_, value)) => open.prove(line, value),
            None if proof_heading.is_some_and(|it| line.indent > it.indent) => {
                open.prove(line, line.text)
            }
            None => open.extend(line),
        }
    }
    criteria
}

impl<'a> Criterion<'a> {
    fn new(line: &'a Line<'a>) -> Self {
        let mut criterion = Self {
            line,
            text: String::new(),
            proofs: Vec::new(),
        };
        criterion.extend(line);
        criterion
    }

    /// A proof may stand on the same line: ``adds two numbers (proof: `*::test_add`)``.
    fn extend(&mut self, line: &'a Line<'a>) {
        let lower = line.text.to_ascii_lowercase();
        let labels = [
            "proof:",
            "proves:",
            "verification:",
            "verified by",
            "proved by",
        ];
        let at = labels.iter().filter_map(|label| lower.find(label)).min();
        let at = at.filter(|&at| line.text[at..].contains('`'));
        let (text, proof) = line.text.split_at(at.unwrap_or(lower.len()));
        if !self.text.is_empty() && !text.is_empty() {
            self.text.push(' ');
        }
        self.text += text.trim_end();
        self.proofs
            .extend(code_spans(proof).map(|glob| (line, glob)));
    }

    fn prove(&mut self, line: &'a Line<'a>, value: &'a str) {
        if value.starts_with('`') {
            self.proofs
                .extend(code_spans(value).map(|glob| (line, glob)));
        } else {
            self.proofs.push((line, value));
        }
    }
}

fn assumptions<'a>(body: &'a [Line<'a>]) -> Vec<Assumption<'a>> {
    let mut assumptions: Vec<Assumption> = Vec::new();
    for line in body {
        let parts: Vec<_> = line
            .text
            .split(';')
            .filter_map(|it| part(it.trim()))
            .collect();
        let is_next = |open: &Assumption| match parts.first() {
            Some((first, _)) => open.parts.iter().any(|(part, ..)| part == first),
            None => line.is_item() && line.indent <= open.line.indent,
        };
        if assumptions.last().is_none_or(is_next) && (line.is_item() || !parts.is_empty()) {
            assumptions.push(Assumption {
                line,
                parts: Vec::new(),
            });
        }
        let Some(open) = assumptions.last_mut() else {
            continue;
        };
        match open.parts.last_mut() {
            Some((_, _, value @ "")) if parts.is_empty() => *value = line.text,
            _ => open
                .parts
                .extend(parts.into_iter().map(|(part, value)| (part, line, value))),
        }
    }
    assumptions
}

pub(crate) fn part(text: &str) -> Option<(Part, &str)> {
    let (label, value) = labelled(text)?;
    let part = match label.as_str() {
        "class" => Part::Class,
        "chosen" | "choice" => Part::Chosen,
        "rejected" | "alternative" => Part::Rejected,
        "reason" | "why" => Part::Reason,
        "rollback" | "undo" | "cost of undoing" => Part::Rollback,
        _ => return None,
    };
    Some((part, value))
}
