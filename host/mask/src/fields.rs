//! Masks every text in a record, whatever its type, so that a new field cannot be forgotten.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::escapes::Unescaped;
use crate::masker::Search;
use crate::{MASK, Masker, inert, is_active};

/// The fields that are prose even if they hold one word. Elsewhere a single word is an id, a branch or
/// a path, which has to keep its meaning although a variable such as `GITHUB_SHA` has the same value.
const PROSE: [&str; 13] = [
    "approach", "cannot", "chosen", "message", "question", "reason", "rejected", "risk",
    "rollback", "rulings", "summary", "text", "title",
];

impl Masker {
    /// The record, with each string in it as [`text`](Self::text) leaves it.
    pub fn record<T: Serialize + DeserializeOwned>(&self, record: T) -> serde_json::Result<T> {
        match self.json(&serde_json::to_string(&record)?) {
            Cow::Borrowed(_) => Ok(record),
            Cow::Owned(masked) => serde_json::from_str(&masked),
        }
    }

    /// As [`record`](Self::record), for one that is written as JSON. What is not JSON is masked as text.
    pub fn json<'t>(&self, json: &'t str) -> Cow<'t, str> {
        if self.is_clean(json) {
            return json.into();
        }
        let Ok(mut value) = serde_json::from_str(json) else {
            return self.text(json);
        };
        if self.mask_fields("", &mut value) {
            value.to_string().into()
        } else {
            json.into()
        }
    }

    /// Whether JSON has nothing to mask. One look at many records is much faster than one at each.
    pub fn is_clean(&self, json: &str) -> bool {
        let read = Unescaped::of(json.as_bytes());
        !json.contains(is_active)
            && !read.is_some_and(|read| String::from_utf8_lossy(&read.text).contains(is_active))
            && !self.finds_secret(json.as_bytes())
    }

    /// Returns whether anything changed.
    fn mask_fields(&self, field: &str, value: &mut Value) -> bool {
        let mut changed = false;
        match value {
            Value::String(text) => changed = self.mask_field(field, text),
            Value::Array(items) => {
                (items.iter_mut()).for_each(|item| changed |= self.mask_fields(field, item));
            }
            Value::Object(fields) => {
                for (mut name, mut inner) in std::mem::take(fields) {
                    changed |= self.mask_field("", &mut name) | self.mask_fields(&name, &mut inner);
                    fields.insert(name, inner);
                }
            }
            _ => {}
        }
        changed
    }

    fn mask_field(&self, field: &str, text: &mut String) -> bool {
        let is_prose =
            PROSE.contains(&field) || text.contains(char::is_whitespace) || text.contains("::");
        let search = if is_prose {
            Search::All
        } else {
            Search::Shapes
        };
        match self.text_without(search, text) {
            Cow::Borrowed(_) => false,
            Cow::Owned(masked) => {
                *text = masked;
                true
            }
        }
    }
}

/// Whether masking can make `masked` of `original`, whichever secrets were known at the time.
pub fn is_masked_form(masked: &Value, original: &Value) -> bool {
    match (masked, original) {
        (Value::String(masked), Value::String(original)) => {
            masked == original || fills_in(masked, &inert(original))
        }
        (Value::Array(masked), Value::Array(original)) => {
            masked.len() == original.len()
                && (masked.iter().zip(original)).all(|(one, other)| is_masked_form(one, other))
        }
        (Value::Object(masked), Value::Object(original)) => {
            let fits = |(name, one)| original.get(name).is_some_and(|it| is_masked_form(one, it));
            masked.len() == original.len() && masked.iter().all(fits)
        }
        _ => masked == original,
    }
}

/// Whether the text is the same but for what stands in each mask's place.
fn fills_in(masked: &str, text: &str) -> bool {
    let mut parts = masked.split(MASK);
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let mut parts = Vec::from_iter(parts.map(without_addition));
    let Some(last) = parts.pop() else {
        return rest.is_empty();
    };
    let rest = parts
        .into_iter()
        .try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// The text after a mask, less the tag or the space that may have been put there.
fn without_addition(after: &str) -> &str {
    match after.split_at_checked(5) {
        Some((tag, rest)) if tag.starts_with('#') => rest,
        _ if after.starts_with(" ]>") => &after[1..],
        _ => after,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::masker::tests::{VALUE, knowing};

    #[test]
    fn prose_is_masked_and_an_id_keeps_its_meaning() {
        let record = json!({
            "commit": VALUE,
            "summary": VALUE,
            "new": [format!("with {VALUE}"), "tok_12345678", "\u{8}"],
            "proofs": {format!("t::a[{VALUE}]"): 1},
        });
        let masked = json!({
            "commit": VALUE,
            "summary": "[secret]",
            "new": ["with [secret]", "[secret]", "\\u{8}"],
            "proofs": {"t::a[[secret]]": 1},
        });
        assert_eq!(knowing("ANY", VALUE).record(record).unwrap(), masked);
    }

    #[test]
    fn a_masked_record_fits_its_original_and_no_other() {
        let original = json!({"a": [format!("x {VALUE} y\x1b name=\"tok_12345678\" z")], "b": 1});
        let masked = knowing("ANY", VALUE).record(original.clone()).unwrap();
        assert!(masked != original && is_masked_form(&masked, &original));
        for (this, that) in [("x ", "w "), (" y", " w"), (" z", " zz"), (":1", ":2")] {
            let other = serde_json::from_str(&original.to_string().replace(this, that)).unwrap();
            assert!(!is_masked_form(&masked, &other), "{other}");
        }
        assert!(!is_masked_form(&json!("a"), &json!("ab")));
    }
}
