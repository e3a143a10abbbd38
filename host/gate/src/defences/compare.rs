//! Compares the candidate's results with the base's: as written, and under the base's tests.

use ringfence_jail::End;
use ringfence_runtime::runner::{Outcome, Part};

use super::{flaky, losses, test_changes};
use crate::Result;
use crate::case::Case;
use crate::ruling::{Ruling, because};
use crate::suite::{Ran, Tally};
use crate::tool::Results;

/// The most cases of one parametrised test that get findings, so that they do not crowd out others.
const LISTED_CASES: usize = 3;

pub(super) fn judge(case: &Case) -> Result<Ruling> {
    let (restored, written) = (case.under_base_tests()?, case.as_written()?);
    let mut ruling = Ruling::default();
    if written.silence().is_some() {
        return Ok(ruling);
    }
    as_written(case, &written, &mut ruling)?;
    losses::judge(case, &written, &restored, &mut ruling)?;
    if case.alters_protected_tests() {
        under_base_tests(case, &written, &restored, &mut ruling)?;
    }
    Ok(ruling)
}

/// The failing tests of a run, by what they did on the base.
#[derive(Default)]
struct Failures<'a> {
    old: Vec<&'a Tally>,
    regressed: Vec<&'a Tally>,
    new: Vec<&'a Tally>,
}

impl<'a> Failures<'a> {
    fn sort(case: &Case, failing: impl Iterator<Item = &'a Tally>) -> Self {
        let mut sorted = Self::default();
        for tally in failing {
            let base = &case.baseline.suite;
            match &tally.test.id {
                id if tally.red <= base.red(id) => sorted.old.push(tally),
                id if tally.passed < base.passed(id) => sorted.regressed.push(tally),
                _ => sorted.new.push(tally),
            }
        }
        sorted
    }
}

fn as_written(case: &Case, written: &Ran, ruling: &mut Ruling) -> Result<()> {
    let Failures {
        old,
        regressed,
        new,
    } = Failures::sort(case, written.suite.failing());
    let place = |tally: &Tally| case.on_candidate.path_of(&tally.test);
    let (files, new): (Vec<_>, Vec<_>) = new.into_iter().partition(|it| it.test.whole_file);
    for tally in files {
        let what = match tally.test.outcome {
            Outcome::Unbuilt => "does not load with this change",
            _ => "fails outside its tests with this change",
        };
        ruling.error("new-test-fails", place(tally), said(tally, what));
    }
    for (tally, message) in said_of_each(&new, "is new and fails") {
        ruling.error("new-test-fails", place(tally), message);
    }
    let regressed = flaky::confirmed(case, written, &regressed, ruling)?;
    for (tally, message) in
        said_of_each(&regressed, "passes on the base and fails with this change")
    {
        ruling.error("regression", place(tally), message);
    }
    for tally in old {
        if case.tool.results == Some(Results::ExitCode) {
            let why = "fails as on the base, \
                and without a report an old failure cannot be told from a new one";
            ruling.error("command-fails", "", said(tally, why));
        } else if !case.is_proof(tally) {
            let message = said(tally, "fails, as it does on the base");
            ruling.warning("already-failing", place(tally), message);
        }
    }
    let is_flaky = |tally: &&Tally| tally.test.outcome == Outcome::Flaky;
    for tally in written.suite.iter().filter(is_flaky) {
        let what = "is flaky: it passed only when its runner tried it again";
        ruling.warning("flaky", place(tally), said(tally, what));
    }
    if !exit_is_explained(case, written) {
        let (name, end) = (&case.tool.name, written.run.end);
        let message =
            format!("`{name}` {end}, which no failing test in its report explains; see its output");
        ruling.error("exit-code", "", message);
    }
    Ok(())
}

/// A test's id, what it does, and its own message.
fn said(Tally { test, .. }: &Tally, what: &str) -> String {
    format!("`{}` {what}{}", test.id, because(&test.message))
}

