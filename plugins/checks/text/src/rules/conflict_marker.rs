use ringfence_sdk::check::{Findings, rule};

use crate::text_file::{LISTED, TextFile};

rule! {
    /// Reports what git leaves in a file when a merge conflicts, whether or not one is under way.
    ///
    /// Each conflict is reported once, at the line of seven `<` that opens it, or at the line of
    /// seven `>` if only that is left. A line of `=` alone passes, since it may underline a title.
    pub(super) const RULE = "conflict-marker";
}

const OPENS: &[u8] = b"<<<<<<< ";
const CLOSES: &[u8] = b">>>>>>> ";

pub(super) fn check(file: &TextFile, findings: &mut Findings) {
    let text = &file.bytes[file.start()..];
    if !file.prefilter.marker && !text.starts_with(OPENS) && !text.starts_with(CLOSES) {
        return;
    }
    let mut is_open = false;
    let markers = file.lines().filter(|line| match &file.bytes[line.clone()] {
        text if text.starts_with(OPENS) => {
            is_open = true;
            true
        }
        text if text.starts_with(CLOSES) => !std::mem::take(&mut is_open),
        _ => false,
    });
    for line in markers.take(LISTED) {
        let message = "merge conflict was not resolved";
        findings.error(RULE, file.path, message).span(line);
    }
}
