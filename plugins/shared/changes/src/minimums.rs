//! Holds a score, of the whole project and of the changed lines, to the user's minimums.

use std::fmt;

use ringfence_sdk::Failure;
use ringfence_sdk::check::{Findings, Rule, Severity};
use serde::Deserialize;

/// So many good ones out of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    good: u64,
    all: u64,
}

impl Share {
    fn is_empty(self) -> bool {
        self.all == 0
    }

    fn is_under(self, percent: f64) -> bool {
        !self.is_empty() && (self.good * 100) as f64 / (self.all as f64) < percent
    }

    fn is_worse_than(self, other: Self) -> bool {
        other.is_empty() || self.good * other.all < other.good * self.all
    }
}

impl Extend<bool> for Share {
    fn extend<I: IntoIterator<Item = bool>>(&mut self, items: I) {
        for is_good in items {
            self.good += u64::from(is_good);
            self.all += 1;
        }
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(items: I) -> Self {
        let mut share = Self::default();
        share.extend(items);
        share
    }
}

impl fmt::Display for Share {
    /// Rounds down, so that a score under its minimum never looks equal to it.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tenths = self.good * 1000 / self.all.max(1);
        write!(
            out,
            "{}.{}% ({} of {})",
            tenths / 10,
            tenths % 10,
            self.good,
            self.all
        )
    }
}

/// What a check measured.
pub struct Scores {
    /// What is measured, such as "coverage".
    pub name: &'static str,
    /// Over the whole of the candidate.
    pub total: Share,
    /// Over the whole of the base. Empty if that is not known.
    pub base: Share,
    /// Over the changed lines.
    pub changed: Share,
}

/// The settings of a check that measures a score, in percent.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Minimums {
    /// For the whole project.
    pub min_total: Option<f64>,
    /// For the changed lines.
    pub min_changed: Option<f64>,
}

impl Minimums {
    /// Refuses a number that is no percentage.
    pub fn checked(self) -> Result<Self, Failure> {
        match self
            .stated()
            .find(|percent| !(0.0..=100.0).contains(percent))
        {
            Some(wrong) => Err(Failure::Settings(format!(
                "a minimum is a percentage from 0 to 100, not {wrong}"
            ))),
            None => Ok(self),
        }
    }

    fn stated(self) -> impl Iterator<Item = f64> {
        self.min_total.into_iter().chain(self.min_changed)
    }

    /// Says that there was no report to judge, if the user set a minimum for it.
    pub fn without_report(self, kinds: &str, findings: &mut Findings) {
        if self.stated().next().is_some() {
            findings.cannot_judge("", format!("a minimum is set, but no command wrote a report; name one as {kinds} in a command's `reports`"));
        }
    }

    /// Reports both scores under their rules. Only a score under its minimum is more than a note.
    pub fn judge(
        self,
        scores: &Scores,
        total_rule: Rule,
        changed_rule: Rule,
        findings: &mut Findings,
    ) {
        let Scores {
            name,
            total,
            base,
            changed,
        } = *scores;
        let (severity, remark) = match self.min_total.filter(|&minimum| total.is_under(minimum)) {
            None => (Severity::Note, String::new()),
            Some(minimum) if total.is_worse_than(base) => (
                Severity::Error,
                format!(", under the minimum of {minimum}%"),
            ),
            Some(minimum) => (
                Severity::Warning,
                format!(", under the minimum of {minimum}% but no worse than on the base"),
            ),
        };
        findings.add(
            severity,
            total_rule,
            "",
            format!("{name} is {total}{remark}"),
        );
        let message = format!("{name} of the changed lines is {changed}");
        match self
            .min_changed
            .filter(|&minimum| changed.is_under(minimum))
        {
            Some(minimum) => drop(findings.error(
                changed_rule,
                "",
                format!("{message}, under the minimum of {minimum}%"),
            )),
            None if changed.is_empty() => {}
            None => drop(findings.add(Severity::Note, changed_rule, "", message)),
        }
    }
}
