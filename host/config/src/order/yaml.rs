//! YAML in which every scalar is the text that was written: `007`, `1.10`, `off` and `null` stay as they are.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, NonFiniteFloatPolicy, Spanned};

use crate::problem::lookalike_in;

pub(super) enum Node {
    Empty,
    Text(String),
    List(Vec<Node>),
    Mapping(Vec<Entry>),
}

pub(super) struct Entry {
    pub(super) key: String,
    /// The key's bytes in the document.
    pub(super) span: Range<usize>,
    pub(super) value: Node,
}

impl Node {
    /// A list's items. People write a single one without brackets.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        match self {
            Self::List(items) => items.into_iter(),
            Self::Empty => Vec::new().into_iter(),
            one => vec![one].into_iter(),
        }
    }
}

/// The entries of a document that is a mapping or empty. Else the line at fault, and why.
pub(super) fn mapping(yaml: &str) -> Result<Vec<Entry>, (Range<usize>, String)> {
    let options =
        serde_saphyr::options! { non_finite_float_policy: NonFiniteFloatPolicy::PassThrough };
    let (place, reason) =
        match serde_saphyr::from_str_with_options::<Spanned<Parsed>>(yaml, options) {
            Ok(parsed) => match (parsed.referenced, as_written(parsed, yaml)) {
                (_, Node::Mapping(entries)) => return Ok(entries),
                (_, Node::Empty) => return Ok(Vec::new()),
                (place, _) => (Some(place), "each line is `key: value`".to_owned()),
            },
            Err(error) => (error.location(), error.without_snippet().to_string()),
        };
    let line = line_at(yaml, place.map_or(1, |it| it.line() as usize));
    // The parser counts lines from the document's start, which is not the file's.
    let reason = reason.split(" at line ").next().unwrap_or_default();
    let advice = match &yaml[line.clone()] {
        line if line.starts_with('\t') => Some("indent with spaces, not with a tab"),
        line if line.contains('*') => Some("a value that starts with `*` needs quotes"),
        _ => lookalike_in(&yaml[..line.end]),
    };
    let advice = advice.map(|it| format!("; {it}")).unwrap_or_default();
    Err((line, format!("{reason}{advice}")))
}

fn span(place: Location, yaml: &str) -> Range<usize> {
    let (start, length) = (place.span().byte_offset(), place.span().byte_len());
    let (start, length) = (start.unwrap_or(0) as usize, length.unwrap_or(0) as usize);
    yaml.floor_char_boundary(start)..yaml.floor_char_boundary(start + length)
}

/// A parser that runs out of input blames what follows the last line.
fn line_at(text: &str, number: usize) -> Range<usize> {
    let number = number.min(text.trim_end().lines().count());
    let before = text.split_inclusive('\n').take(number.saturating_sub(1));
    let start = before.map(str::len).sum();
    start..start + text[start..].lines().next().map_or(0, str::len)
}

fn as_written(parsed: Spanned<Parsed>, yaml: &str) -> Node {
    let entry = |(key, value): (Spanned<String>, _)| Entry {
        span: span(key.referenced, yaml),
        key: key.value,
        value: as_written(value, yaml),
    };
    let written = &yaml[span(parsed.defined, yaml)];
    match parsed.value {
        Parsed::Null if written != "~" && !written.eq_ignore_ascii_case("null") => Node::Empty,
        Parsed::Text(text) => Node::Text(text),
        Parsed::Null | Parsed::Converted => Node::Text(written.into()),
        Parsed::List(items) => {
            Node::List(items.into_iter().map(|it| as_written(it, yaml)).collect())
        }
        Parsed::Mapping(entries) => Node::Mapping(entries.into_iter().map(entry).collect()),
    }
}

/// A node as the parser gives it.
enum Parsed {
    Null,
    Text(String),
    /// A number or a boolean, whose spelling only the document has.
    Converted,
    List(Vec<Spanned<Parsed>>),
    Mapping(Vec<(Spanned<String>, Spanned<Parsed>)>),
}

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyNode)
    }
}

struct AnyNode;

impl<'de> Visitor<'de> for AnyNode {
    type Value = Parsed;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("text, a list or a mapping")
    }

    fn visit_unit<E: Error>(self) -> Result<Parsed, E> {
        Ok(Parsed::Null)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Parsed, E> {
        Ok(Parsed::Text(text.into()))
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<Parsed, E> {
        Ok(Parsed::Converted)
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Parsed, E> {
        Ok(Parsed::Converted)
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Parsed, E> {
        Ok(Parsed::Converted)
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Parsed, E> {
        Ok(Parsed::Converted)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Parsed, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Parsed::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Parsed, A::Error> {
        let entries = std::iter::from_fn(|| mapping.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Parsed::Mapping)
    }
}
