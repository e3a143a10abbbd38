//! Takes a model's key out of whatever a server sends back.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::AhoCorasick;

const MASK: &str = "[key]";

/// A shorter key is a placeholder such as `test`, which an honest answer may well contain.
const SHORTEST_SECRET: usize = 8;

/// This many bytes of a key in a row are taken out too, for a server may cut it short or escape it.
const PIECE: usize = 12;

/// A stream waits once its text ends in this many bytes of a key. Honest text hardly ever does.
const SUSPECT: usize = 4;

/// The longest start that many keys share, such as `sk-ant-api03-`. Source code may name those.
const LONGEST_PREFIX: usize = 13;

/// Finds one key.
#[derive(Clone)]
pub(crate) struct Scrubber {
    key: String,
    pieces: Option<AhoCorasick>,
}

impl Scrubber {
    /// For a key of printable ASCII, which may be empty.
    pub(crate) fn new(key: &str) -> Self {
        let pieces = (key.len() >= SHORTEST_SECRET).then(|| {
            AhoCorasick::new(secret(key).windows(PIECE).chain([key.as_bytes()]))
                .expect("a key is far below the automaton's limits")
        });
        let key = key.into();
        Self { key, pieces }
    }

    /// Whether there is a key, and it is no placeholder.
    pub(crate) fn has_secret(&self) -> bool {
        self.pieces.is_some()
    }

    /// Whether the text ends as if the key were being spelled.
    pub(crate) fn may_continue(&self, text: &str) -> bool {
        let mut starts = secret(&self.key).windows(SUSPECT);
        starts.any(|start| text.as_bytes().ends_with(start))
    }

    /// The bytes of earlier text that a piece of the key can reach back into.
    pub(crate) fn reach(&self) -> usize {
        self.key.len().min(PIECE).saturating_sub(1)
    }

    /// For anything that a server sent.
    pub(crate) fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.pieces.iter();
        let found = found.flat_map(|pieces| pieces.find_overlapping_iter(text));
        mask(text, found.map(|found| found.range()))
    }

    /// For an error, where even a placeholder that stands as a word is the key.
    pub(crate) fn scrub_error<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.has_secret() || self.key.is_empty() {
            return self.scrub(text);
        }
        let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let found = text.match_indices(&self.key);
        let words = found.map(|(at, key)| at..at + key.len()).filter(|at| {
            !text[..at.start].ends_with(in_word) && !text[at.end..].starts_with(in_word)
        });
        mask(text, words)
    }

    /// For a request, which is long and can hold the key only if the repository does.
    pub(crate) fn scrub_whole(&self, text: String) -> String {
        if self.has_secret() && text.contains(&self.key) {
            return text.replace(&self.key, MASK);
        }
        text
    }
}

fn secret(key: &str) -> &[u8] {
    &key.as_bytes()[(key.len() / 4).min(LONGEST_PREFIX)..]
}

/// Replaces ranges, which come sorted by their ends and may overlap.
fn mask(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let mut merged: Vec<Range<usize>> = Vec::new();
    for mut range in ranges {
        while let Some(earlier) = merged.pop_if(|earlier| earlier.end >= range.start) {
            range.start = range.start.min(earlier.start);
        }
        merged.push(range);
    }
    if merged.is_empty() {
        return text.into();
    }
    let (mut masked, mut from) = (String::new(), 0);
    for range in merged {
        masked.extend([&text[from..range.start], MASK]);
        from = range.end;
    }
    (masked + &text[from..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "demo-key-for-Zq81LmWx04PbTn7cYh25KdRv96GsJf3aUe";

    #[test]
    fn the_key_goes_and_its_surroundings_stay() {
        let text = format!("é {KEY}{KEY}, Bearer {KEY}.");
        assert_eq!(Scrubber::new(KEY).scrub(&text), "é [key], Bearer [key].");
    }

    #[test]
    fn a_long_piece_goes_and_the_common_prefix_stays() {
        let text = format!("{} and {}", &KEY[..13], &KEY[20..34]);
        assert_eq!(Scrubber::new(KEY).scrub(&text), "demo-key-for- and [key]");
    }

    #[test]
    fn a_placeholder_goes_only_from_errors_and_only_as_a_word() {
        let (scrubber, text) = (Scrubber::new("test"), "latest test_a 'test'");
        assert_eq!(scrubber.scrub(text), text);
        assert_eq!(scrubber.scrub_error(text), "latest test_a '[key]'");
    }
}
