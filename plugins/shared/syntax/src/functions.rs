//! Finds functions and tests.

use super::{Code, Kind, Language, Tokens};

/// The most tokens between a function's name and its parameters, or those and its body.
const MAX_SIGNATURE: usize = 64;

const KEYWORDS: [&str; 10] = [
    "if",
    "for",
    "while",
    "switch",
    "catch",
    "try",
    "synchronized",
    "with",
    "function",
    "func",
];

/// A function that has a name.
#[derive(Clone)]
pub struct Function {
    /// The token that names it, which may be a string, as in `{"__eq__": lambda a, b: True}`.
    pub name: usize,
    /// Without their brackets.
    pub parameters: Tokens,
    /// Without its braces.
    pub body: Tokens,
    /// Its last expression is its result, with no `return`.
    pub yields_tail: bool,
}

/// A test or, in JavaScript, a group of them.
pub struct Test {
    /// Its function's name, or its title.
    pub name: String,
    /// With its decorators or attributes.
    pub tokens: Tokens,
}

impl Code<'_> {
    pub(super) fn find_functions(&self) -> Vec<Function> {
        let named = (0..self.tokens.len()).filter(|&at| !self.is(at, Kind::Punctuation));
        named
            .filter_map(|at| self.declared(at).or_else(|| self.assigned(at)))
            .collect()
    }

    /// `def name(…):`, `fn name(…) {`, `name(…) {` and the like.
    fn declared(&self, name: usize) -> Option<Function> {
        let is_declaration = match self.language {
            Language::Python => self.before(name) == "def",
            Language::Rust => self.before(name) == "fn",
            Language::Go => matches!(self.before(name), "func" | ")"),
            _ => self.word(name + 1) == "(" && !matches!(self.before(name), "." | "new" | "@"),
        };
        if !is_declaration || !self.is(name, Kind::Name) || KEYWORDS.contains(&self.word(name)) {
            return None;
        }
        let ahead = |from| {
            self.outermost(from..self.statement_at(name).end)
                .take(MAX_SIGNATURE)
        };
        let open = ahead(name).find(|&at| self.word(at) == "(")?;
        let has_result = matches!(self.word(self.after(open)), "{" | ":" | "throws");
        let body = self.block_after(name);
        let has_body = match self.language {
            Language::Python => true,
            Language::Rust | Language::Go => self.before(body.start) == "{",
            _ => has_result && self.before(body.start) == "{",
        };
        has_body.then(|| Function {
            name,
            parameters: self.inside(open),
            body,
            yields_tail: self.language == Language::Rust,
        })
    }

    /// `name = lambda …`, `name: (…) => …`, `"name", function (…) {` and the like.
    fn assigned(&self, name: usize) -> Option<Function> {
        let mut at = self.value_of(name)?;
        at += usize::from(self.word(at) == "async");
        let (parameters, start) = match self.word(at) {
            "lambda" => {
                let colon = (at..at + MAX_SIGNATURE).find(|&at| self.word(at) == ":")?;
                (at + 1..colon, colon + 1)
            }
            "function" => {
                let open = (at + 1..at + 3).find(|&at| self.word(at) == "(")?;
                (self.inside(open), self.statement_at(open).end)
            }
            _ if self.language != Language::JavaScript => return None,
            "(" => {
                let typed = usize::from(self.word(self.after(at)) == ":") * 2;
                let arrow = Some(self.after(at) + typed).filter(|&at| self.word(at) == "=>")?;
                (self.inside(at), arrow + 1)
            }
            _ if self.word(at + 1) == "=>" => (at..at + 1, at + 2),
            _ => return None,
        };
        let is_block = self.language == Language::JavaScript && self.word(start) == "{";
        Some(Function {
            name,
            parameters,
            body: if is_block {
                self.inside(start)
            } else {
                self.expression_at(start)
            },
            yields_tail: !is_block,
        })
    }

    /// Where the value starts that is given to the name or key at this token.
    pub fn value_of(&self, name: usize) -> Option<usize> {
        let is_key = self.is(name, Kind::Text);
        let sign = name + 1 + usize::from(is_key && self.word(name + 1) == "]");
        let gives = matches!(self.word(sign), "=" | ":") || is_key && self.word(sign) == ",";
        gives.then_some(sign + 1)
    }

    /// The bodies of the functions that are not inside another, in order.
    pub fn outer_bodies(&self) -> Vec<Tokens> {
        let mut bodies: Vec<_> = self
            .functions
            .iter()
            .map(|function| function.body.clone())
            .collect();
        bodies.dedup_by(|inner, outer| inner.end <= outer.end);
        bodies
    }

    /// What a function is called.
    pub fn name_of(&self, function: &Function) -> &str {
        &self.tokens[function.name].text
    }

    /// In the order of their first tokens.
    pub fn tests(&self) -> Vec<Test> {
        if self.language == Language::JavaScript {
            return (0..self.tokens.len())
                .filter_map(|at| self.test_call(at))
                .collect();
        }
        let test = |function: &Function| {
            let (name, start) = (self.name_of(function), self.head_of(function));
            let marks = start..function.name;
            let is_test = name.starts_with("test")
                || name.starts_with("Test")
                || marks.into_iter().any(|at| {
                    matches!(self.word(at), "test" | "rstest") || self.word(at).ends_with("Test")
                });
            is_test.then(|| Test {
                name: name.into(),
                tokens: start..function.body.end,
            })
        };
        self.functions.iter().filter_map(test).collect()
    }

    /// The first token of a function, with its decorators or attributes.
    pub fn head_of(&self, function: &Function) -> usize {
        let above = self.statements[..self.statement_index(function.name)]
            .iter()
            .rev();
        let decorators = above.map(|statement| statement.tokens.start);
        let decorators =
            decorators.take_while(|&at| self.language == Language::Python && self.word(at) == "@");
        decorators
            .last()
            .unwrap_or(self.statement_at(function.name).start)
    }

    /// `test("name", …)`, `it.skip("name", …)`, `describe(…)` and the like.
    fn test_call(&self, start: usize) -> Option<Test> {
        let name = self.word(start);
        let plain = name.strip_prefix(['x', 'f']).unwrap_or(name);
        if !matches!(plain, "test" | "it" | "describe" | "suite") {
            return None;
        }
        let mut open = start + 1;
        while self.word(open) == "." {
            open += 2;
        }
        if self.word(open) == "(" && self.word(self.after(open)) == "(" {
            open = self.after(open);
        }
        (self.word(open) == "(" && self.is(open + 1, Kind::Text)).then(|| Test {
            name: self.tokens[open + 1].text.to_string(),
            tokens: start..self.after(open),
        })
    }
}
