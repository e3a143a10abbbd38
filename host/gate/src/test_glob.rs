//! How orders and options name tests.

use globset::{Glob, GlobSet};

/// A glob for tests' ids. Ids are full of brackets, so those also stand for themselves.
pub struct TestGlob {
    pub(crate) written: String,
    readings: GlobSet,
}

impl TestGlob {
    /// Any text is a glob.
    pub fn new(written: &str) -> Self {
        let pieces: Vec<_> = written
            .split('*')
            .map(|piece| globset::escape(piece).replace('\\', "\\\\"))
            .collect();
        let readings = [Glob::new(written), Glob::new(&pieces.join("*"))];
        Self {
            written: written.into(),
            readings: GlobSet::new(readings.into_iter().flatten()).unwrap_or_default(),
        }
    }

    /// Whether it names the test with this id.
    pub fn matches(&self, id: &str) -> bool {
        id == self.written || self.readings.is_match(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_and_brackets_may_be_literal() {
        for (glob, id) in [
            ("*::b", "src/a.js::b"),
            ("*::t[1-2]", "a::t[1-2]"),
            ("*::t[12]", "a::t2"),
            ("*::a {", "x::a {"),
        ] {
            assert!(TestGlob::new(glob).matches(id), "{glob}");
        }
        assert!(!TestGlob::new("*::b").matches("a::bc"));
    }
}
