//! Takes out a key that a stream spells over many events, as a model's own output would.
//!
//! An event waits only while the text so far ends in a few letters of the key.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::key::Scrubber;

/// The fields that the APIs' clients join from event to event.
const JOINED: [&str; 9] = [
    "arguments",
    "content",
    "delta",
    "input",
    "partial_json",
    "reasoning",
    "reasoning_content",
    "text",
    "thinking",
];

/// Reads one reply, a few whole lines at a time.
pub(crate) struct StreamKeyRedactor<'a> {
    scrubber: &'a Scrubber,
    held: String,
    is_holding: bool,
    fields: BTreeMap<&'static str, Joined>,
}

/// The end of one field's text.
#[derive(Default)]
struct Joined {
    text: String,
    /// This much of it has been passed on.
    passed: usize,
}

impl<'a> StreamKeyRedactor<'a> {
    pub(crate) fn new(scrubber: &'a Scrubber) -> Self {
        Self {
            scrubber,
            held: String::new(),
            is_holding: false,
            fields: BTreeMap::new(),
        }
    }

    /// Takes more lines, and returns all that may go on now.
    pub(crate) fn pass(&mut self, lines: &str) -> String {
        if !self.scrubber.has_secret() {
            return lines.into();
        }
        let mut passed = String::new();
        for line in split(lines) {
            self.join(line);
            self.held += line;
            if !self.is_holding {
                passed += &self.rest();
            }
        }
        passed
    }

    /// Returns all that is held, less the key.
    pub(crate) fn rest(&mut self) -> String {
        let mut held = std::mem::take(&mut self.held);
        for (field, Joined { text, passed }) in &mut self.fields {
            if text.len() == *passed {
                continue;
            }
            if let Cow::Owned(masked) = self.scrubber.scrub(text) {
                let sent = text[..*passed].chars().zip(masked.chars());
                let sent = sent.take_while(|(a, b)| a == b).count();
                held = rewrite(&held, field, masked.chars().skip(sent).collect());
            }
            text.drain(..text.ceil_char_boundary(text.len().saturating_sub(self.scrubber.reach())));
            *passed = text.len();
        }
        held
    }

    /// A line that adds to no text leaves the wait as it is.
    fn join(&mut self, line: &str) {
        let mut waits = None;
        visit(&mut event(line).unwrap_or_default(), &mut |field, piece| {
            let joined = &mut self.fields.entry(field).or_default().text;
            *joined += piece;
            *waits.get_or_insert(false) |= self.scrubber.may_continue(joined);
        });
        self.is_holding = waits.unwrap_or(self.is_holding);
    }
}

fn split(lines: &str) -> impl Iterator<Item = &str> {
    lines.split_inclusive(['\n', '\r'])
}

fn event(line: &str) -> Option<Value> {
    let data = line.trim_start_matches('\u{feff}').strip_prefix("data:")?;
    serde_json::from_str(data).ok()
}

/// Shows each piece of a joined text, with the name of its field.
fn visit(value: &mut Value, see: &mut impl FnMut(&'static str, &mut String)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, see)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (JOINED.iter().find(|field| *field == key), value) {
                    (Some(field), Value::String(piece)) if !piece.is_empty() => see(field, piece),
                    (_, value) => visit(value, see),
                }
            }
        }
        _ => {}
    }
}

/// Puts the text in a field's first piece, and empties the others.
fn rewrite(lines: &str, field: &str, mut text: String) -> String {
    let rewritten = split(lines).map(|line| {
        let Some(mut event) = event(line) else {
            return line.into();
        };
        visit(&mut event, &mut |name, piece| {
            if name == field {
                *piece = std::mem::take(&mut text);
            }
        });
        let ending = &line[line.trim_end_matches(['\n', '\r']).len()..];
        format!("data: {event}{ending}")
    });
    rewritten.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const KEY: &str = "demo-key-Zq81LmWx04PbTn7cYh25KdRv96Gs";

    fn line(piece: &str) -> String {
        format!(
            "event: more\r\ndata: {}\r\n\r\n",
            json!({ "delta": { "text": piece } })
        )
    }

    #[test]
    fn at_most_three_secret_letters_pass_however_the_key_is_cut() {
        let (scrubber, mut random) = (Scrubber::new(KEY), fastrand::Rng::with_seed(3));
        for round in 0..300 {
            let after = ["", " é."][round % 2];
            let mut letters: Vec<char> = format!("é is {KEY}{after}").chars().collect();
            let (mut redactor, mut passed) = (StreamKeyRedactor::new(&scrubber), String::new());
            while !letters.is_empty() {
                let count = random.usize(1..=round % 11 + 1).min(letters.len());
                passed += &redactor.pass(&line(&letters.drain(..count).collect::<String>()));
            }
            passed += &redactor.rest();
            let events = split(&passed).filter_map(event);
            let text: String = events
                .map(|it| it["delta"]["text"].as_str().unwrap().to_owned())
                .collect();
            let (shown, rest) = text.split_once("[key]").unwrap();
            assert!(
                "é is demo-key-Zq8".starts_with(shown) && shown.starts_with("é is "),
                "{text}"
            );
            assert_eq!(rest, after);
        }
    }

    #[test]
    fn other_text_passes_unchanged_and_waits_one_event_at_most() {
        let scrubber = Scrubber::new(KEY);
        let mut redactor = StreamKeyRedactor::new(&scrubber);
        for piece in ["demo-key-", "Z", " and Zq8"] {
            assert_eq!(redactor.pass(&line(piece)), line(piece));
        }
        let (first, second) = (redactor.pass(&line("1")), redactor.pass(&line("!")));
        assert_eq!(first, "event: more\r\n");
        assert_eq!(first + &second, line("1") + &line("!"));
    }
}
