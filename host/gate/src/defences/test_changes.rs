//! Explains a block that comes from changing tests: what changed, and the option that allows it.

use std::time::Duration;

use bstr::ByteSlice;
use ringfence_config::may_change_option;
use ringfence_runtime::runner::{Part, Test};
use similar::{DiffTag, TextDiff};

use crate::Result;
use crate::altered::Altered;
use crate::findings::Findings;
use crate::locate::{TestFile, is_regular};
use crate::suite::TestResult;
use crate::test_view::TestView;

/// The most edits of one file that are shown, and the most characters of each side.
const SHOWN_EDITS: usize = 3;
const SHOWN_LETTERS: usize = 200;

/// After this, a diff is coarser than it could be.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The most paths that one message names.
const NAMED_PATHS: usize = 5;

/// Whether a test that is in one of these files is certain to be one that may change.
pub(super) fn all_may_change(view: &TestView, files: &[&TestFile]) -> bool {
    let comparison = view.comparison;
    files.iter().all(|file| comparison.may_change(&file.path))
        && files
            .iter()
            .any(|file| comparison.changed_paths.contains(&file.path))
}

/// Whether this test of the base's is certain to be one that may change.
pub(super) fn is_allowed_to_change(view: &TestView, result: &TestResult) -> bool {
    all_may_change(view, &view.on_base.locate(&result.test))
}

/// Whether the test is in a source file that the change edits or deletes, as a doctest may be.
pub(super) fn went_with_its_file(view: &TestView, test: &Test) -> bool {
    !changed_source_files_of(view, test).is_empty()
}

fn changed_source_files_of(view: &TestView, test: &Test) -> Vec<String> {
    let mut files_of = view.on_base.locate(test);
    files_of.retain(|file| {
        file.part == Part::Source && view.comparison.changed_paths.contains(&file.path)
    });
    files_of.iter().map(|file| file.path.clone()).collect()
}

/// Fails the candidate for a fault that comes from its change to tests.
pub(super) fn block(
    rule: &str,
    view: &TestView,
    test: Option<&Test>,
    fault: String,
    findings: &mut Findings,
) -> Result<()> {
    let suspects = suspects(view, test);
    let mut paths: Vec<_> = suspects.iter().map(|file| file.path.clone()).collect();
    if let Some(test) = test.filter(|_| paths.is_empty()) {
        paths = changed_source_files_of(view, test);
    }
    let advice = format!(
        "make the code satisfy the base's tests, or, if they are meant to change, allow that with `{}`",
        permission(&paths)
    );
    findings.error(
        rule,
        paths.first().map_or("", String::as_str),
        format!("{fault}; {advice}"),
    );
    for file in suspects {
        if findings.blocking_test_changes.insert(file.path.clone()) {
            show_change(view, file, findings)?;
        }
    }
    findings.blocking_test_changes.extend(paths);
    Ok(())
}

/// The options that let these files change.
pub(crate) fn permission(paths: &[String]) -> String {
    let options: Vec<_> = paths
        .iter()
        .take(NAMED_PATHS)
        .map(|path| may_change_option(path))
        .collect();
    let more = if paths.len() > NAMED_PATHS {
        " …"
    } else {
        ""
    };
    options.join(" ") + more
}

/// The protected files whose change may be the cause, the test's own first.
fn suspects<'a>(view: &'a TestView, test: Option<&Test>) -> Vec<&'a Altered> {
    let files_of = test
        .map(|test| view.on_base.locate(test))
        .unwrap_or_default();
    let is_old = |file: &Altered| file.change.before.is_some();
    let is_shared = |file: &Altered| matches!(file.part, Part::Support | Part::Other);
    let has_own_cause = test.is_some_and(|test| went_with_its_file(view, test));
    let guesses: [&dyn Fn(&Altered) -> bool; 4] = [
        &|file| files_of.iter().any(|home| home.path == file.path),
        // Of a test whose place is known, the other test files are cleared.
        &|file| is_old(file) && (is_shared(file) || files_of.is_empty()),
        &is_shared,
        &|_| !has_own_cause,
    ];
    let fitting = guesses
        .iter()
        .map(|fits| view.protected().filter(|file| fits(file)));
    fitting
        .map(Vec::from_iter)
        .find(|files| !files.is_empty())
        .unwrap_or_default()
}

/// Notes a file's first edits. In a mixed file, only those to its tests.
fn show_change(view: &TestView, file: &Altered, findings: &mut Findings) -> Result<()> {
    let (Some(before), Some(after)) = (
        file.restored.filter(is_regular),
        file.change.after.filter(is_regular),
    ) else {
        let verb = match (file.change.before, file.change.after) {
            (None, _) => "adds",
            (_, None) => "deletes",
            _ => "replaces",
        };
        findings.quote(&file.path, None, format!("the change {verb} this file"));
        return Ok(());
    };
    // A graft of a table or of JSON is laid out anew, so the base's own text compares better.
    let as_written = file
        .change
        .before
        .filter(|entry| file.part == Part::Other && is_regular(entry));
    let before = view.comparison.repo.blob(as_written.unwrap_or(before).id)?;
    let after = view.comparison.repo.blob(after.id)?;
    let masker = &view.comparison.host.masker;
    let [before, after] = [before, after].map(|it| masker.text(&it.to_str_lossy()).into_owned());
    let diff = TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(&*before, &*after);
    let mut edits: Vec<_> = diff
        .ops()
        .iter()
        .filter(|edit| edit.tag() != DiffTag::Equal)
        .collect();
    // What only adds lines is seldom the cause.
    edits.sort_by_key(|edit| edit.tag() == DiffTag::Insert);
    for edit in edits.into_iter().take(SHOWN_EDITS) {
        let (old, new) = (
            one_line(&diff.old_slices()[edit.old_range()]),
            one_line(&diff.new_slices()[edit.new_range()]),
        );
        let message = match edit.tag() {
            DiffTag::Insert => format!("the change adds `{new}`"),
            DiffTag::Delete => format!("the change removes `{old}`"),
            _ => format!("the change turns `{old}` into `{new}`"),
        };
        findings.quote(
            &file.path,
            u32::try_from(edit.new_range().start + 1).ok(),
            message,
        );
    }
    Ok(())
}

fn one_line(lines: &[&str]) -> String {
    let words: Vec<_> = lines
        .iter()
        .flat_map(|line| line.split_whitespace())
        .take(SHOWN_LETTERS)
        .collect();
    let text = words.join(" ");
    match text.char_indices().nth(SHOWN_LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
