//! The one reader of path patterns, for the configuration and for the files that checks want.

mod required_text;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

use self::required_text::RequiredText;

/// Path patterns, read as `.gitignore` reads its lines.
///
/// A pattern with no slash but at its end matches at any depth, and one that
/// matches a folder matches all below it. Negation, and a pattern that names no path, are refused.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    written: Vec<String>,
    /// Compiling takes longer than checking a few staged files, so `*`, `*.EXT` and plain names
    /// are looked up instead.
    everything: bool,
    extensions: BTreeSet<Vec<u8>>,
    names: BTreeSet<Vec<u8>>,
    others: Vec<(String, RequiredText)>,
    compiled: OnceLock<GlobSet>,
}

/// Why some text is no pattern.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    /// It starts with `!`.
    #[error("`{0}` is a negation, which these patterns do not have; list only what is meant")]
    Negated(String),
    /// It is blank, or stands for the root.
    #[error("the pattern `{0}` names no path; for every file, write `**`")]
    Blank(String),
    /// It is malformed.
    #[error(transparent)]
    Glob(#[from] globset::Error),
}

impl Patterns {
    /// Patterns that are compiled only once a path may match one. They must have passed
    /// [`compile`](Self::compile) before.
    pub fn lazy(written: Vec<String>) -> Self {
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '}', '\\', '/']);
        let mut sorted = Self::default();
        for pattern in &written {
            match pattern.strip_prefix("*.") {
                Some(rest) if is_plain(rest) && !rest.contains('.') => {
                    sorted.extensions.insert(rest.into());
                }
                _ if pattern == "*" => sorted.everything = true,
                _ if is_plain(pattern) => _ = sorted.names.insert(pattern.clone().into()),
                _ => sorted
                    .others
                    .push((pattern.clone(), RequiredText::of(pattern))),
            }
        }
        Self { written, ..sorted }
    }

    /// Compiles them now, or says which is malformed.
    pub fn compile(self) -> Result<Self, PatternError> {
        let compiled = self.glob_set()?.into();
        Ok(Self { compiled, ..self })
    }

    /// Whether any pattern matches this path from the repository's root.
    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        self.matches_file(path)
            || (!self.extensions.is_empty() && names(path).any(|it| self.has_extension(it)))
    }

    /// As [`matches`](Self::matches), but `*.js` is a kind of file and not the folder `next.js`.
    pub fn matches_file(&self, path: &Path) -> bool {
        self.everything
            || (!self.extensions.is_empty() && self.has_extension(bytes(path)))
            || (!self.names.is_empty() && names(path).any(|name| self.names.contains(name)))
            || self.matches_others(path)
    }

    /// Whether one of them is `*`.
    pub fn is_everything(&self) -> bool {
        self.everything
    }

    fn has_extension(&self, name: &[u8]) -> bool {
        let dot = name.iter().rposition(|&byte| byte == b'.');
        dot.is_some_and(|dot| self.extensions.contains(&name[dot + 1..]))
    }

    fn matches_others(&self, path: &Path) -> bool {
        let is_near = || self.others.iter().any(|(_, text)| text.is_in(bytes(path)));
        let compile = || self.glob_set().expect("they were compiled before");
        (self.compiled.get().is_some() || is_near())
            && self.compiled.get_or_init(compile).is_match(path)
    }

    fn glob_set(&self) -> Result<GlobSet, PatternError> {
        let mut set = GlobSetBuilder::new();
        for (pattern, _) in &self.others {
            let rooted = from_root(pattern)?;
            for glob in [format!("{rooted}/**"), rooted] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
        }
        Ok(set.build()?)
    }

    /// The patterns as they were written.
    pub fn written(&self) -> &[String] {
        &self.written
    }
}

impl PartialEq for Patterns {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = PatternError;

    fn try_from(written: Vec<String>) -> Result<Self, Self::Error> {
        (written.iter()).try_for_each(|pattern| from_root(pattern).map(drop))?;
        Self::lazy(written).compile()
    }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn names(path: &Path) -> impl Iterator<Item = &[u8]> {
    bytes(path).split(|&byte| byte == b'/')
}

/// The glob that matches from the repository's root.
fn from_root(pattern: &str) -> Result<String, PatternError> {
    let name = pattern.trim_end_matches('/');
    match name.strip_prefix("./").or(name.strip_prefix('/')) {
        _ if name.starts_with('!') => Err(PatternError::Negated(pattern.into())),
        _ if matches!(name.trim(), "" | ".") => Err(PatternError::Blank(pattern.into())),
        Some(rest) => Ok(rest.into()),
        None if name.contains('/') => Ok(name.into()),
        None => Ok(format!("**/{name}")),
    }
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns.written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_gitignore() {
        let cases = [
            ("*.snap", "a/b/c.snap", true),
            ("vendor", "third/vendor/x/y.c", true),
            ("vendor/", "vendor/y.c", true),
            ("vendor/**", "vendor/x/y.c", true),
            ("vendor/**", "third/vendor/y.c", false),
            ("/build", "src/build/a", false),
            ("./docs", "docs/a.md", true),
            ("docs/*.md", "docs/deep/a.md", false),
            ("**", "a/b", true),
            ("*", "a/b", true),
            ("*.egg-info", "a.egg-info/PKG-INFO", true),
            ("*.js", "a.jsx", false),
            ("*.js", "js", false),
            ("**/*.{a,b}", "x.b", true),
            ("/app/[[]id[]]/a.ts", "app/[id]/a.ts", true),
        ];
        for (pattern, path, expected) in cases {
            let patterns = Patterns::try_from(vec![pattern.to_owned()]).unwrap();
            assert_eq!(patterns.matches(path), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_kind_of_file_takes_in_no_folder() {
        let scripts = Patterns::lazy(vec!["*.js".into()]);
        assert!(scripts.matches_file("next.js/a.js".as_ref()));
        assert!(!scripts.matches_file("next.js/logo.png".as_ref()));
    }

    #[test]
    fn what_would_match_other_than_it_seems_to_is_refused() {
        let parse = |pattern: &str| Patterns::try_from(vec![pattern.to_owned()]);
        for pattern in ["", " ", "/", ".", "./", "!vendor/ours"] {
            assert!(parse(pattern).is_err(), "{pattern:?}");
        }
        assert!(parse("\\!a").unwrap().matches("!a"));
    }
}
