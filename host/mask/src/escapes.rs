//! Reads through the escapes of XML, JSON, string literals and URLs, and through a terminal's colours.

use std::ops::Range;

use bstr::ByteSlice;

use crate::inert::sequence_length;

/// How many times over a text may be escaped, as a Python string in a URL in an XML report is.
const DEPTH: usize = 3;

/// A text with one level of escapes undone.
pub(crate) struct Unescaped {
    pub(crate) text: Vec<u8>,
    /// Each escape in order: where it was, and where its meaning is in `text`.
    escapes: Vec<(Range<usize>, Range<usize>)>,
}

impl Unescaped {
    /// Each level, from the outermost, for as long as there is an escape left.
    pub(crate) fn levels(text: &[u8]) -> Vec<Self> {
        let levels = std::iter::successors(Self::of(text), |outer| Self::of(&outer.text));
        levels.take(DEPTH).collect()
    }

    pub(crate) fn of(escaped: &[u8]) -> Option<Self> {
        let (mut text, mut escapes) = (Vec::new(), Vec::new());
        let (mut copied, mut at) = (0, 0);
        while at < escaped.len() {
            let Some((length, meaning)) = escape(&escaped[at..]) else {
                at += 1;
                continue;
            };
            text.extend_from_slice(&escaped[copied..at]);
            let start = text.len();
            match meaning {
                Meaning::Nothing => {}
                Meaning::Byte(byte) => text.push(byte),
                Meaning::StoredMessage(letter) => {
                    text.extend(letter.encode_utf8(&mut [0; 4]).bytes())
                }
            }
            escapes.push((at..at + length, start..text.len()));
            at += length;
            copied = at;
        }
        (!escapes.is_empty()).then(|| {
            text.extend_from_slice(&escaped[copied..]);
            Self { text, escapes }
        })
    }

    /// Where these bytes of `text` were before the escapes were undone.
    pub(crate) fn source(&self, span: &Range<usize>) -> Range<usize> {
        self.source_of_byte(span.start).start..self.source_of_byte(span.end - 1).end
    }

    fn source_of_byte(&self, at: usize) -> Range<usize> {
        let before = self.escapes.partition_point(|(_, now)| now.start <= at);
        let at = match self.escapes[..before].last() {
            Some((was, now)) if at < now.end => return was.clone(),
            Some((was, now)) => was.end + (at - now.end),
            None => at,
        };
        at..at + 1
    }

    /// Widens a span of the escaped text until it splits no escape.
    pub(crate) fn whole_escapes(&self, span: &Range<usize>) -> Range<usize> {
        let around = |at: usize| {
            let before = self.escapes.partition_point(|(was, _)| was.start < at);
            let last = self.escapes[..before].last();
            last.map(|(was, _)| was).filter(|was| at < was.end)
        };
        let start = around(span.start).map_or(span.start, |was| was.start);
        start..around(span.end).map_or(span.end, |was| was.end)
    }
}

enum Meaning {
    Nothing,
    Byte(u8),
    StoredMessage(char),
}

/// The length and meaning of the escape that a text starts with.
fn escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let letter = |code| char::from_u32(code).map(Meaning::StoredMessage);
    let byte = |digits: &[u8]| Some(Meaning::Byte(number(digits, 16)? as u8));
    let until = |end: u8| {
        let at = text[..text.len().min(12)].find_byte(end)?;
        Some(&text[..=at])
    };
    match text {
        [0x1b, ..] => Some((sequence_length(text).unwrap_or(1), Meaning::Nothing)),
        // ASCII that was saved as UTF-16 reads as ASCII again once its NUL bytes are gone.
        [0, ..] => Some((
            text.iter().take_while(|it| **it == 0).count(),
            Meaning::Nothing,
        )),
        [b'&', ..] => {
            let entity = until(b';')?;
            let meaning = match entity {
                b"&amp;" => Meaning::Byte(b'&'),
                b"&lt;" => Meaning::Byte(b'<'),
                b"&gt;" => Meaning::Byte(b'>'),
                b"&quot;" => Meaning::Byte(b'"'),
                b"&apos;" => Meaning::Byte(b'\''),
                [_, b'#', b'x' | b'X', digits @ .., _] => letter(number(digits, 16)?)?,
                [_, b'#', digits @ .., _] => letter(number(digits, 10)?)?,
                _ => return None,
            };
            Some((entity.len(), meaning))
        }
        // XML cannot hold an escape character, so pytest writes this in its place.
        [b'#', b'x', b'1', b'B', ..] => Some((4, Meaning::Byte(0x1b))),
        [b'%', ..] => Some((3, byte(text.get(1..3)?)?)),
        [b'\\', b'u', b'{', ..] => {
            let whole = until(b'}')?;
            let code = number(&whole[3..whole.len() - 1], 16)?;
            Some((whole.len(), letter(code)?))
        }
        [b'\\', b'u', ..] => match number(text.get(2..6)?, 16)? {
            high @ 0xd800..=0xdbff => {
                let low = number(text.get(6..12)?.strip_prefix(b"\\u")?, 16)?;
                let pair = char::decode_utf16([high as u16, low as u16]).next()?;
                Some((12, Meaning::StoredMessage(pair.ok()?)))
            }
            code => Some((6, letter(code)?)),
        },
        [b'\\', b'x', ..] => Some((4, letter(number(text.get(2..4)?, 16)?)?)),
        [b'\\', b'n', ..] => Some((2, Meaning::Byte(b'\n'))),
        [b'\\', b'r', ..] => Some((2, Meaning::Byte(b'\r'))),
        [b'\\', b't', ..] => Some((2, Meaning::Byte(b'\t'))),
        [b'\\', b'b', ..] => Some((2, Meaning::Byte(0x08))),
        [b'\\', b'f', ..] => Some((2, Meaning::Byte(0x0c))),
        [b'\\', next, ..] if next.is_ascii_punctuation() => Some((2, Meaning::Byte(*next))),
        _ => None,
    }
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first().filter(|it| it.is_ascii_hexdigit())?;
    u32::from_str_radix(digits.to_str().ok()?, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_escape_is_undone() {
        let text = "&lt;&#38;&#xe9;%40\\u0041\\ud83d\\ude00\\u{42}\\x43\\\"\x1b[0m\0 &x; 5% \\q";
        let read = Unescaped::of(text.as_bytes()).unwrap();
        assert_eq!(read.text.as_bstr(), "<&é@A😀BC\" &x; 5% \\q");
    }

    #[test]
    fn a_span_leads_back_to_whole_escapes() {
        let read = Unescaped::of(b"a\x1b[0mb&#xe9;c\x1b[0md").unwrap();
        assert_eq!(read.source(&(1..3)), 5..12);
        assert_eq!(read.source(&(4..5)), 12..13);
        assert_eq!(read.whole_escapes(&(8..14)), 6..17);
    }
}
