//! What a judgement says, in the form that `--format json` prints.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{FileLines, LineCounts, Severity, TestCounts, Verdict};

/// Everything that a set of checks found.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Report {
    /// `fail` if any check failed, else `inconclusive` if any was, else `pass`.
    pub verdict: Verdict,
    /// Sorted by path, place and rule. Each check's entry counts those that are left out.
    pub findings: Vec<Finding>,
    /// One entry for each check, in the order in which they were added.
    pub checks: Vec<CheckEntry>,
    /// How the change's tests ended, if it went through a gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestCounts>,
    /// What those tests hold of the changed lines of source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<LineCounts>,
    /// The same for each line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<FileLines>,
}

/// One thing that a check found.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Finding {
    /// `CHECK/RULE`.
    pub rule: String,
    /// From the repository's root. Empty if it is about no file.
    pub path: String,
    /// Counted from 1. Absent if it is about the whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// In characters, counted from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// Only an error fails.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The commit that holds it, if it is in a version of the file that did not last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Whether `--fix` repairs it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fixable: bool,
    /// Its check marked it as holding a secret. Ask [`is_secret`](Self::is_secret).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    /// Its line, where that was asked for and is known to hold no secret. It is never stored.
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

/// The source line of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The line, or a part of a long one, without its ending.
    pub text: String,
    /// The bytes of `text` that the finding points at.
    pub span: Range<usize>,
}

/// How one check, or one of a gate's own steps, went.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct CheckEntry {
    /// Its name in the configuration.
    pub id: String,
    /// Its own verdict.
    pub verdict: Verdict,
    /// The fuel that its component used.
    pub fuel: u64,
    /// Its component's digest, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// What it could not check, and why. A check that failed may have this too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How many of its findings the report has no room for. They count for its verdict.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub omitted: usize,
    /// It says that it finds weakened tests. Ask [`Report::test_guards`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guards_tests: bool,
}

/// Version 0.1.0 stored neither mark, and only these checks of its own had them.
const SECRET_IN_0_1_0: &str = "secrets";
const GUARD_IN_0_1_0: &str = "tamper";

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Default for Report {
    /// A pass, with nothing checked yet.
    fn default() -> Self {
        Self {
            verdict: Verdict::Pass,
            findings: Vec::new(),
            checks: Vec::new(),
            tests: None,
            proof: None,
            lines: Vec::new(),
        }
    }
}

impl Report {
    /// Adds a check and what it found, with its words made inert. An error among the findings makes it fail.
    pub fn add(&mut self, mut check: CheckEntry, mut findings: Vec<Finding>) {
        let messages = findings.iter_mut().map(|finding| &mut finding.message);
        messages
            .chain(&mut check.reason)
            .for_each(ringfence_mask::make_inert);
        if findings.iter().any(Finding::is_error) {
            check.verdict = Verdict::Fail;
        }
        self.merge(Self {
            verdict: check.verdict,
            findings,
            checks: vec![check],
            ..Self::default()
        });
    }

    /// The ids of the checks that looked for weakened tests.
    pub fn test_guards(&self) -> impl Iterator<Item = &str> {
        let guards = (self.checks.iter()).filter(|it| it.guards_tests || it.id == GUARD_IN_0_1_0);
        guards.map(|it| &*it.id)
    }

    /// How many findings are left out.
    pub fn omitted(&self) -> usize {
        self.checks.iter().map(|check| check.omitted).sum()
    }

    /// Adds all of another report. The worse verdict stands.
    pub fn merge(&mut self, other: Self) {
        self.verdict = match (self.verdict, other.verdict) {
            (Verdict::Fail, _) | (_, Verdict::Fail) => Verdict::Fail,
            (Verdict::Pass, verdict) | (verdict, _) => verdict,
        };
        self.checks.extend(other.checks);
        self.findings.extend(other.findings);
        self.findings.sort_by(|a, b| a.order().cmp(&b.order()));
    }
}

impl Finding {
    /// A finding of `rule`, which is `CHECK/RULE`, about a whole file or, with an empty path, none.
    pub fn new(
        severity: Severity,
        rule: impl Into<String>,
        path: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule: rule.into(),
            path: path.into(),
            line: None,
            column: None,
            severity,
            message: message.into(),
            commit: None,
            fixable: false,
            secret: false,
            excerpt: None,
        }
    }

    /// As [`new`](Self::new), for a finding that fails its check.
    pub fn error(
        rule: impl Into<String>,
        path: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        Self::new(Severity::Error, rule, path, message)
    }

    /// Whether its file holds a secret, and so must not be quoted.
    pub fn is_secret(&self) -> bool {
        self.secret || self.check() == SECRET_IN_0_1_0
    }

    /// Whether it fails its check.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The id of the check that it belongs to.
    pub fn check(&self) -> &str {
        self.rule.split('/').next().unwrap_or_default()
    }

    /// `path:line:column`, or as much of it as there is.
    pub fn place(&self) -> String {
        let numbers = self.line.into_iter().chain(self.column);
        numbers.fold(self.path.clone(), |place, number| {
            format!("{place}:{number}")
        })
    }

    /// What findings are sorted by.
    pub fn order(&self) -> impl Ord {
        (&self.path, &self.commit, self.line, self.column, &self.rule)
    }
}

impl CheckEntry {
    /// An entry for something that was checked without a component. It passes unless
    /// [`Report::add`] gets an error with it.
    pub fn checked(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            verdict: Verdict::Pass,
            fuel: 0,
            digest: None,
            reason: None,
            omitted: 0,
            guards_tests: false,
        }
    }

    /// An entry for something that could not be checked.
    pub fn inconclusive(id: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            reason: Some(reason.into()),
            ..Self::checked(id)
        }
    }
}
