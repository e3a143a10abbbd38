use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};
use ringfence_sdk::check::{File, Finding};

use crate::prefilter::Prefilter;

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

/// Findings of one rule in one file, and edits of one finding. Past it the rest are given as one.
pub(crate) const LISTED: usize = 1000;

const PATCH_OPENINGS: [&str; 6] = [
    "diff ",
    "--- ",
    "Index: ",
    "From ",
    "From: ",
    "Description: ",
];

/// A file that is being judged, with what all rules want to know about it.
pub(crate) struct TextFile<'a> {
    pub(crate) path: &'a str,
    pub(crate) bytes: &'a [u8],
    pub(crate) prefilter: Prefilter,
}

impl<'a> TextFile<'a> {
    pub(crate) fn new(file: &'a File) -> Self {
        Self {
            path: &file.path,
            bytes: &file.content,
            prefilter: Prefilter::at(&file.content),
        }
    }

    pub(crate) fn has_extension(&self, extensions: &[&str]) -> bool {
        let (_, own) = self.path.rsplit_once('.').unwrap_or_default();
        extensions.iter().any(|it| it.eq_ignore_ascii_case(own))
    }

    /// A patch quotes other files byte for byte. Quilt's and mailed ones often have no extension.
    pub(crate) fn is_patch(&self) -> bool {
        let opens = |first: &str, later: &str| {
            self.bytes.starts_with(first.as_bytes())
                && memmem::find(self.bytes, later.as_bytes()).is_some()
        };
        self.has_extension(&["patch", "diff", "rej", "debdiff"])
            || PATCH_OPENINGS.iter().any(|first| opens(first, "\n@@ -"))
    }

    /// Where the text starts, after any byte order mark.
    pub(crate) fn start(&self) -> usize {
        if self.bytes.starts_with(BOM) {
            BOM.len()
        } else {
            0
        }
    }

    /// The bytes of each line's ending.
    pub(crate) fn line_endings(&self) -> impl Iterator<Item = Range<usize>> {
        memchr_iter(b'\n', self.bytes)
            .map(|feed| feed - usize::from(self.bytes[..feed].ends_with(b"\r"))..feed + 1)
    }

    /// The bytes of each line, less its ending.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut start, end) = (self.start(), self.bytes.len());
        let endings = self.line_endings().chain(std::iter::once(end..end));
        endings.map(move |ending| std::mem::replace(&mut start, ending.end)..ending.start)
    }

    /// The ending that most lines have, or LF.
    pub(crate) fn usual_ending(&self) -> &'static str {
        if memchr(b'\n', self.bytes).is_none() && memchr(b'\r', self.bytes).is_some() {
            return "\r";
        }
        let votes = self
            .line_endings()
            .map(|it| if it.len() == 2 { 1 } else { -1 });
        if votes.sum::<i64>() > 0 { "\r\n" } else { "\n" }
    }

    /// Adds to a fix one edit that puts `with` in all these places, and counts them.
    pub(crate) fn replace_all(
        &self,
        finding: &mut Finding,
        places: impl Iterator<Item = Range<usize>>,
        with: &str,
    ) -> usize {
        let (mut covered, mut replacement, mut count) = (None::<Range<usize>>, Vec::new(), 0);
        for place in places {
            let covered = covered.get_or_insert(place.start..place.start);
            replacement.extend_from_slice(&self.bytes[covered.end..place.start]);
            replacement.extend_from_slice(with.as_bytes());
            covered.end = place.end;
            count += 1;
        }
        if let Some(covered) = covered {
            finding.replace(covered, replacement);
        }
        count
    }
}
