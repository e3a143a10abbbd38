//! Spells out the characters that a terminal or an editor would obey instead of showing.

use std::borrow::Cow;

/// Whether it is a control character other than a tab or a line feed, or sets the direction of text.
pub fn is_active(letter: char) -> bool {
    match letter {
        '\t' | '\n' => false,
        '\u{61c}' | '\u{200e}' | '\u{200f}' => true,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => letter.is_control(),
    }
}

/// The text with line feeds for line endings, and each active character as an escape such as `\u{1b}`.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        if is_active(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown.into()
}

/// Replaces a text with its [`inert`] form.
pub fn make_inert(text: &mut String) {
    if let Cow::Owned(shown) = inert(text) {
        *text = shown;
    }
}

/// What a program printed, without its colours. Each state of a progress bar becomes a line.
pub(crate) fn plain(output: &[u8]) -> String {
    let (mut kept, mut rest) = (Vec::with_capacity(output.len()), output);
    while let [byte, after @ ..] = rest {
        if let Some(length) = sequence_length(rest) {
            rest = &rest[length..];
            continue;
        }
        match (byte, after.first()) {
            (b'\r', Some(b'\n')) => {}
            (b'\r', _) => kept.push(b'\n'),
            _ => kept.push(*byte),
        }
        rest = after;
    }
    inert(&String::from_utf8_lossy(&kept)).into()
}

/// The length of the terminal's control sequence (ECMA-48) that a text starts with.
pub(crate) fn sequence_length(text: &[u8]) -> Option<usize> {
    /// A longer one is no title or link, and hides nothing.
    const LONGEST: usize = 2048;
    match &text[..text.len().min(LONGEST)] {
        [0x1b, b'[', rest @ ..] => {
            let last = rest.iter().position(|it| !matches!(it, 0x20..=0x3f))?;
            matches!(rest[last], 0x40..=0x7e).then_some(last + 3)
        }
        [0x1b, b']', rest @ ..] => match rest.split_at(rest.iter().position(|it| *it < 0x20)?) {
            (body, [0x07, ..]) => Some(body.len() + 3),
            (body, [0x1b, b'\\', ..]) => Some(body.len() + 4),
            _ => None,
        },
        [0x1b, b'(' | b')', 0x30..=0x7e, ..] => Some(3),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_spelled_out_once() {
        let shown = inert("a\x1b[2J\u{202e}\u{9b}\0\rb\r\n\tشكرا");
        assert_eq!(shown, "a\\u{1b}[2J\\u{202e}\\u{9b}\\u{0}\\rb\n\tشكرا");
        assert_eq!(inert(&shown), shown);
    }

    #[test]
    fn output_loses_its_colours_and_no_words() {
        let output = b"\x1b[1;31mred\x1b(B\x1b[m \x1b]0;title\x07 1%\r9%\r\n\x1b]open\nend\xff";
        assert_eq!(plain(output), "red  1%\n9%\n\\u{1b}]open\nend\u{fffd}");
    }
}
