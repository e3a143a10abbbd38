//! One pass over a file, for all shapes at once.

use std::ops::Range;

use memchr::{memchr2, memmem, memrchr2};
use ringfence_sdk::check::context;

use crate::index::INDEX;
use crate::kinds::Kind;

/// The credentials in the text, in order. A line's comment may allow them, unless that is ignored.
pub(crate) fn credentials(text: &[u8], ignore_allows: bool) -> Vec<(&'static Kind, Range<usize>)> {
    let mut found = Vec::new();
    let mut line = Line::default();
    let mut from = 0;
    while let Some((at, mut shapes)) = INDEX.next_candidate(text, from) {
        from = at + 1;
        let matched = shapes.find_map(|(kind, shape)| Some((kind, shape.find(text, at)?)));
        let Some((kind, bytes)) = matched else {
            continue;
        };
        from = bytes.end;
        if at >= line.end {
            line = Line::around(text, at);
        }
        if ignore_allows || !line.allows {
            found.push((kind, bytes));
        }
    }
    found
}

/// Kept between findings, so that a long line is searched once.
#[derive(Default)]
struct Line {
    end: usize,
    allows: bool,
}

impl Line {
    fn around(text: &[u8], at: usize) -> Self {
        let start = memrchr2(b'\n', b'\r', &text[..at]).unwrap_or(0);
        let end = memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
        let has = |comment: &str| memmem::find(&text[start..end], comment.as_bytes()).is_some();
        // The host reads the names in `ringfence:allow(…)`, which need not be this check's.
        let allows = (has("ringfence:allow") && !has("ringfence:allow(")) || has("gitleaks:allow");
        let allows = allows && context::comments_count();
        Self { end, allows }
    }
}
