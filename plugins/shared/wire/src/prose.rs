//! Carries the long texts of an outside agent's request past the JSON parser, as they came.
//!
//! They are most of its bytes and vetting never reads them, so unescaping them only to escape
//! them again would be most of a call's cost.

use std::ops::Range;

use ringfence_sdk::provider::Question;
use serde_json::Value;

/// No vetting reads a string under one of these keys.
const KEYS: &[&str] = &[
    "arguments",
    "content",
    "data",
    "description",
    "encrypted_content",
    "input",
    "instructions",
    "output",
    "signature",
    "system",
    "text",
    "thinking",
];

/// A shorter string is not worth the detour.
const SHORTEST: usize = 64;

/// A stand-in is a NUL and a number. JSON has one way to spell that NUL, and every string that
/// starts so is set aside too, so a request cannot bring stand-ins of its own.
const STAND_IN: &str = r#""\u0000"#;

/// The texts that were taken out of a request.
#[derive(Default)]
pub(crate) struct Prose {
    source: String,
    /// Each with its quotes.
    literals: Vec<Range<usize>>,
}

impl Prose {
    /// Leaves a stand-in for each text. A body with a broken string stays as it is, for the parser to name.
    pub(crate) fn take(question: &mut Question) -> Self {
        let Question::Relayed(request) = question else {
            return Self::default();
        };
        let Some(literals) = find(&request.body) else {
            return Self::default();
        };
        let (source, mut from) = (std::mem::take(&mut request.body), 0);
        for (number, literal) in literals.iter().enumerate() {
            let before = &source[from..literal.start];
            (request.body).extend([before, STAND_IN, &number.to_string(), "\""]);
            from = literal.end;
        }
        request.body += &source[from..];
        Self { source, literals }
    }

    /// The bytes that they came in.
    pub(crate) fn size(&self) -> usize {
        self.source.len()
    }

    /// Appends a value as JSON, with the texts back in their places.
    pub(crate) fn write(&self, value: &Value, out: &mut String) {
        match value {
            Value::String(text) => self.write_string(text, out),
            Value::Object(fields) => {
                out.push('{');
                self.write_fields(fields, out);
                out.push('}');
            }
            Value::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.extend((index > 0).then_some(','));
                    self.write(item, out);
                }
                out.push(']');
            }
            _ => *out += &value.to_string(),
        }
    }

    /// Appends an object's fields, with no braces.
    pub(crate) fn write_fields<'a>(
        &self,
        fields: impl IntoIterator<Item = (&'a String, &'a Value)>,
        out: &mut String,
    ) {
        for (index, (key, value)) in fields.into_iter().enumerate() {
            out.extend((index > 0).then_some(','));
            self.write_string(key, out);
            out.push(':');
            self.write(value, out);
        }
    }

    fn write_string(&self, text: &str, out: &mut String) {
        let number = text
            .strip_prefix('\0')
            .and_then(|it| it.parse::<usize>().ok());
        match number.and_then(|number| self.literals.get(number)) {
            Some(literal) => *out += &self.source[literal.clone()],
            None => *out += &serde_json::to_string(text).expect("a string is JSON"),
        }
    }
}

fn find(json: &str) -> Option<Vec<Range<usize>>> {
    let (mut literals, mut previous, mut from) = (Vec::new(), "", 0);
    while let Some(gap) = json[from..].bytes().position(|byte| byte == b'"') {
        let start = from + gap;
        let end = end_of_string(json.as_bytes(), start + 1)?;
        let is_prose =
            end - start >= SHORTEST && json[from..start].trim() == ":" && KEYS.contains(&previous);
        if is_prose || json[start..].starts_with(STAND_IN) {
            literals.push(start..end);
        }
        (previous, from) = (&json[start + 1..end - 1], end);
    }
    Some(literals)
}

/// Past the closing quote. None unless the string is valid, so that no server reads it otherwise.
fn end_of_string(json: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += plain_bytes(json.get(at..)?);
        at += match json[at..] {
            [b'"', ..] => return Some(at + 1),
            [
                b'\\',
                b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't',
                ..,
            ] => 2,
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
            _ => return None,
        };
    }
}

/// How many bytes come before the first quote, backslash or control character.
fn plain_bytes(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 255;
    // Sets the top bit of the first byte that is below the limit, and of none before it.
    let below = |word: u64, limit: u64| word.wrapping_sub(EACH * limit) & !word & (EACH << 7);
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equal = |byte: u8| below(word ^ (EACH * u64::from(byte)), 1);
        let special = equal(b'"') | equal(b'\\') | below(word, 0x20);
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..0x20);
    words.len() * 8 + rest.iter().take_while(is_plain).count()
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::provider::Request;

    use super::*;

    /// What vetting would see, and what would be sent.
    fn through(body: &str) -> Option<(Value, Value)> {
        let mut question = Question::Relayed(Request {
            path: String::new(),
            headers: Vec::new(),
            body: body.into(),
        });
        let (prose, mut sent) = (Prose::take(&mut question), String::new());
        let Question::Relayed(request) = question else {
            unreachable!()
        };
        let seen = serde_json::from_str(&request.body).ok()?;
        prose.write(&seen, &mut sent);
        Some((seen, serde_json::from_str(&sent).unwrap()))
    }

    #[test]
    fn only_prose_is_hidden_from_vetting() {
        let long = "é\"\n".repeat(40);
        let body = serde_json::json!({ "text": long, "type": long, "list": ["text", long] });
        let (mut seen, sent) = through(&body.to_string()).unwrap();
        assert_eq!(std::mem::replace(&mut seen["text"], long.into()), "\u{0}0");
        assert_eq!((&seen, &sent), (&body, &body));
    }

    #[test]
    fn any_body_means_what_the_parser_alone_makes_of_it() {
        let pieces = [
            "a",
            "é",
            "plain words",
            "\\\"",
            "\\\\",
            "\\n",
            "\\u00e9",
            "\\u0000",
            "0",
            "1",
            "!#]",
        ];
        let faults = ["\"", "\\", "\n", "\\x", "\\u12", "\",\"text\":\""];
        let mut random = fastrand::Rng::with_seed(4);
        let mut valid = 0;
        for _ in 0..3000 {
            let [a, b, c, d] = [(); 4].map(|()| {
                let count = random.choice([2, 40]).unwrap();
                let piece = |_| match random.u8(..150) {
                    0 => random.choice(faults).unwrap(),
                    _ => random.choice(pieces).unwrap(),
                };
                (0..count).map(piece).collect::<String>()
            });
            let body =
                format!(r#"{{"text" : "{a}", "k": [{{"{b}": "{c}"}}, 1.5], "content":"{d}"}}"#);
            let parsed = serde_json::from_str::<Value>(&body).ok();
            valid += u32::from(parsed.is_some());
            assert_eq!(through(&body).map(|(_, sent)| sent), parsed, "{body}");
        }
        assert!((1000..2900).contains(&valid), "{valid}");
    }
}
