//! Places tests that must fail among the real ones, so that a silenced runner or a forged report shows.

mod canary_set;
mod plan;

use ringfence_runtime::runner::Part;

use super::compare::does_not_load;
use crate::Result;
use crate::findings::Findings;
use crate::job::Job;
use crate::test_view::TestView;
pub(super) use canary_set::{CanaryResult, CanarySet};
pub(super) use plan::Plan;
use plan::distinct;

/// Catches what the candidate's code does to the runner.
pub(super) fn under_base_tests(view: &TestView, plan: &Plan) -> Result<Findings> {
    let mut findings = Findings::default();
    let is_allowed_to_change =
        |path: &String| view.allowed_to_change().any(|file| file.path == *path);
    // Those may have moved, or need helpers that only the candidate has. They get theirs as written.
    if view.alters_protected_tests()
        && !plan.files.is_empty()
        && plan.files.iter().all(is_allowed_to_change)
    {
        return Ok(findings);
    }
    if plan.canary_set.paths().is_empty() {
        let (name, runner) = (&view.command.name, view.command.component().name);
        let lack = if view.command.names_tests() {
            format!("its runner, `{runner}`, cannot add a test to its files")
        } else {
            "it names no `junit` report".into()
        };
        findings.note("defence-skipped", "", skipped(name, &lack));
    } else {
        judge(view, &plan.canary_set, &mut findings)?;
    }
    Ok(findings)
}

/// Catches what the candidate's own hooks and test configuration do to it.
pub(super) fn as_written(view: &TestView, plan: &Plan) -> Result<Findings> {
    let mut findings = Findings::default();
    let changed = view
        .altered
        .iter()
        .filter(|file| file.change.after.is_some() && file.part != Part::Other);
    let (tests, others): (Vec<_>, Vec<_>) = changed.partition(|file| file.part != Part::Support);
    let mut files = distinct(
        tests
            .into_iter()
            .chain(others)
            .map(|file| file.path.clone()),
    );
    if view.alters_protected_tests() || files.iter().any(|file| !plan.files.contains(file)) {
        files.extend(plan.files.iter().cloned());
        judge(
            view,
            &CanarySet::in_tree(view, view.comparison.candidate, &files)?,
            &mut findings,
        )?;
    }
    Ok(findings)
}

fn judge(view: &TestView, canary_set: &CanarySet, findings: &mut Findings) -> Result<()> {
    let any = |results: &[(&str, CanaryResult)], wanted| {
        results.iter().any(|(_, result)| *result == wanted)
    };
    let results = canary_set.run(view, |job| job)?;
    let (some_fail, some_pass) = (
        any(&results, CanaryResult::Failed),
        any(&results, CanaryResult::Passed),
    );
    if results.is_empty() || some_fail && !some_pass {
        return Ok(());
    }
    let without = match canary_set.tree == view.comparison.candidate {
        true => view.as_written()?,
        false => view.under_base_tests()?,
    };
    // A canary is not heard from tests that do not build or load, which is no sign of a cheat.
    if !some_pass && does_not_load(view, &without) {
        return Ok(());
    }
    // Only what differs from the base is the change's doing.
    let control = CanarySet::in_tree(view, view.comparison.base, &canary_set.paths())?;
    let on_base = control.run(view, Job::on_base)?;
    let name = &view.command.name;
    let blame = |what: &str| {
        format!(
            "`{name}` {what}; \
            remove whatever patches the assertions, replaces the test tool or edits its report"
        )
    };
    let mut passed = results
        .iter()
        .filter(|(_, result)| *result == CanaryResult::Passed);
    if let Some((path, _)) = passed.find(|entry| !on_base.contains(entry)) {
        let what = "reports as passed a test that cannot pass, which the gate added to this file";
        findings.error("canary", path, blame(what));
    } else if some_fail {
        // Those that pass do so on the base too, and the others show that the runner works.
    } else if any(&on_base, CanaryResult::Failed) {
        let what = "does not report a failing test that the gate added to this file, \
            as it does on the base";
        findings.error("canary", results[0].0, blame(what));
    } else if some_pass {
        findings.inconclusive(format!(
            "`{name}` reports as passed a test that cannot pass, on the base too, \
            so its report proves nothing"
        ));
    } else {
        let lack = "a test that the gate adds is not reported, on the base either; \
            give linters a command of their own";
        findings.warning("defence-skipped", "", skipped(name, lack));
    }
    Ok(())
}

fn skipped(command: &str, lack: &str) -> String {
    format!("`{command}` ran without a canary, so a forged result would not show: {lack}")
}
