use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// Path patterns, read as `.gitignore` reads its lines.
///
/// A pattern with no slash but at its end matches at any depth, and one that
/// matches a folder matches all below it. There is no negation.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns {
    written: Vec<String>,
    set: GlobSet,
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
    type Error = globset::Error;

    fn try_from(written: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in &written {
            let name = pattern.trim_end_matches('/');
            let rooted = match name.strip_prefix("./").or(name.strip_prefix('/')) {
                Some(rest) => rest.to_owned(),
                None if name.contains('/') => name.to_owned(),
                None => format!("**/{name}"),
            };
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
}
