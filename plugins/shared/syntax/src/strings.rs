//! What strings say, however they are split up or encoded.

use std::borrow::Cow;

use data_encoding::{BASE64, HEXLOWER_PERMISSIVE};

use super::{Code, Kind, Tokens};

/// Constants longer than this are not followed, so that doubling one cannot exhaust memory.
const MAX_CONSTANT: usize = 200;

/// A statement of more tokens is a table of data, whose strings are only read as written.
const MAX_DISGUISE: usize = 300;

impl Code<'_> {
    pub(super) fn bind_constants(&mut self) {
        for sign in 1..self.tokens.len() {
            if !matches!(self.word(sign), "=" | ":=") || !self.is(sign - 1, Kind::Name) {
                continue;
            }
            let head = self.statement_at(sign).start..sign;
            let colon = head.rev().take(4).find(|&at| self.word(at) == ":");
            let name = self.before(colon.unwrap_or(sign)).to_owned();
            if self.text_at(sign + 1).is_some()
                && let Some(value) = self.fixed_string(self.expression_at(sign + 1))
            {
                self.constants.insert(name, value);
            }
        }
    }

    /// A string literal's value, or that of a name which is bound to one.
    fn text_at(&self, at: usize) -> Option<&str> {
        if self.is(at, Kind::Text) {
            return Some(&self.tokens[at].text);
        }
        let constant = self
            .constants
            .get(self.word(at))
            .filter(|_| self.is_root(at));
        constant.map(String::as_str)
    }

    /// The value of an expression that only joins strings.
    pub fn fixed_string(&self, tokens: Tokens) -> Option<String> {
        let mut value = String::new();
        for at in tokens.take(MAX_CONSTANT) {
            match self.text_at(at) {
                Some(text) => value.push_str(text),
                None if matches!(
                    self.word(at),
                    "+" | "[" | "]" | "(" | ")" | "," | "." | "join"
                ) => {}
                None => return None,
            }
        }
        (1..=MAX_CONSTANT).contains(&value.len()).then_some(value)
    }

    /// The token's text, with that of the strings that are added before it.
    pub fn joined_text(&self, last: usize) -> Cow<'_, str> {
        let joins = |at: usize| {
            self.is(at, Kind::Text)
                && self.before(at) == "+"
                && self.is(at.wrapping_sub(2), Kind::Text)
        };
        let earlier = std::iter::successors(Some(last), |&at| joins(at).then(|| at - 2));
        let first = earlier.take(8).last().filter(|&first| first < last);
        let joined = first.and_then(|first| self.fixed_string(first..last + 1));
        joined.map_or(Cow::Borrowed(&self.tokens[last].text), Cow::Owned)
    }

    /// The strings in these tokens, as written.
    pub fn strings(&self, tokens: Tokens) -> impl Iterator<Item = &str> {
        let is_docstring = tokens.len() == 1 && self.language == super::Language::Python;
        tokens
            .filter(move |_| !is_docstring)
            .filter_map(|at| self.text_at(at))
    }

    /// What the strings and numbers in these tokens could spell once joined, reversed or decoded.
    pub fn disguised_strings(&self, tokens: Tokens) -> Vec<String> {
        if tokens.len() > MAX_DISGUISE {
            return Vec::new();
        }
        let joined: String = self.strings(tokens.clone()).collect();
        let codes = tokens.clone().filter(|&at| self.is(at, Kind::Number));
        let mut readings = vec![
            codes
                .filter_map(|at| self.word(at).parse::<u8>().ok())
                .map(char::from)
                .collect(),
            joined.chars().rev().collect(),
            joined.chars().map(rot13).collect(),
            joined,
        ];
        for text in self
            .strings(tokens)
            .filter(|text| text.len() <= MAX_CONSTANT)
        {
            let decoded = [&BASE64, &HEXLOWER_PERMISSIVE].map(|code| code.decode(text.as_bytes()));
            readings.extend(decoded.into_iter().flatten().flat_map(String::from_utf8));
        }
        readings.retain(|reading| reading.len() >= 4);
        readings
    }
}

fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}

/// As `str::contains`, which takes longer to set up a search than this takes for a usual string.
pub fn holds(text: &str, part: &str) -> bool {
    let part = part.as_bytes();
    (text.as_bytes().windows(part.len())).any(|window| window[0] == part[0] && window == part)
}
