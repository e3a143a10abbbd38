//! Requires the tests to notice when source is broken, so that they cannot be running an installed
//! or stale copy.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use ringfence_repo::Change;
use ringfence_runtime::runner::Part;

use super::canary::CanarySet;
use crate::Result;
use crate::findings::Findings;
use crate::probe::{self, Probe, ProbeResult, lost_a_pass, top_folder};
use crate::test_view::TestView;

pub(super) fn judge(view: &TestView, canary_set: &CanarySet) -> Result<Findings> {
    let (mut findings, name) = (Findings::default(), &view.command.name);
    let sources = probe::sources(&view.comparison.candidate_files, &view.classes);
    if sources.is_empty() {
        let message = format!(
            "`{name}` ran without the probe that it tests this tree and no installed copy: \
            its runner, `{}`, knows none of the files as source",
            view.command.component().name
        );
        findings.note("defence-skipped", "", message);
    }
    let changed: Vec<_> = (view.comparison.changes.iter())
        .filter_map(|change| change.path.to_str().ok())
        .filter(|path| sources.binary_search(path).is_ok())
        .collect();
    // A few tests need not load the changed files, but they will load some file beside them.
    let folders: BTreeSet<_> = changed.iter().map(|path| top_folder(path)).collect();
    let seen_on_base = |path: &&&str| *view.probed == ProbeResult::Folder(top_folder(path).into());
    findings.probed = (changed.iter().filter(seen_on_base))
        .map(ToString::to_string)
        .collect();
    if folders.is_empty() || is_shown_on_base(view, &folders) {
        return Ok(findings);
    }
    let mut near = sources.clone();
    near.retain(|path| folders.contains(top_folder(path)));
    let probe = Probe::new(
        view.job_runner,
        view.command,
        view.baseline,
        view.base_tests,
    );
    if is_noticed_by(view, &probe, canary_set, &near)?
        || probe.is_noticed(&near, &view.under_base_tests()?)?
        || is_noticed_by_new_tests(view, &near)?
    {
        if folders.len() == 1 {
            findings.probed = changed.iter().map(ToString::to_string).collect();
        }
        return Ok(findings);
    }
    findings.probed.clear();
    if !probe.is_noticed(&sources, &view.under_base_tests()?)? {
        let (cause, cure) = probe::copy_in_use(name);
        findings.inconclusive(format!("{cause}; {cure}"));
    }
    Ok(findings)
}

/// Whether the base's probe holds for the candidate, which then has the same build and loses no source.
fn is_shown_on_base(view: &TestView, folders: &BTreeSet<&str>) -> bool {
    let builds_alike = |change: &Change| match view.part_of(change) {
        Part::Source => change.after.is_some(),
        Part::Test => true,
        Part::Support => !view.comparison.may_change(&change.path.to_string()),
        Part::Other => change.path.ends_with(b".md") || change.path.ends_with(b".rst"),
    };
    matches!(view.probed, ProbeResult::Folder(seen) if folders.contains(seen.as_str()))
        && view.comparison.changes.iter().all(builds_alike)
}

/// Tries the few test files that have canaries, whose run shows what passes among them alone.
fn is_noticed_by(
    view: &TestView,
    probe: &Probe,
    canary_set: &CanarySet,
    files: &[&str],
) -> Result<bool> {
    if canary_set.paths().is_empty() {
        return Ok(false);
    }
    let broken = view.run(&view.narrowed(probe.job(files), &canary_set.paths())?)?;
    Ok(probe.is_quoted(&broken) || lost_a_pass(&view.run(&canary_set.narrow_job(view)?)?, &broken))
}

/// The change may bring the first tests that load these files. They do not excuse old ones that load a copy.
fn is_noticed_by_new_tests(view: &TestView, files: &[&str]) -> Result<bool> {
    if !view.alters_protected_tests() || *view.probed == ProbeResult::Copy {
        return Ok(false);
    }
    Probe::new(
        view.job_runner,
        view.command,
        view.baseline,
        view.comparison.candidate,
    )
    .is_noticed(files, &view.as_written()?)
}
