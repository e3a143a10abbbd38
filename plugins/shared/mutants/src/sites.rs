//! Gathers the mutants of a file's wanted lines, and picks the few that each line gets.

use std::collections::BTreeSet;
use std::ops::Range;

use ringfence_sdk::runner::Mutant;

use crate::{operators, words};

/// Bytes of a file.
pub type Span = Range<usize>;

/// The most mutants of one line.
const MOST: usize = 8;
/// The same for code that runs as its file loads, since each of those takes a run of its own.
const MOST_AT_LOAD: usize = 2;
/// Longer code is described and not quoted. Cutting it short could leave half a secret unmasked.
const QUOTED_BYTES: usize = 60;

/// How a switch goes around a mutant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// It chooses between two versions of an expression.
    Expression,
    /// It skips a statement.
    Statement,
    /// It leaves a loop.
    Leaving,
    /// It chooses the value of a property that is written as a bare name.
    Property,
    /// It notes that the statement after it is reached.
    Probe,
    /// It notes that the expression in it is reached.
    ExpressionProbe,
    /// No switch fits there.
    Fixed,
}

pub(crate) struct Site {
    pub(crate) mutant: Mutant,
    pub(crate) form: Form,
    /// What the switch goes around. It holds the mutant's edit.
    pub(crate) whole: Span,
    /// It is crude, and only for a line that has no other.
    is_spare: bool,
    at_load: bool,
}

/// The mutants of one file so far.
pub struct Sites<'a> {
    /// The file.
    pub text: &'a str,
    /// Whether what is added from now on runs as the file loads.
    pub at_load: bool,
    /// Whether what is added from now on can have no switch, as in a constant.
    pub is_fixed: bool,
    /// Places that the runner wants to find again when it builds the mutants in.
    pub marks: Vec<usize>,
    line_starts: Vec<usize>,
    wanted: BTreeSet<u32>,
    found: Vec<Site>,
}

