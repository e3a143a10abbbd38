//! How many tests a verdict rests on.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// The results of a change's own tests, over all commands. Each test is in one count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct TestCounts {
    /// They pass with the change.
    pub passed: usize,
    /// They fail with the change, and are new or do not fail on the base.
    pub failed: usize,
    /// They fail with the change and on the base.
    pub failed_on_both: usize,
    /// They did not run, or were expected to fail.
    pub skipped: usize,
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.failed_on_both += other.failed_on_both;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.passed == 1 { "" } else { "s" };
        write!(
            out,
            "{} test{plural} passed, {} failed",
            self.passed, self.failed
        )?;
        if self.failed_on_both > 0 {
            write!(out, ", {} failed on the base too", self.failed_on_both)?;
        }
        if self.skipped > 0 {
            write!(out, ", {} skipped", self.skipped)?;
        }
        Ok(())
    }
}
