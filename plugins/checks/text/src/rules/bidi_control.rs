use memchr::memchr_iter;
use ringfence_sdk::check::{Findings, rule};

use crate::text_file::{LISTED, TextFile};

rule! {
    /// Reports the invisible characters that reorder text: U+202A to U+202E and U+2066 to U+2069.
    ///
    /// They make code read one way to a person and another to a compiler (CVE-2021-42574). Write
    /// them as escapes instead. Translation catalogues need them and pass: `.po`, `.pot`, `.xlf`,
    /// `.xliff`, `.arb`, `.ftl` and `.strings`.
    pub(super) const RULE = "bidi-control";
}

const CATALOGUES: &[&str] = &["po", "pot", "xlf", "xliff", "arb", "ftl", "strings"];

pub(super) fn check(file: &TextFile, findings: &mut Findings) {
    if !file.prefilter.punctuation || file.has_extension(CATALOGUES) {
        return;
    }
    let controls = memchr_iter(0xe2, file.bytes).filter_map(|at| {
        let letter = str::from_utf8(file.bytes.get(at..at + 3)?)
            .ok()?
            .chars()
            .next()?;
        matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}').then_some((at, letter))
    });
    for (at, letter) in controls.take(LISTED) {
        let message = format!("U+{:04X} reorders the text around it", u32::from(letter));
        findings.error(RULE, file.path, message).span(at..at + 3);
    }
}
