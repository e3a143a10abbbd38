//! What the defences find, gathered.

use std::collections::BTreeSet;

use ringfence_check::{CheckEntry, Finding, Report, Severity, TestCounts};

use ringfence_record::{FileLines, LineCounts};
use ringfence_runtime::runner::Test;

use crate::{Failure, Proved, TestGlob, Unmet};

/// The id under which the gate's own findings stand among those of the checks.
const ID: &str = "gate";

/// The most findings of one rule that are listed. One broken import can fail every test.
const LISTED: usize = 20;

/// The id of the findings about mutants, and the most of one rule, each of which is about one line.
const PROOF: &str = "proof";
const LISTED_LINES: usize = 100;

/// What some defences found, and what they could not check.
#[derive(Default)]
pub(crate) struct Findings {
    list: Vec<Finding>,
    /// What could not be checked.
    unchecked: Vec<String>,
    pub(crate) blocking_test_changes: BTreeSet<String>,
    pub(crate) red_to_green: Vec<Proved>,
    pub(crate) unmet: Vec<Unmet>,
    pub(crate) tests: TestCounts,
    /// The changed files in top folders that tests were shown to load.
    pub(crate) probed: BTreeSet<String>,
    /// What the tests hold of the changed lines, once that has been looked into.
    pub(crate) lines: Option<Vec<FileLines>>,
    /// Tests that pass as the base has them, and are gone. They block unless the others are as strong.
    pub(crate) lost: Vec<Lost>,
    /// Beside any tests, the change is only to documents and comments.
    pub(crate) is_only_prose: bool,
    /// The tests that fail, and do not on the base.
    pub(crate) new_failures: Vec<Failure>,
}

/// A test of the base's that the change has removed or renamed.
pub(crate) struct Lost {
    /// The command that ran it.
    pub(crate) command: String,
    pub(crate) test: Test,
    /// What is said if it blocks.
    pub(crate) block: Findings,
}

impl Findings {
    pub(crate) fn error(&mut self, rule: &str, path: &str, message: String) {
        self.add(Severity::Error, rule, path, message);
    }

    /// An error that keeps a glob of `proves` from holding.
    pub(crate) fn refuse(&mut self, glob: &TestGlob, rule: &str, path: &str, message: String) {
        let glob = glob.written.clone();
        if self.unmet.iter().filter(|it| it.glob == glob).count() < LISTED {
            let message = message.clone();
            self.unmet.push(Unmet { glob, message });
        }
        self.error(rule, path, message);
    }

    pub(crate) fn warning(&mut self, rule: &str, path: &str, message: String) {
        self.add(Severity::Warning, rule, path, message);
    }

    pub(crate) fn note(&mut self, rule: &str, path: &str, message: String) {
        self.add(Severity::Note, rule, path, message);
    }

    /// A finding about what mutants showed.
    pub(crate) fn proof(
        &mut self,
        severity: Severity,
        rule: &str,
        (path, line): (&str, Option<u32>),
        message: String,
    ) {
        let finding = Finding::new(severity, format!("{PROOF}/{rule}"), path, message);
        self.list.push(Finding { line, ..finding });
    }

    /// Blocks for each lost test that has not been cleared.
    pub(crate) fn block_lost(&mut self) {
        for lost in std::mem::take(&mut self.lost) {
            self.merge(lost.block);
        }
    }

    /// A note that quotes a file.
    pub(crate) fn quote(&mut self, path: &str, line: Option<u32>, message: String) {
        self.list.push(Finding {
            line,
            ..Finding::new(Severity::Note, format!("{ID}/test-changed"), path, message)
        });
    }

    /// Something could not be checked, so the verdict is at best inconclusive.
    pub(crate) fn inconclusive(&mut self, reason: String) {
        self.unchecked.push(reason);
    }

    pub(crate) fn fails(&self) -> bool {
        self.list.iter().any(Finding::is_error)
    }

    pub(crate) fn passes(&self) -> bool {
        !self.fails() && self.unchecked.is_empty()
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.list.extend(other.list);
        self.unchecked.extend(other.unchecked);
        self.blocking_test_changes
            .extend(other.blocking_test_changes);
        self.red_to_green.extend(other.red_to_green);
        self.unmet.extend(other.unmet);
        self.tests += other.tests;
        self.probed.extend(other.probed);
        self.lines = self.lines.take().or(other.lines);
        self.is_only_prose |= other.is_only_prose;
        self.lost.extend(other.lost);
        self.new_failures.extend(other.new_failures);
    }

    fn add(&mut self, severity: Severity, rule: &str, path: &str, message: String) {
        self.list.push(Finding::new(
            severity,
            format!("{ID}/{rule}"),
            path,
            message,
        ));
    }

    /// Moves all of it into the checks' report.
    pub(crate) fn enter(&mut self, report: &mut Report) {
        self.block_lost();
        self.list.sort_by(|a, b| a.rule.cmp(&b.rule));
        let mut seen = BTreeSet::new();
        (self.list).retain(|it| seen.insert((it.rule.clone(), it.place(), it.message.clone())));
        let by_rule = self.list.chunk_by(|a, b| a.rule == b.rule);
        let (of_proof, listed) = (by_rule.flat_map(first_few)).partition(|it| it.check() == PROOF);
        let entry = match self.unchecked.as_slice() {
            [] => CheckEntry::checked(ID),
            unchecked => CheckEntry::inconclusive(ID, unchecked.join("; ")),
        };
        report.add(entry, listed);
        report.tests = Some(self.tests);
        report.proof = Some(LineCounts::of(self.lines.iter().flatten()));
        if let Some(lines) = self.lines.take() {
            report.add(CheckEntry::checked(PROOF), of_proof);
            report.lines = lines;
        }
    }
}

/// Those of one rule's findings that are listed. The one that is shown last counts the rest.
fn first_few(alike: &[Finding]) -> Vec<Finding> {
    let most = if alike[0].check() == PROOF {
        LISTED_LINES
    } else {
        LISTED
    };
    let (listed, rest) = alike.split_at(alike.len().min(most));
    let mut listed = listed.to_vec();
    let last = listed
        .iter_mut()
        .max_by_key(|it| (it.path.clone(), it.line));
    if let Some(last) = last.filter(|_| !rest.is_empty()) {
        last.message += &format!(
            " ({} more findings of this rule are not listed)",
            rest.len()
        );
    }
    listed
}

impl FromIterator<Self> for Findings {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| whole.merge(part));
        whole
    }
}

/// A test's message, to follow what is said about the test.
pub(crate) fn because(message: &str) -> String {
    if message.is_empty() {
        String::new()
    } else {
        format!(": {message}")
    }
}
