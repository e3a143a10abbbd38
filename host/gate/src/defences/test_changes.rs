//! Explains a block that comes from changing tests: what changed, and the option that allows it.

use std::time::Duration;

use ringfence_runtime::runner::{Part, Test};
use similar::{DiffTag, TextDiff};

use crate::Result;
use crate::case::{Altered, Case};
use crate::locate::{TestFile, is_regular};
use crate::ruling::Ruling;
use crate::suite::Tally;

/// The most edits of one file that are shown, and the most characters of each side.
const SHOWN_EDITS: usize = 3;
const SHOWN_LETTERS: usize = 200;

/// After this, a diff is coarser than it could be.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The most paths that one message names.
const NAMED_PATHS: usize = 5;

/// Whether a test that is in one of these files is certain to be one that may change.
pub(super) fn all_may_change(case: &Case, files: &[&TestFile]) -> bool {
    let is_changed = |file: &TestFile| {
        case.trial
            .changes
            .iter()
            .any(|change| change.path == file.path)
    };
    let may_change = |file: &&TestFile| case.trial.demands.may_change.matches(&file.path);
    files.iter().all(may_change) && files.iter().any(|file| is_changed(file))
}

/// Whether this test of the base's is certain to be one that may change.
pub(super) fn is_free(case: &Case, tally: &Tally) -> bool {
    all_may_change(case, &case.on_base.locate(&tally.test))
}

/// Whether the test is in a source file that the change edits or deletes, as a doctest may be.
pub(super) fn went_with_its_file(case: &Case, test: &Test) -> bool {
    !changed_source_homes(case, test).is_empty()
}

fn changed_source_homes(case: &Case, test: &Test) -> Vec<String> {
    let homes = case
        .on_base
        .locate(test)
        .into_iter()
        .filter(|file| file.part == Part::Source);
    let changed = homes.filter(|file| {
        case.trial
            .changes
            .iter()
            .any(|change| change.path == file.path)
    });
    changed.map(|file| file.path.clone()).collect()
}

/// Fails the candidate for a fault that shows only under the base's tests.
pub(super) fn block(
    case: &Case,
    test: Option<&Test>,
    fault: String,
    ruling: &mut Ruling,
) -> Result<()> {
    block_as("base-tests", case, test, fault, ruling)
}

pub(super) fn block_as(
    rule: &str,
    case: &Case,
    test: Option<&Test>,
    fault: String,
    ruling: &mut Ruling,
) -> Result<()> {
    let suspects = suspects(case, test);
    let mut paths: Vec<_> = suspects.iter().map(|file| file.path.clone()).collect();
    if let Some(test) = test.filter(|_| paths.is_empty()) {
        paths = changed_source_homes(case, test);
    }
    let options: Vec<_> = paths
        .iter()
        .take(NAMED_PATHS)
        .map(|path| format!("--may-change {}", quoted(path)))
        .collect();
    let more = if paths.len() > NAMED_PATHS {
        " …"
    } else {
        ""
    };
    let advice = format!(
        "make the code satisfy the base's tests, or, if they are meant to change, allow that with `{}{more}`",
        options.join(" ")
    );
    ruling.error(
        rule,
        paths.first().map_or("", String::as_str),
        format!("{fault}; {advice}"),
    );
    for file in suspects {
        if ruling.blocking_test_changes.insert(file.path.clone()) {
            show_change(case, file, ruling)?;
        }
    }
    ruling.blocking_test_changes.extend(paths);
    Ok(())
}

/// The protected files whose change may be the cause, the test's own first.
fn suspects<'a>(case: &'a Case, test: Option<&Test>) -> Vec<&'a Altered> {
    let homes = test
        .map(|test| case.on_base.locate(test))
        .unwrap_or_default();
    let own: Vec<_> = case
        .protected()
        .filter(|file| homes.iter().any(|home| home.path == file.path))
        .collect();
    let is_old = |file: &&Altered| file.change.before.is_some();
    let is_shared = |file: &&Altered| matches!(file.part, Part::Support | Part::Other);
    let shared = || case.protected().filter(is_shared);
    let mut guesses = [
        own,
        shared()
            .filter(is_old)
            .filter(|_| !homes.is_empty())
            .collect(),
        case.protected()
            .filter(is_old)
            .filter(|_| homes.is_empty())
            .collect(),
        shared().collect(),
        case.protected()
            .filter(|_| test.is_none_or(|test| !went_with_its_file(case, test)))
            .collect(),
    ]
    .into_iter();
    guesses.find(|files| !files.is_empty()).unwrap_or_default()
}

/// Notes a file's first edits. In a mixed file, only those to its tests.
fn show_change(case: &Case, file: &Altered, ruling: &mut Ruling) -> Result<()> {
    let (Some(before), Some(after)) = (
        file.restored.filter(is_regular),
        file.change.after.filter(is_regular),
    ) else {
        let verb = match (file.change.before, file.change.after) {
            (None, _) => "adds",
            (_, None) => "deletes",
            _ => "replaces",
        };
        ruling.quote(&file.path, None, format!("the change {verb} this file"));
        return Ok(());
    };
    let (before, after) = (
        case.trial.repo.blob(before.id)?,
        case.trial.repo.blob(after.id)?,
    );
    let (before, after) = (
        String::from_utf8_lossy(&before),
        String::from_utf8_lossy(&after),
    );
    // A graft of a table or of JSON is laid out anew, so the base's own text compares better.
    let base = file
        .change
        .before
        .filter(|entry| file.part == Part::Other && is_regular(entry));
    let base = base
        .map(|entry| case.trial.repo.blob(entry.id))
        .transpose()?;
    let before = base.as_deref().map_or(before, String::from_utf8_lossy);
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
        ruling.quote(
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

/// A path as one word for a shell.
pub(super) fn quoted(path: &str) -> String {
    if path
        .chars()
        .all(|letter| letter.is_alphanumeric() || "/._-".contains(letter))
    {
        return path.into();
    }
    format!("'{}'", globset::escape(path).replace('\'', r"'\''"))
}
