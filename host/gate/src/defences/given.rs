//! The tests that a tester or a reviewer wrote stay as they are, and pass.

use bstr::ByteSlice;
use ringfence_repo::Change;

use super::held_out;
use crate::comparison::Comparison;
use crate::findings::Findings;
use crate::parallel::each;
use crate::requirements::HeldOutFile;
use crate::test_view::TestView;
use crate::{Purpose, Result};

const RULE: &str = "given-test";

/// Once the candidate `has_failed`, they are not run again.
pub(super) fn judge(
    comparison: &Comparison,
    views: &[TestView],
    has_failed: bool,
) -> Result<Findings> {
    let (repo, mut findings, mut files) = (comparison.repo, Findings::default(), Vec::new());
    for tests in &comparison.requirements.options.given {
        // A candidate that holds their change stays the same when that is applied again.
        let merged = repo
            .apply_change(tests.parent, tests.commit, comparison.candidate)?
            .tree;
        for Change { path, after, .. } in repo.changes(tests.parent, tests.commit)? {
            let name = path.to_string();
            if comparison.may_change(&name) {
                continue;
            }
            let now = repo.entry(comparison.candidate, &name)?;
            let is_kept = now.is_some()
                && (repo.entry(merged, &name)? == now
                    || is_same_text(&comparison.content(after)?, &comparison.content(now)?));
            if !is_kept {
                let message = "another author wrote this test, and the change alters it; \
                    put it back or, if it is wrong, dispute it under `test_changes`";
                findings.error(RULE, &name, message.into());
            }
            let kept = Change {
                path,
                before: None,
                after: now,
            };
            files.extend(HeldOutFile::after(repo, &kept)?);
        }
    }
    if has_failed || findings.fails() || files.is_empty() {
        return Ok(findings);
    }
    // The candidate's own configuration and helpers may have left them out, or made them pass.
    let counts = each(views, |view| {
        held_out::run(view, Purpose::GivenTests, &files)
    })?;
    let is_unseen =
        views.iter().all(|view| view.command.names_tests()) && counts.iter().all(|it| it.ran == 0);
    if is_unseen || counts.iter().any(|it| it.failed > 0 || it.broke) {
        let message = "the tests that another author wrote do not all run and pass under the base's \
            test configuration and helpers; make the code satisfy them as they are";
        findings.error(RULE, &files[0].path, message.into());
    }
    Ok(findings)
}

/// Line endings, trailing spaces and blank lines may be mended.
fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    let lines = |text| {
        <[u8]>::lines(text)
            .map(<[u8]>::trim_ascii_end)
            .filter(|it| !it.is_empty())
    };
    lines(one).eq(lines(other))
}
