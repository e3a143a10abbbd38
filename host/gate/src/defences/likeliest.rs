//! In a repair round, runs first the tests that are likeliest to fail, so that a worker need not
//! wait for a whole suite to learn that. It can only refuse a candidate.

use std::collections::BTreeSet;
use std::time::Duration;

use ringfence_runtime::runner::Part;

use crate::findings::{Findings, because};
use crate::suite::TestResult;
use crate::test_view::TestView;
use crate::{Purpose, Result};

/// A quicker suite is not worth a further run.
const SLOW: Duration = Duration::from_secs(3);

pub(super) fn judge(view: &TestView) -> Result<Findings> {
    let (mut findings, comparison) = (Findings::default(), view.comparison);
    let failed = &comparison.requirements.options.failed_before;
    if failed.is_empty() || view.baseline.run.duration < SLOW {
        return Ok(findings);
    }
    let is_part = |path: &&String, part| view.classes.get(*path).is_some_and(|it| it.part == part);
    let sources = (comparison.changed_paths.iter()).filter(|it| is_part(it, Part::Source));
    let mut files = BTreeSet::from_iter(view.tests_near(sources.map(String::as_str)));
    files.extend(failed.iter().filter(|it| is_part(it, Part::Test)).cloned());
    let files = Vec::from_iter(files);
    let job = |purpose, tree| view.narrowed(view.job(purpose, tree), &files);
    let first = job(Purpose::LikeliestTests, comparison.candidate)?;
    if first.overlay.is_empty() && first.env == view.command.claim.env {
        return Ok(findings);
    }
    let ran = view.job_runner.run(view.command, &first)?;
    let suite = ran.suite.aligned_to_same_tests(&view.baseline.suite);
    let is_suspect = |it: &&TestResult| !it.test.whole_file && !view.baseline.suite.fails(it);
    if !suite.failing().any(|it| is_suspect(&it)) {
        return Ok(findings);
    }

    // A test may fail by chance, or for lack of the tests that were left out.
    let run = |job| -> Result<_> {
        let ran = view.job_runner.run(view.command, &job)?;
        Ok(ran.suite.aligned_to_same_tests(&suite))
    };
    let again = run(job(Purpose::Retry, comparison.candidate)?)?;
    let on_base = run(job(Purpose::Retry, comparison.base)?.on_base())?;
    for result in suite
        .failing()
        .filter(is_suspect)
        .filter(|it| again.fails(it))
    {
        let path = view.on_candidate.path_of(&result.test);
        let (rule, what) = match view.baseline.suite.has(result) {
            true if on_base.passes(result) => (
                "regression",
                "passes on the base and fails with this change",
            ),
            false if failed.iter().any(|it| it == path) => ("new-test-fails", "is new and fails"),
            _ => continue,
        };
        let message = format!(
            "`{}` {what}{}",
            result.test.id,
            because(&result.test.message)
        );
        findings.error(rule, path, message);
        findings.tests.failed += 1;
    }
    if findings.fails() {
        findings.tests.passed = suite.passing().count() as _;
        let message = format!(
            "of `{}`, only the tests that were likeliest to fail have run",
            view.command.name
        );
        findings.note("not-run", "", message);
    }
    Ok(findings)
}
