//! The source lines that are shown with findings. No line of a file that holds a secret is shown.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use ringfence_repo::Listed;
use ringfence_trace::OkOrTrace;

use crate::outcome::{Located, Outcomes};
use crate::scan::Scan;
use crate::{Excerpt, FILE_BYTES};

/// Findings that get an excerpt. Nobody reads more on a terminal.
const SHOWN: usize = 100;
/// Bytes of a long line that are shown before a finding, and after its start.
const REACH: usize = 120;

pub(crate) fn attach(scan: &Scan, files: &[&Listed], outcomes: &mut Outcomes) {
    let mut by_file = BTreeMap::<usize, Vec<&mut Located>>::new();
    for found in outcomes.values_mut().flat_map(|it| &mut it.findings) {
        if let Some(at) = found
            .file
            .filter(|_| found.span.is_some() || found.is_secret)
        {
            by_file.entry(at).or_default().push(found);
        }
    }
    let mut left = SHOWN;
    for (at, mut findings) in by_file {
        findings.sort_by_key(|found| found.position);
        let is_secret = findings.iter().any(|found| found.is_secret);
        findings.truncate(left);
        left -= findings.len();
        if is_secret || findings.is_empty() {
            continue;
        }
        let content = scan.view.listing.read_whole(files[at], FILE_BYTES);
        let is_safe = |it: &Vec<u8>| {
            it.find_byte(0).is_none() && scan.session.secrets.search([&it[..]]).is_empty()
        };
        if let Some(content) = content.ok_or_trace().filter(is_safe) {
            for found in findings {
                found.excerpt = found.span.clone().and_then(|span| cut(&content, span));
            }
        }
    }
}

fn cut(content: &[u8], span: Range<usize>) -> Option<Box<Excerpt>> {
    let (before, rest) = content.split_at_checked(span.start)?;
    let before = &before[before.len().saturating_sub(REACH)..];
    let before = before.rsplit_str("\n").next()?;
    let rest = rest[..rest.len().min(REACH)]
        .lines()
        .next()
        .unwrap_or_default();
    let (marked, after) = rest.split_at(span.len().min(rest.len()));
    let [before, marked, after] = [before, marked, after].map(ByteSlice::to_str_lossy);
    Some(Box::new(Excerpt {
        span: before.len()..before.len() + marked.len(),
        text: [before, marked, after].concat(),
    }))
}
