use ringfence_sdk::check::{Findings, rule};

use crate::text_file::{LISTED, TextFile};

rule! {
    /// Reports a file in which some lines end in LF and others in CRLF.
    ///
    /// Shells and parsers take the stray carriage return for a part of the line. A file that keeps
    /// to either ending passes. `--fix` gives all lines the ending that most have, or LF in a tie.
    pub(super) const RULE = "mixed-line-endings";
}

pub(super) fn check(file: &TextFile, findings: &mut Findings) {
    if !file.prefilter.odd_line_end {
        return;
    }
    let usual = file.usual_ending();
    let strays = file.line_endings().filter(|it| it.len() != usual.len());
    let mut strays = strays.peekable();
    let Some(first) = strays.peek() else {
        return;
    };
    let message = match usual {
        "\n" => "line ends in CRLF, and the file's usual ending is LF",
        _ => "line ends in LF, and the file's usual ending is CRLF",
    };
    let finding = findings.error(RULE, file.path, message).span(first.clone());
    for stray in strays.by_ref().take(LISTED) {
        finding.replace(stray, usual);
    }
    file.replace_all(finding, strays, usual);
}
