use std::fmt;

use semver::{BuildMetadata, Prerelease};
use serde::{Deserialize, Serialize};

/// Numbers with dots between them, such as `1.0`, `v2.1.3` or `2027.01`, and then a pre-release
/// and build metadata as in semantic versioning.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    written: String,
    /// Less the zeros at the end.
    numbers: Vec<u64>,
    prerelease: Prerelease,
}

impl Version {
    /// Whether this one comes strictly later.
    pub fn is_after(&self, other: &Self) -> bool {
        (&self.numbers, &self.prerelease) > (&other.numbers, &other.prerelease)
    }

    fn parse(written: String) -> Option<Self> {
        let bare = written.strip_prefix('v').unwrap_or(&written);
        let (ordered, build) = bare.split_once('+').unwrap_or((bare, ""));
        BuildMetadata::new(build).ok()?;
        let (numbers, prerelease) = ordered.split_once('-').unwrap_or((ordered, ""));
        let numbers = numbers.split('.').map(|number| number.parse().ok());
        let mut numbers: Vec<u64> = numbers.collect::<Option<_>>()?;
        while numbers.pop_if(|last| *last == 0).is_some() {}
        Some(Self {
            prerelease: Prerelease::new(prerelease).ok()?,
            numbers,
            written,
        })
    }
}

impl TryFrom<String> for Version {
    type Error = &'static str;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        Self::parse(written).ok_or("a version is numbers with dots, such as 1.0 or 2.1.0-rc.1")
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.written
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::parse(text.into()).unwrap()
    }

    #[test]
    fn versions_are_ordered_by_their_numbers() {
        let rising = [
            "0.9",
            "1-rc.2",
            "1.0.0-rc.10",
            "v1",
            "1.0.1",
            "1.9",
            "1.10",
            "2027.01",
        ];
        for pair in rising.map(version).windows(2) {
            assert!(pair[1].is_after(&pair[0]), "{pair:?}");
            assert!(!pair[0].is_after(&pair[1]), "{pair:?}");
        }
        assert!(!version("1.0.0+later").is_after(&version("1")));
        for wrong in ["", "latest", "1..2", "1.0 ", "1-a/b", "1+a\n"] {
            assert_eq!(Version::parse(wrong.into()), None, "{wrong}");
        }
    }
}
