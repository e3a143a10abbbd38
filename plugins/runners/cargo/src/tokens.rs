//! Cuts Rust into tokens, as far as it takes to pair brackets. The file need not be UTF-8.

use std::ops::Range;

/// Words, literals, outer doc comments and single marks. Other comments are left out.
pub(crate) fn tokens(source: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < source.len() {
        let rest = &source[at..];
        let length = token_length(rest).clamp(1, rest.len());
        let is_comment =
            rest.starts_with(b"/*") || (rest.starts_with(b"//") && !rest.starts_with(b"///"));
        if !is_comment && !rest[0].is_ascii_whitespace() {
            found.push(at..at + length);
        }
        at += length;
    }
    found
}

fn token_length(text: &[u8]) -> usize {
    match text {
        [b'/', b'/', ..] => run(text, |byte| *byte != b'\n'),
        [b'/', b'*', ..] => block_comment(text),
        [b'"', ..] | [b'\'', b'\\', ..] => quoted(text),
        [b'\'', _, b'\'', ..] => 3,
        _ => {
            let word = run(text, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            match text.split_at(word) {
                (b"r" | b"br" | b"cr", rest) => word + raw_string(rest),
                _ => word,
            }
        }
    }
}

fn run(text: &[u8], goes_on: fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| goes_on(byte)).count()
}

/// The length of the `#"…"#` that follows an `r`, or 0 if none does.
fn raw_string(text: &[u8]) -> usize {
    let (hashes, rest) = text.split_at(run(text, |byte| *byte == b'#'));
    let Some(inside) = rest.strip_prefix(b"\"") else {
        return 0;
    };
    let close = [b"\"", hashes].concat();
    let length = inside.windows(close.len()).position(|it| it == close);
    length.map_or(text.len(), |length| length + 2 * close.len())
}

fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn block_comment(text: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < text.len() {
        (depth, at) = match &text[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    at
}