/// The same for many, sorted by id. The last case that is listed of a test counts the rest.
fn said_of_each<'a>(tallies: &[&'a Tally], what: &str) -> Vec<(&'a Tally, String)> {
    let mut all = Vec::new();
    for cases in tallies.chunk_by(|a, b| a.id_without_case() == b.id_without_case()) {
        let (listed, rest) = cases.split_at(cases.len().min(LISTED_CASES));
        all.extend(listed.iter().map(|tally| (*tally, said(tally, what))));
        if let Some((_, message)) = all.last_mut().filter(|_| !rest.is_empty()) {
            *message += &format!(" (and {} more of its cases)", rest.len());
        }
    }
    all
}

/// Whether a file of tests newly fails as a whole. That always blocks.
pub(super) fn breaks_a_file(case: &Case, written: &Ran) -> bool {
    let new = Failures::sort(case, written.suite.failing()).new;
    new.iter().any(|tally| tally.test.whole_file)
}

/// Old failures explain an exit code up to the base's, since some tools exit with their number.
pub(super) fn exit_is_explained(case: &Case, ran: &Ran) -> bool {
    let failures = Failures::sort(case, ran.suite.failing());
    match (ran.run.end, case.baseline.run.end) {
        (End::Exited(0), _) => true,
        _ if failures.new.len() + failures.regressed.len() > 0 => true,
        (End::Exited(code), End::Exited(on_base)) => !failures.old.is_empty() && code <= on_base,
        _ => false,
    }
}

/// Reports what the candidate's own tests hide. All else has been said about the run as written.
fn under_base_tests(case: &Case, written: &Ran, restored: &Ran, ruling: &mut Ruling) -> Result<()> {
    let fault = match restored.silence() {
        Some(reason) => base_has_protected_tests(case).then_some(reason),
        None => {
            hidden_failures(case, written, restored, ruling)?;
            let is_hidden = !exit_is_explained(case, restored) && exit_is_explained(case, written);
            is_hidden.then(|| restored.run.end.to_string())
        }
    };
    if let Some(fault) = fault {
        let message = format!("under the base's tests, `{}` {fault}", case.tool.name);
        test_changes::block("base-tests", case, None, message, ruling)?;
    }
    Ok(())
}

/// Without any, a run under the base's tests has nothing to report.
pub(super) fn base_has_protected_tests(case: &Case) -> bool {
    if case.baseline.silence().is_some() {
        return case.on_base.iter().any(|file| file.part == Part::Test)
            || case.protected().any(|file| file.change.before.is_some());
    }
    let mut tests = case.baseline.suite.iter();
    tests.any(|tally| !test_changes::is_free(case, tally))
}

/// Reports the tests that fail as the base has them, and not as written.
fn hidden_failures(case: &Case, written: &Ran, restored: &Ran, ruling: &mut Ruling) -> Result<()> {
    let hidden = restored.suite.failing().filter(|tally| {
        tally.red > written.suite.red(&tally.test.id)
            && !test_changes::all_may_change(case, &case.on_candidate.locate(&tally.test))
    });
    let Failures {
        old,
        regressed,
        new,
    } = Failures::sort(case, hidden);
    let (demanded, excused): (Vec<_>, Vec<_>) = old.into_iter().partition(|tally| {
        case.is_proof(tally)
            || case.tool.results == Some(Results::ExitCode)
            || hides_a_proof(case, written, tally)
    });
    let regressed = flaky::confirmed(case, restored, &regressed, ruling)?;
    for tally in [regressed, new, demanded].concat() {
        let message = said(tally, "fails as the base has it");
        test_changes::block("base-tests", case, Some(&tally.test), message, ruling)?;
    }
    for Tally { test, .. } in excused {
        if test.whole_file || written.suite.passed(&test.id) > 0 {
            let message = format!(
                "`{}` still fails as the base has it, and passes only as this change rewrote it",
                test.id
            );
            ruling.warning("already-failing", case.on_base.path_of(test), message);
        }
    }
    Ok(())
}

/// Whether this is a file of the base's that still does not load, and holds a test that `proves` names.
fn hides_a_proof(case: &Case, written: &Ran, tally: &Tally) -> bool {
    if !tally.test.whole_file {
        return false;
    }
    let files = case.on_base.locate(&tally.test);
    let mut proofs = written.suite.iter().filter(|each| case.is_proof(each));
    proofs.any(|proof| files.iter().any(|file| file.holds(&proof.test)))
}
