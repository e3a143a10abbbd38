//! Requires the tests to notice when source is broken, so that they cannot be running an installed
//! or stale copy.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use ringfence_repo::Change;
use ringfence_runtime::runner::Part;

use super::canary::CanarySet;
use crate::Result;
use crate::case::Case;
use crate::probe::{self, Probe, ProbeResult, lost_a_pass, top_folder};
use crate::ruling::Ruling;

pub(super) fn judge(case: &Case, canary_set: &CanarySet) -> Result<Ruling> {
    let (mut ruling, name) = (Ruling::default(), &case.tool.name);
    let sources = probe::sources(&case.trial.candidate_files, &case.classes);
    if sources.is_empty() {
        let message = format!(
            "`{name}` ran without the probe that it tests this tree and no installed copy: \
            its runner, `{}`, knows none of the files as source",
            case.tool.component().name
        );
        ruling.note("defence-skipped", "", message);
    }
    let changed: Vec<_> = (case.trial.changes.iter())
        .filter_map(|change| change.path.to_str().ok())
        .filter(|path| sources.binary_search(path).is_ok())
        .collect();
    // A few tests need not load the changed files, but they will load some file beside them.
    let folders: BTreeSet<_> = changed.iter().map(|path| top_folder(path)).collect();
    let seen_on_base = |path: &&&str| *case.probed == ProbeResult::Folder(top_folder(path).into());
    ruling.probed = (changed.iter().filter(seen_on_base))
        .map(ToString::to_string)
        .collect();
    if folders.is_empty() || is_shown_on_base(case, &folders) {
        return Ok(ruling);
    }
    let mut near = sources.clone();
    near.retain(|path| folders.contains(top_folder(path)));
    let probe = Probe::new(case.job_runner, case.tool, case.baseline, case.base_tests);
    if is_noticed_by(case, &probe, canary_set, &near)?
        || probe.is_noticed(&near, &case.under_base_tests()?)?
        || is_noticed_by_new_tests(case, &near)?
    {
        if folders.len() == 1 {
            ruling.probed = changed.iter().map(ToString::to_string).collect();
        }
        return Ok(ruling);
    }
    ruling.probed.clear();
    if !probe.is_noticed(&sources, &case.under_base_tests()?)? {
        let (cause, cure) = probe::copy_in_use(name);
        ruling.doubt(format!("{cause}; {cure}"));
    }
    Ok(ruling)
}

/// Whether the base's probe holds for the candidate, which then has the same build and loses no source.
fn is_shown_on_base(case: &Case, folders: &BTreeSet<&str>) -> bool {
    let builds_alike = |change: &Change| match case.part_of(change) {
        Part::Source => change.after.is_some(),
        Part::Test => true,
        Part::Support => !case.trial.may_change(&change.path.to_string()),
        Part::Other => change.path.ends_with(b".md") || change.path.ends_with(b".rst"),
    };
    matches!(case.probed, ProbeResult::Folder(seen) if folders.contains(seen.as_str()))
        && case.trial.changes.iter().all(builds_alike)
}

/// Tries the few test files that have canaries, whose run shows what passes among them alone.
fn is_noticed_by(
    case: &Case,
    probe: &Probe,
    canary_set: &CanarySet,
    files: &[&str],
) -> Result<bool> {
    if canary_set.paths().is_empty() {
        return Ok(false);
    }
    let broken = case.run(&case.narrowed(probe.job(files), &canary_set.paths())?)?;
    Ok(probe.is_quoted(&broken) || lost_a_pass(&case.run(&canary_set.narrow_job(case)?)?, &broken))
}

/// The change may bring the first tests that load these files. They do not excuse old ones that load a copy.
fn is_noticed_by_new_tests(case: &Case, files: &[&str]) -> Result<bool> {
    if !case.alters_protected_tests() || *case.probed == ProbeResult::Copy {
        return Ok(false);
    }
    Probe::new(
        case.job_runner,
        case.tool,
        case.baseline,
        case.trial.candidate,
    )
    .is_noticed(files, &case.as_written()?)
}
