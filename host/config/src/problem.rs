//! Faults in what users write, worded for them, and the one way in which TOML is read.

use std::ops::Range;

use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Serde's and Rust's words, and those that users know for the same.
const PLAIN_WORDS: [(&str, &str); 10] = [
    ("unknown field", "unknown key"),
    ("missing field", "missing key"),
    ("unknown variant", "unknown value"),
    ("expected f64", "expected a number"),
    ("expected u32", "expected a whole number"),
    ("expected u64", "expected a whole number"),
    ("expected a nonzero u32", "expected a whole number above 0"),
    ("expected a sequence", "expected a list in brackets"),
    ("expected struct", "expected a table for"),
    (
        "expected a duration",
        r#"expected a time, such as "90s" or "2h""#,
    ),
];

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
            message: (PLAIN_WORDS.iter()).fold(message.into(), |said: String, (from, to)| {
                said.replace(from, to)
            }),
        })
    }

    /// A fault that has no place in the file.
    pub(crate) fn of_file(file: &str, message: &str) -> Box<Self> {
        Self::new(file, "", None, message)
    }

    /// Reads a file's bytes as text, less its byte order mark.
    pub fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<&'a str, Box<Self>> {
        match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(text.trim_start_matches('\u{feff}')),
            _ => Err(Self::of_file(
                file,
                "the file is not UTF-8 text; save it as UTF-8",
            )),
        }
    }
}

/// Parses the bytes of the TOML file that users know as `file`.
pub fn parse_toml<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T, Box<Problem>> {
    let text = Problem::decode(file, bytes)?;
    toml::from_str(text).map_err(|error| {
        // The parser may stop just before the character that it cannot take.
        let around =
            |span: Range<usize>| text.get(span.start..text.ceil_char_boundary(span.end + 1));
        let message = match error.span().and_then(around).and_then(lookalike_in) {
            Some(advice) if text.parse::<toml::Table>().is_err() => {
                format!("{}; {advice}", error.message())
            }
            _ => error.message().into(),
        };
        Problem::new(file, text, error.span(), &message)
    })
}

/// What to say of a character that came from a web page or a word processor, and looks like syntax.
pub(crate) fn lookalike_in(text: &str) -> Option<&'static str> {
    text.chars().find_map(|letter| match letter {
        '\u{a0}' => Some("there is a no-break space; write a plain one"),
        '“' | '”' | '‘' | '’' => Some("there are curly quotes; write plain quotes"),
        _ => None,
    })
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
            Err(Problem::of_file(file, &message))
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
        let by_edits = strsim::normalized_damerau_levenshtein(&given, name);
        let by_start = strsim::jaro_winkler(&given, name);
        (by_edits > 0.6 || by_start > 0.8).then_some((by_edits.max(by_start), name))
    };
    let alike = known.into_iter().filter_map(likeness);
    alike
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}
