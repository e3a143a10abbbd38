//! The coverage of one file.

use std::collections::BTreeMap;

use ringfence_changes::Measure;

/// How the lines start that are a comment or an import.
const INERT: [&str; 11] = [
    "//", "/*", "* ", "#", "import ", "from ", "package ", "use ", "pub use ", "mod ", "pub mod ",
];

/// For each line that can run, whether it did.
#[derive(Default)]
pub(crate) struct Lines(BTreeMap<usize, bool>);

impl Lines {
    /// Of a file that no report has: none ran of those that are more than a comment, an import or a bracket.
    pub(crate) fn unmeasured(content: &[u8]) -> Self {
        let is_code = |line: &str| {
            line.contains(char::is_alphanumeric) && !INERT.iter().any(|it| line.starts_with(it))
        };
        let text = String::from_utf8_lossy(content);
        let lines = text.lines().map(str::trim_start).zip(1..);
        let code = lines.filter(|(line, _)| is_code(line));
        Self(code.map(|(_, number)| (number, false)).collect())
    }

    /// A line ran if any entry says so.
    pub(crate) fn record(&mut self, line: usize, ran: bool) {
        *self.0.entry(line).or_default() |= ran;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Only those with these numbers.
    pub(crate) fn among(&self, numbers: impl IntoIterator<Item = usize>) -> Self {
        let known = |line| Some((line, *self.0.get(&line)?));
        Self(numbers.into_iter().filter_map(known).collect())
    }

    /// The first and last line of each stretch that did not run.
    pub(crate) fn gaps(&self) -> Vec<(usize, usize)> {
        let (mut gaps, mut is_open) = (Vec::new(), false);
        for (&line, &ran) in &self.0 {
            match gaps.last_mut() {
                _ if ran => {}
                Some((_, last)) if is_open => *last = line,
                _ => gaps.push((line, line)),
            }
            is_open = !ran;
        }
        gaps
    }
}

impl Measure for Lines {
    fn absorb(&mut self, other: Self) {
        for (line, ran) in other.0 {
            self.record(line, ran);
        }
    }

    fn outcomes(&self) -> impl Iterator<Item = bool> {
        self.0.values().copied()
    }
}
