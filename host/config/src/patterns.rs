use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// Path patterns, read as `.gitignore` reads its lines.
///
/// A pattern with no slash but at its end matches at any depth, and one that
/// matches a folder matches all below it. Negation, and a pattern that names no path, are refused.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    written: Vec<String>,
    set: GlobSet,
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
    /// Whether any pattern matches this path from the repository's root.
    pub fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.set.is_match(path)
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
        let mut set = GlobSetBuilder::new();
        for pattern in &written {
            let rooted = from_root(pattern)?;
            for glob in [format!("{rooted}/**"), rooted] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
        }
        Ok(Self {
            set: set.build()?,
            written,
        })
    }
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
        ];
        for (pattern, path, expected) in cases {
            let patterns = Patterns::try_from(vec![pattern.to_owned()]).unwrap();
            assert_eq!(patterns.matches(path), expected, "{pattern} on {path}");
        }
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
