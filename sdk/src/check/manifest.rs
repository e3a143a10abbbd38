use super::{Extent, Literal, Manifest, Wants, api};

/// One thing that a check looks for. Declare it with [`rule!`](super::rule).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Lower case with dashes. Users see it as `CHECK/RULE`.
    pub id: &'static str,
    /// Markdown for users, as in a doc comment: one leading space is dropped from each line.
    pub doc: &'static str,
}

/// Declares [`Rule`] constants. Their doc comments are what users read.
#[doc(hidden)]
#[macro_export]
macro_rules! __rule {
    ($($(#[doc = $line:literal])+ $visibility:vis const $name:ident = $id:literal;)+) => {$(
        $(#[doc = $line])+
        $visibility const $name: $crate::check::Rule = $crate::check::Rule {
            id: $id,
            doc: concat!($($line, "\n"),+),
        };
    )+};
}

impl From<Rule> for api::Rule {
    fn from(rule: Rule) -> Self {
        let lines = rule
            .doc
            .lines()
            .map(|line| line.strip_prefix(' ').unwrap_or(line));
        Self {
            id: rule.id.into(),
            doc: lines.collect::<Vec<_>>().join("\n"),
        }
    }
}

impl Manifest {
    /// A check with these rules that wants every regular file, whole, and nothing else.
    pub fn new(about: &str, rules: impl IntoIterator<Item = Rule>) -> Self {
        Self {
            about: about.into(),
            rules: rules.into_iter().map(Into::into).collect(),
            wants: Wants::default(),
        }
    }

    /// The same check, asking to see something else.
    pub fn wanting(self, wants: Wants) -> Self {
        Self { wants, ..self }
    }
}

impl Literal {
    /// This very text, which matters only to this rule.
    pub fn of(rule: Rule, text: &str) -> Self {
        Self {
            text: text.into(),
            any_case: false,
            rule: Some(rule.id.into()),
        }
    }
}

impl From<&str> for Literal {
    /// This text in any ASCII letter case, for every rule.
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            any_case: true,
            rule: None,
        }
    }
}

impl Default for Wants {
    /// Every regular file, whole, and nothing else.
    fn default() -> Self {
        Self {
            files: vec!["*".into()],
            literals: Vec::new(),
            extent: Extent::Whole,
            text_only: false,
            links: false,
            tree: false,
            diff: false,
            history: false,
            history_rules: Vec::new(),
            reports: Vec::new(),
            fixes: false,
        }
    }
}
