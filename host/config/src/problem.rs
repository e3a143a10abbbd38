use std::ops::Range;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A fault in a file that a user wrote, with all that is needed to point at it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    /// The file, as the user would name it.
    pub file: String,
    /// Its whole text.
    pub text: String,
    /// The bytes of `text` that are at fault, if the fault has a place.
    pub span: Option<Range<usize>>,
    /// What is wrong.
    pub message: String,
    /// The name that was probably meant, for a name that is unknown.
    pub nearest: Option<String>,
}

impl Problem {
    pub(crate) fn new(
        file: &str,
        text: &str,
        span: Option<Range<usize>>,
        message: &str,
    ) -> Box<Self> {
        let unknown = UnknownName::parse(message);
        let nearest = unknown
            .as_ref()
            .and_then(|name| nearest(name.given, name.known.iter().copied()));
        Box::new(Self {
            file: file.into(),
            text: text.into(),
            span,
            nearest: nearest.map(String::from),
            message: message
                .replace("unknown field", "unknown key")
                .replace("unknown variant", "unknown value"),
        })
    }

    /// Reads a file's bytes as text, less its byte order mark.
    pub fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<&'a str, Box<Self>> {
        match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}')),
            _ => Err(Self::new(
                file,
                "",
                None,
                "the file is not UTF-8 text; save it as UTF-8",
            )),
        }
    }
}

/// Parses the bytes of the TOML file that users know as `file`.
pub fn parse_toml<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T, Box<Problem>> {
    let text = Problem::decode(file, bytes)?;
    toml::from_str(text).map_err(|error| Problem::new(file, text, error.span(), error.message()))
}

/// As [`parse_toml`], unless its `format` is past `newest`. That is looked at first, because a
/// newer format may have keys that `T` does not know.
pub fn parse_versioned<T: DeserializeOwned>(
    file: &str,
    bytes: &[u8],
    newest: u32,
) -> Result<T, Box<Problem>> {
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(default)]
        format: u32,
    }
    match parse_toml(file, bytes)? {
        Versioned { format } if format > newest => {
            let message = format!(
                "a newer ringfence wrote this file: it has format {format}, and this one reads {newest}"
            );
            Err(Problem::new(file, "", None, &message))
        }
        _ => parse_toml(file, bytes),
    }
}

/// The names in serde's "unknown field `a`, expected one of `b`, `c`", which it offers only as text.
struct UnknownName<'a> {
    given: &'a str,
    known: Vec<&'a str>,
}

impl<'a> UnknownName<'a> {
    fn parse(message: &'a str) -> Option<Self> {
        let mut quoted = message
            .strip_prefix("unknown ")?
            .split('`')
            .skip(1)
            .step_by(2);
        Some(Self {
            given: quoted.next()?,
            known: quoted.collect(),
        })
    }
}

/// The known name that is most like the given one, if any is like it at all.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.to_lowercase();
    // Edit distance catches swapped letters in short names, and Jaro-Winkler a shared beginning.
    let likeness = |name| {
        strsim::jaro_winkler(&given, name).max(strsim::normalized_damerau_levenshtein(&given, name))
    };
    known
        .into_iter()
        .map(|name| (likeness(name), name))
        .filter(|(likeness, _)| *likeness > 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
