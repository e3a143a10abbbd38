//! A light reading of source code: tokens, statements, functions, tests, and what names stand for.
//!
//! It takes any text, since a check has to judge files that no parser accepts.

mod cfg;
mod changed_tests;
mod functions;
mod lex;
mod names;
mod skips;
mod statements;
mod strings;

use std::collections::BTreeMap;
use std::ops::Range;

pub use changed_tests::changed_tests;
pub use functions::{Function, Test};
pub use lex::{Comment, Kind, Token, lex, same_length_text};
pub use names::{Reference, is_below};
pub use statements::Statement;
pub use strings::holds;

/// A run of tokens.
pub type Tokens = Range<usize>;

/// A language that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Language {
    Python,
    /// TypeScript too.
    JavaScript,
    Rust,
    Go,
    Java,
}

impl Language {
    /// Each ending of a file's name that is known.
    pub const EXTENSIONS: [(&str, Self); 12] = [
        ("py", Self::Python),
        ("js", Self::JavaScript),
        ("cjs", Self::JavaScript),
        ("mjs", Self::JavaScript),
        ("jsx", Self::JavaScript),
        ("ts", Self::JavaScript),
        ("cts", Self::JavaScript),
        ("mts", Self::JavaScript),
        ("tsx", Self::JavaScript),
        ("rs", Self::Rust),
        ("go", Self::Go),
        ("java", Self::Java),
    ];

    /// By the ending of a file's name.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        let known = Self::EXTENSIONS
            .iter()
            .find(|(known, _)| *known == extension);
        known.map(|&(_, language)| language)
    }
}

/// One version of one file.
pub struct Code<'a> {
    /// What it is written in.
    pub language: Language,
    /// Its text.
    pub source: &'a str,
    /// In order.
    pub tokens: Vec<Token<'a>>,
    /// In order.
    pub comments: Vec<Comment<'a>>,
    /// In order.
    pub statements: Vec<Statement>,
    /// In the order of their names.
    pub functions: Vec<Function>,
    /// In the order of their first tokens.
    pub references: Vec<Reference>,
    /// The modules that it imports.
    pub imports: Vec<(usize, String)>,
    partners: Vec<usize>,
    /// Names that are bound to a fixed string.
    constants: BTreeMap<String, String>,
}

impl<'a> Code<'a> {
    /// Reads any text.
    pub fn read(language: Language, source: &'a str) -> Self {
        let (tokens, comments) = lex::lex(language, source);
        let mut code = Self {
            language,
            source,
            partners: pair_brackets(&tokens),
            tokens,
            comments,
            statements: Vec::new(),
            functions: Vec::new(),
            references: Vec::new(),
            imports: Vec::new(),
            constants: BTreeMap::new(),
        };
        code.statements = code.split_statements();
        code.functions = code.find_functions();
        code.bind_constants();
        (code.references, code.imports) = names::resolve(&code);
        code
    }

    /// The token's text, unless it is a string or there is none.
    pub fn word(&self, at: usize) -> &str {
        let token = self.tokens.get(at).filter(|token| token.kind != Kind::Text);
        token.map_or("", |token| &token.text)
    }

    /// The word before this token.
    pub fn before(&self, at: usize) -> &str {
        self.word(at.wrapping_sub(1))
    }

    /// Whether there is a token of this kind here.
    pub fn is(&self, at: usize, kind: Kind) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == kind)
    }

    /// Whether this is a name that is not a member of something else.
    pub fn is_root(&self, at: usize) -> bool {
        self.is(at, Kind::Name) && !matches!(self.before(at), "." | "::")
    }

    /// Whether these words follow one another from here.
    pub fn spells(&self, at: usize, words: &[&str]) -> bool {
        words
            .iter()
            .zip(at..)
            .all(|(word, at)| self.word(at) == *word)
    }

    /// Whether one of the tokens is one of the words.
    pub fn has_any(&self, mut tokens: Tokens, words: &[&str]) -> bool {
        tokens.any(|at| words.contains(&self.word(at)))
    }

    /// For a bracket, the index of its partner; for any other token, its own.
    pub fn partner(&self, at: usize) -> usize {
        self.partners.get(at).copied().unwrap_or(at)
    }

    /// What the bracket that opens here holds.
    pub fn inside(&self, open: usize) -> Tokens {
        open + 1..self.partner(open).max(open + 1)
    }

    /// The index after this token, or after the group that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// For `(x).y`, `(await x).y` and `(x as T).y`, where x is `start..end`, the index of the dot.
    pub fn past_grouping(&self, start: usize, end: usize) -> Option<usize> {
        let open = start.checked_sub(1 + usize::from(self.before(start) == "await"))?;
        let is_call =
            self.is(open.wrapping_sub(1), Kind::Name) && self.statement_at(open).start < open;
        let next = self.after(open);
        (self.word(open) == "(" && !is_call && next > end && matches!(self.word(next), "." | "["))
            .then_some(next)
    }

    /// The tokens that are not inside a bracket.
    pub fn outermost(&self, tokens: Tokens) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(tokens.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < tokens.end)
    }

    /// The parts between separators that are not inside a bracket.
    pub fn split(&self, tokens: Tokens, separators: &[&str]) -> Vec<Tokens> {
        let cuts = self.outermost(tokens.clone());
        let cuts = cuts.filter(|&at| separators.contains(&self.word(at)));
        let mut start = tokens.start;
        cuts.chain([tokens.end])
            .map(|end| std::mem::replace(&mut start, end + 1)..end)
            .filter(|part| !part.is_empty())
            .collect()
    }

    /// The tokens in a form that no formatter changes.
    pub fn fingerprint(&self, tokens: Tokens) -> String {
        let kept = tokens.filter(|&at| !matches!(self.word(at), "(" | ")" | "," | ";" | "{" | "}"));
        kept.filter_map(|at| self.tokens.get(at))
            .flat_map(|token| [&*token.text, " "])
            .collect()
    }

    /// The bytes that these tokens take.
    pub fn span(&self, tokens: &Tokens) -> Range<usize> {
        match self.tokens.get(tokens.clone()).unwrap_or_default() {
            [] => 0..0,
            [first, ..] => first.offset..self.tokens[tokens.end - 1].end,
        }
    }

    /// The references that start among these tokens.
    pub fn references_in(&self, tokens: &Tokens) -> &[Reference] {
        let first = |at| {
            self.references
                .partition_point(|found| found.tokens.start < at)
        };
        &self.references[first(tokens.start)..first(tokens.end)]
    }
}

/// Whether a token is in one of these runs, which are in order and do not overlap.
pub fn within(runs: &[Tokens], at: usize) -> bool {
    let next = runs.get(runs.partition_point(|run| run.end <= at));
    next.is_some_and(|run| run.contains(&at))
}

fn pair_brackets(tokens: &[Token]) -> Vec<usize> {
    let mut partners: Vec<usize> = (0..tokens.len()).collect();
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match (token.kind, &*token.text) {
            (Kind::Punctuation, "(" | "[" | "{") => open.push(at),
            (Kind::Punctuation, ")" | "]" | "}") => {
                if let Some(start) = open.pop() {
                    partners.swap(start, at);
                }
            }
            _ => {}
        }
    }
    partners
}
