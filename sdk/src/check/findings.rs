use std::cell::LazyCell;
use std::ops::Range;

use super::{Edit, Finding, Judgement, Place, Position, Rule, Severity, Span, Unjudged};

/// Collects what a check finds in one call.
///
/// ```
/// # use ringfence_sdk::check::{Rule, testing};
/// # const RULE: Rule = Rule { id: "rule", doc: "" };
/// let judged = testing::collect([RULE], |findings| {
///     findings.error(RULE, "a.txt", "this is wrong").span(0..3);
///     findings.warning(RULE, "b.txt", "this is odd");
/// });
/// assert_eq!(judged.findings.len(), 2);
/// ```
pub struct Findings {
    rules_on: Vec<String>,
    judgement: Judgement,
}

impl Findings {
    pub(super) fn new(rules_on: Vec<String>) -> Self {
        let judgement = Judgement {
            findings: Vec::new(),
            unjudged: Vec::new(),
        };
        Self {
            rules_on,
            judgement,
        }
    }

    /// Drops the findings of rules that are off. One of a rule that the check never `declared` is
    /// a mistake, and is kept for the host to name.
    pub(super) fn finish(mut self, declared: impl FnOnce() -> Vec<String>) -> Judgement {
        let declared = LazyCell::new(declared);
        let is_kept =
            |it: &Finding| self.rules_on.contains(&it.rule) || !declared.contains(&it.rule);
        self.judgement.findings.retain(is_kept);
        self.judgement
    }

    /// Whether the user wants this rule. If not, its findings are dropped, so asking only saves work.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// testing::collect([], |findings| assert!(!findings.is_on(RULE)));
    /// ```
    pub fn is_on(&self, rule: Rule) -> bool {
        self.rules_on.iter().any(|id| id == rule.id)
    }

    /// Reports a fault in a file, which fails the check.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, Severity, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.error(RULE, "a.txt", "this is wrong");
    /// });
    /// assert_eq!(judged.findings[0].severity, Severity::Error);
    /// ```
    pub fn error(&mut self, rule: Rule, path: &str, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Error, rule, path, message)
    }

    /// Reports something that is worth a person's look.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, Severity, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.warning(RULE, "a.txt", "this is odd");
    /// });
    /// assert_eq!(judged.findings[0].severity, Severity::Warning);
    /// ```
    pub fn warning(&mut self, rule: Rule, path: &str, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Warning, rule, path, message)
    }

    /// Reports something of any severity.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, Severity, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.add(Severity::Note, RULE, "", "3 files are generated");
    /// });
    /// assert_eq!(judged.findings[0].severity, Severity::Note);
    /// ```
    pub fn add(
        &mut self,
        severity: Severity,
        rule: Rule,
        path: &str,
        message: impl Into<String>,
    ) -> &mut Finding {
        self.judgement.findings.push_mut(Finding {
            rule: rule.id.into(),
            severity,
            path: path.into(),
            place: Place::Whole,
            message: message.into(),
            secret: false,
            fix: Vec::new(),
        })
    }

    /// Says that a file or report could not be judged, which makes the check inconclusive.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.cannot_judge("a.json", "it is nested too deeply");
    /// });
    /// assert_eq!(judged.unjudged[0].path, "a.json");
    /// ```
    pub fn cannot_judge(&mut self, path: &str, reason: impl Into<String>) {
        self.judgement.unjudged.push(Unjudged {
            path: path.into(),
            reason: reason.into(),
        });
    }
}

impl Finding {
    /// Points at these bytes of the file's content.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Place, Rule, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.error(RULE, "a.txt", "this is wrong").span(4..9);
    /// });
    /// assert_eq!(judged.findings[0].place, Place::Bytes((4..9).into()));
    /// ```
    pub fn span(&mut self, bytes: Range<usize>) -> &mut Self {
        self.place = Place::Bytes(bytes.into());
        self
    }

    /// Points at a line and column, counted from 1.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Place, Position, Rule, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.error(RULE, "a.txt", "this is wrong").at(3, 1);
    /// });
    /// assert_eq!(judged.findings[0].place, Place::At(Position { line: 3, column: 1 }));
    /// ```
    pub fn at(&mut self, line: u32, column: u32) -> &mut Self {
        self.place = Place::At(Position { line, column });
        self
    }

    /// Adds to the fix: these bytes become those. The check must set [`Wants::fixes`](super::Wants).
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.error(RULE, "a.txt", "this is misspelt").replace(0..3, "the");
    /// });
    /// assert_eq!(judged.findings[0].fix[0].replacement, b"the");
    /// ```
    pub fn replace(&mut self, bytes: Range<usize>, replacement: impl Into<Vec<u8>>) -> &mut Self {
        self.fix.push(Edit {
            span: bytes.into(),
            replacement: replacement.into(),
        });
        self
    }

    /// Marks the place as holding a secret, so that its line is never shown.
    ///
    /// ```
    /// # use ringfence_sdk::check::{Rule, testing};
    /// # const RULE: Rule = Rule { id: "rule", doc: "" };
    /// let judged = testing::collect([RULE], |findings| {
    ///     findings.error(RULE, ".env", "this is a password").span(9..21).conceal();
    /// });
    /// assert!(judged.findings[0].secret);
    /// ```
    pub fn conceal(&mut self) -> &mut Self {
        self.secret = true;
        self
    }
}

impl From<Range<usize>> for Span {
    fn from(bytes: Range<usize>) -> Self {
        Self {
            start: bytes.start as u64,
            end: bytes.end as u64,
        }
    }
}
