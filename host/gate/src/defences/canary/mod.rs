//! Places tests that must fail among the real ones, so that a silenced runner or a forged report shows.

mod flock;
mod plan;

use ringfence_runtime::runner::Part;

use crate::Result;
use crate::case::Case;
use crate::job::Job;
use crate::ruling::Ruling;
pub(super) use flock::{Flock, Song};
pub(super) use plan::Plan;
use plan::distinct;

/// Catches what the candidate's code does to the runner.
pub(super) fn under_base_tests(case: &Case, plan: &Plan) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let is_free = |path: &String| case.free().any(|file| file.path == *path);
    // Those may have moved, or need helpers that only the candidate has. They get theirs as written.
    if case.base_tests != case.trial.candidate
        && !plan.files.is_empty()
        && plan.files.iter().all(is_free)
    {
        return Ok(ruling);
    }
    if plan.flock.paths().is_empty() {
        let (name, runner) = (&case.tool.name, case.tool.component().name);
        let lack = if case.tool.names_tests() {
            format!("its runner, `{runner}`, cannot add a test to its files")
        } else {
            "it names no `junit` report".into()
        };
        ruling.note(
            "defence-skipped",
            "",
            format!("`{name}` ran without a canary, so a forged result would not show: {lack}"),
        );
    } else {
        judge(case, &plan.flock, &mut ruling)?;
    }
    Ok(ruling)
}

/// Catches what the candidate's own hooks and test configuration do to it.
pub(super) fn as_written(case: &Case, plan: &Plan) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let changed = case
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
    if case.base_tests != case.trial.candidate
        || files.iter().any(|file| !plan.files.contains(file))
    {
        files.extend(plan.files.iter().cloned());
        judge(
            case,
            &Flock::in_tree(case, case.trial.candidate, &files)?,
            &mut ruling,
        )?;
    }
    Ok(ruling)
}

fn judge(case: &Case, flock: &Flock, ruling: &mut Ruling) -> Result<()> {
    let any = |songs: &[(&str, Song)], wanted| songs.iter().any(|(_, song)| *song == wanted);
    let songs = flock.listen(case, |job| job)?;
    if songs.is_empty() || (any(&songs, Song::Failed) && !any(&songs, Song::Passed)) {
        return Ok(());
    }
    // Only what differs from the base is the change's doing.
    let control = Flock::in_tree(case, case.trial.base, &flock.paths())?;
    let on_base = control.listen(case, Job::on_base)?;
    let name = &case.tool.name;
    let advice =
        "remove whatever patches the assertions, replaces the test tool or edits its report";
    let newly_passed = songs
        .iter()
        .find(|entry| entry.1 == Song::Passed && !on_base.contains(entry));
    if let Some((path, _)) = newly_passed {
        ruling.error("canary", path, format!("`{name}` reports as passed a test that cannot pass, which the gate added to this file; {advice}"));
    } else if any(&songs, Song::Failed) {
        // Those that pass do so on the base too, and the others show that the runner works.
    } else if any(&on_base, Song::Failed) {
        ruling.error("canary", songs[0].0, format!("`{name}` does not report a failing test that the gate added to this file, as it does on the base; {advice}"));
    } else if any(&songs, Song::Passed) {
        ruling.doubt(format!("`{name}` reports as passed a test that cannot pass, on the base too, so its report proves nothing"));
    } else {
        let lack = "a test that the gate adds is not reported, on the base either; give linters a command of their own";
        ruling.warning(
            "defence-skipped",
            "",
            format!("`{name}` ran without a canary, so a forged result would not show: {lack}"),
        );
    }
    Ok(())
}
