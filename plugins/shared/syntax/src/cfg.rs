//! Rust's conditional compilation.

use super::{Code, Language, Tokens};

const MAX_NESTING: usize = 16;

impl Code<'_> {
    /// Whether the condition in the brackets here holds under test, if an ordinary build differs.
    pub fn cfg_under_test(&self, open: usize) -> Option<bool> {
        // A bare name such as `loom` is off unless someone asks for it; a feature may be either.
        [true, false].into_iter().find_map(|features| {
            let usual = |at| {
                matches!(self.word(at), "unix" | "debug_assertions")
                    || features && self.word(at + 1) == "="
            };
            let [tested, plain] = [true, false].map(|test| self.holds(open + 1, test, &usual, 0));
            (tested != plain).then_some(tested)
        })
    }

    fn holds(&self, at: usize, test: bool, others: &dyn Fn(usize) -> bool, nesting: usize) -> bool {
        let parts = || {
            let parts = self.split(self.inside(at + 1), &[","]).into_iter();
            parts.map(|part| {
                nesting < MAX_NESTING && self.holds(part.start, test, others, nesting + 1)
            })
        };
        match self.word(at) {
            "test" => test,
            "all" => parts().all(|holds| holds),
            "any" => parts().any(|holds| holds),
            "not" => !parts().any(|holds| holds),
            _ => others(at),
        }
    }

    /// The Rust items that are compiled for tests alone, in order and not nested.
    pub fn test_sections(&self) -> Vec<Tokens> {
        let (mut sections, mut at) = (Vec::new(), 0);
        while self.language == Language::Rust && at < self.tokens.len() {
            let only_tests = self.spells(at, &["#", "[", "cfg", "("])
                && [true, false]
                    .iter()
                    .all(|&others| !self.holds(at + 4, false, &|_| others, 0));
            let is_test =
                self.spells(at, &["#", "["]) && self.before(self.partner(at + 1)) == "test";
            if self.spells(at, &["#", "!", "[", "cfg", "(", "test", ")"]) && at == 0 {
                sections.push(0..self.tokens.len());
            } else if (only_tests || is_test) && self.starts_item(at) {
                sections.push(at..self.block_after(at).end);
            }
            at = sections.last().map_or(0, |last| last.end).max(at + 1);
        }
        sections
    }

    /// Whether the Rust attribute here is on an item, not on a statement or an expression.
    pub fn starts_item(&self, attribute: usize) -> bool {
        const ITEMS: [&str; 14] = [
            "pub",
            "mod",
            "fn",
            "use",
            "impl",
            "struct",
            "enum",
            "trait",
            "type",
            "const",
            "static",
            "extern",
            "async",
            "macro_rules",
        ];
        ITEMS.contains(&self.word(self.past_attributes(attribute)))
    }

    /// The first token from here that is in no Rust attribute.
    pub fn past_attributes(&self, mut at: usize) -> usize {
        while self.spells(at, &["#", "["]) {
            at = self.after(at + 1);
        }
        at
    }
}