impl<'a> Sites<'a> {
    /// Only mutants of these lines are kept.
    pub fn new(text: &'a str, lines: &[u32]) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            text,
            at_load: false,
            is_fixed: false,
            marks: Vec::new(),
            line_starts: [0].into_iter().chain(breaks).collect(),
            wanted: lines.iter().copied().collect(),
            found: Vec::new(),
        }
    }

    /// The code in a span.
    pub fn code(&self, span: &Span) -> &'a str {
        &self.text[span.clone()]
    }

    /// Whether a span has any wanted line.
    pub fn touches(&self, span: &Span) -> bool {
        let lines = self.line(span.start)..=self.line(span.end);
        self.wanted.range(lines).next().is_some()
    }

    /// Another value for an expression.
    pub fn replace(&mut self, span: Span, new: &str) {
        self.edit(span.clone(), span, new);
    }

    /// As [`replace`](Self::replace), if its line gets no better mutant.
    pub fn spare(&mut self, span: Span, new: &str) {
        self.sparing(|sites| sites.replace(span, new));
    }

    /// What `add` adds is only for a line that gets no better mutant.
    pub fn sparing(&mut self, add: impl FnOnce(&mut Self)) {
        let count = self.found.len();
        add(self);
        self.found[count..]
            .iter_mut()
            .for_each(|it| it.is_spare = true);
    }

    /// Other code for a `part` of the expression `whole`.
    pub fn edit(&mut self, whole: Span, part: Span, new: &str) {
        let fault = match new {
            "" => format!("without {}", self.quoted(&part, "this part")),
            _ => format!("with `{new}` for {}", self.quoted(&part, "this expression")),
        };
        self.add(Form::Expression, whole, part, new, fault);
    }

    /// A statement is taken out, and `blank` stands in its place.
    pub fn remove(&mut self, span: Span, blank: &str, form: Form) {
        let fault = format!("without {}", self.quoted(&span, "this statement"));
        self.add(form, span.clone(), span, blank, fault);
    }

    /// Code that fails whatever runs it goes in place of a span, which may be empty.
    pub fn probe(&mut self, span: Span, code: &str, form: Form) {
        let count = self.found.len();
        self.add(form, span.clone(), span, code, "with a crash here".into());
        self.found[count..]
            .iter_mut()
            .for_each(|it| it.mutant.probe = true);
    }

    /// The `operator` of the expression `whole`, which lies in the `gap` between two operands.
    pub fn operator(&mut self, whole: Span, gap: Span, operator: &str) {
        let between = self.code(&gap);
        let is_bare = |it: char| it.is_whitespace() || "()".contains(it);
        let at = between.len() - between.trim_start_matches(is_bare).len();
        if between[at..].starts_with(operator) {
            let start = gap.start + at;
            for new in operators::swaps(operator) {
                self.edit(whole.clone(), start..start + operator.len(), new);
            }
        }
    }

    /// A number goes up by one. A `bound`, which is compared by size, goes down too.
    pub fn number(&mut self, span: Span, is_bound: bool) {
        let written = self.code(&span).replace('_', "");
        let (digits, suffix) =
            written.split_at(written.find(char::is_alphabetic).unwrap_or(written.len()));
        let hex = written
            .strip_prefix("0x")
            .and_then(|it| u64::from_str_radix(it, 16).ok());
        if let Some(value) = hex {
            self.replace(span, &format!("{:#x}", value ^ 1));
        } else if suffix.starts_with(['x', 'X', 'o', 'O', 'b', 'B', 'e', 'E']) {
        } else if let Ok(value) = digits.parse::<u64>() {
            let lower = (is_bound && value > 0).then(|| value - 1);
            for new in value.checked_add(1).into_iter().chain(lower) {
                self.replace(span.clone(), &format!("{new}{suffix}"));
            }
        } else if let Ok(value) = digits.parse::<f64>() {
            self.replace(span, &format!("{:?}{suffix}", value + 1.0));
        }
    }

    /// A string with this `value` gets another, unless it is a message.
    pub fn string(&mut self, span: Span, value: &str) {
        if !words::is_prose(value) {
            self.replace(span, if value == "X" { "\"\"" } else { "\"X\"" });
        }
    }

    /// A call of the function or method `name` becomes one of its opposite, or is left out.
    pub fn call(&mut self, whole: Span, name: Span, is_method: bool) {
        let called = self.code(&name);
        if let Some(opposite) = operators::opposite(called) {
            self.edit(whole, name, opposite);
        } else if is_method && operators::refines(called) && self.text[..name.start].ends_with('.')
        {
            self.edit(whole.clone(), name.start - 1..whole.end, "");
        }
    }

    /// Any other mutant.
    pub fn add(&mut self, form: Form, whole: Span, part: Span, new: &str, fault: String) {
        let line = self.line(part.start);
        if self.wanted.contains(&line) && self.code(&part) != new {
            self.found.push(Site {
                mutant: Mutant {
                    line,
                    start: part.start as u32,
                    end: part.end as u32,
                    replacement: new.into(),
                    fault,
                    probe: false,
                },
                form: if self.is_fixed { Form::Fixed } else { form },
                whole,
                is_spare: false,
                at_load: self.at_load || self.is_fixed,
            });
        }
    }

    /// By line. A line's probe, if it has one, comes last.
    pub fn into_mutants(self) -> Vec<Mutant> {
        self.chosen().into_iter().map(|it| it.mutant).collect()
    }

    pub(crate) fn chosen(mut self) -> Vec<Site> {
        (self.found).sort_by_key(|it| (it.mutant.line, it.mutant.probe, it.is_spare));
        let (mut chosen, mut first) = (Vec::<Site>::new(), 0);
        for site in self.found {
            if chosen
                .last()
                .is_some_and(|it| it.mutant.line != site.mutant.line)
            {
                first = chosen.len();
            }
            let in_line = &chosen[first..];
            let has_room = match () {
                () if site.mutant.probe => in_line.iter().all(|it| !it.mutant.probe),
                () if site.is_spare => in_line.is_empty(),
                () => in_line.len() < if site.at_load { MOST_AT_LOAD } else { MOST },
            };
            if has_room && in_line.iter().all(|it| it.mutant != site.mutant) {
                chosen.push(site);
            }
        }
        chosen
    }

    fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    fn quoted(&self, span: &Span, otherwise: &str) -> String {
        match self.code(span).trim_end_matches(';') {
            code if code.len() > QUOTED_BYTES || code.contains(['\n', '`']) => otherwise.into(),
            code => format!("`{code}`"),
        }
    }
}
