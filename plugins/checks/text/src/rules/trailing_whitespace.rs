use std::ops::Range;

use ringfence_sdk::check::{Findings, rule};

use crate::text_file::{LISTED, TextFile};

rule! {
    /// Reports spaces and tabs at the end of a line.
    ///
    /// Nobody sees them, and editors that strip them fill later diffs with noise. In Markdown, two
    /// or more spaces after text are a line break and pass. So do `.tsv` tables, where a tab ends an
    /// empty field, and `.snap` snapshots, which tests compare byte for byte. `--fix` removes the rest.
    pub(super) const RULE = "trailing-whitespace";
}

const MARKDOWN: &[&str] = &["md", "markdown", "mdx", "mdown", "mkd", "qmd", "rmd"];

pub(super) fn check(file: &TextFile, findings: &mut Findings) {
    let may_have_any = file.prefilter.odd_line_end || file.bytes.last().is_some_and(is_blank);
    if !may_have_any || file.has_extension(&["snap", "tsv"]) {
        return;
    }
    let is_markdown = file.has_extension(MARKDOWN);
    let blanks = |line| trailing_blanks(file.bytes, line, is_markdown);
    let mut places = file.lines().filter_map(blanks).peekable();
    for place in places.by_ref().take(LISTED) {
        let finding = findings.error(RULE, file.path, "line ends in whitespace");
        finding.span(place.clone()).replace(place, "");
    }
    if let Some(next) = places.peek() {
        let finding = findings.error(RULE, file.path, "").span(next.clone());
        let count = file.replace_all(finding, places, "");
        finding.message = format!("{count} more lines from here on end in whitespace");
    }
}

fn trailing_blanks(text: &[u8], line: Range<usize>, is_markdown: bool) -> Option<Range<usize>> {
    let bytes = &text[line.clone()];
    let count = bytes.iter().rev().take_while(|it| is_blank(it)).count();
    let is_break = is_markdown && count < bytes.len() && bytes.ends_with(b"  ");
    (count > 0 && !is_break).then_some(line.end - count..line.end)
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
