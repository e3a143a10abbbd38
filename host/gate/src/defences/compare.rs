//! Compares the candidate's results with the base's: as written, and under the base's tests.

use ringfence_jail::End;
use ringfence_runtime::runner::{Outcome, Part};

use super::{flaky, losses, test_changes};
use crate::Result;
use crate::case::Case;
use crate::ruling::{Ruling, because};
use crate::suite::{Ran, Tally};
use crate::tool::Results;

pub(super) fn judge(case: &Case) -> Result<Ruling> {
    let (restored, written) = (case.under_base_tests()?, case.as_written()?);
    let mut ruling = Ruling::default();
    if written.silence().is_some() {
        return Ok(ruling);
    }
    as_written(case, &written, &mut ruling)?;
    losses::judge(case, &written, &restored, &mut ruling)?;
    if case.base_tests != case.trial.candidate {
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
    let failures = Failures::sort(case, written.suite.failing());
    let place = |tally: &Tally| case.on_candidate.path_of(&tally.test);
    let said = |tally: &Tally, what: &str| {
        format!("`{}` {what}{}", tally.test.id, because(&tally.test.message))
    };
    for tally in &failures.new {
        ruling.error(
            "new-test-fails",
            place(tally),
            said(tally, "is new and fails"),
        );
    }
    for tally in flaky::confirmed(case, written, &failures.regressed, ruling)? {
        ruling.error(
            "regression",
            place(tally),
            said(tally, "passes on the base and fails with this change"),
        );
    }
    for tally in &failures.old {
        if case.tool.results == Some(Results::ExitCode) {
            let why = "fails as on the base, and without a report an old failure cannot be told from a new one";
            ruling.error("command-fails", "", said(tally, why));
        } else if !case.trial.demands.is_proved(&tally.test.id) {
            ruling.warning(
                "already-failing",
                place(tally),
                said(tally, "fails, as it does on the base"),
            );
        }
    }
    for tally in written
        .suite
        .iter()
        .filter(|tally| tally.test.outcome == Outcome::Flaky)
    {
        ruling.warning(
            "flaky",
            place(tally),
            said(
                tally,
                "is flaky: it passed only when its runner tried it again",
            ),
        );
    }
    if !exit_is_explained(case, written) {
        let (name, end) = (&case.tool.name, written.run.end);
        ruling.error(
            "exit-code",
            "",
            format!("`{name}` {end}, which no failing test in its report explains; see its output"),
        );
    }
    Ok(())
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
    let name = &case.tool.name;
    if let Some(reason) = restored.silence() {
        let had_tests = case.on_base.iter().any(|file| file.part == Part::Test)
            || case.protected().any(|file| file.change.before.is_some());
        let is_bound = |tally: &Tally| !test_changes::is_free(case, tally);
        let expects_results = match case.baseline.silence() {
            Some(_) => had_tests,
            None => case.baseline.suite.iter().any(is_bound),
        };
        if expects_results {
            test_changes::block(
                case,
                None,
                format!("under the base's tests, `{name}` {reason}"),
                ruling,
            )?;
        }
        return Ok(());
    }
    let is_free =
        |tally: &Tally| test_changes::all_may_change(case, &case.on_candidate.locate(&tally.test));
    let hidden = restored
        .suite
        .failing()
        .filter(|tally| tally.red > written.suite.red(&tally.test.id));
    let failures = Failures::sort(case, hidden.filter(|tally| !is_free(tally)));
    let (demanded, others): (Vec<&Tally>, Vec<_>) = failures.old.iter().partition(|tally| {
        case.trial.demands.is_proved(&tally.test.id)
            || case.tool.results == Some(Results::ExitCode)
            || hides_a_proof(case, written, tally)
    });
    let regressed = flaky::confirmed(case, restored, &failures.regressed, ruling)?;
    for tally in regressed.into_iter().chain(failures.new).chain(demanded) {
        let message = format!(
            "`{}` fails as the base has it{}",
            tally.test.id,
            because(&tally.test.message)
        );
        test_changes::block(case, Some(&tally.test), message, ruling)?;
    }
    for tally in others
        .into_iter()
        .filter(|tally| tally.test.whole_file || written.suite.passed(&tally.test.id) > 0)
    {
        let message = format!(
            "`{}` still fails as the base has it, and passes only as this change rewrote it",
            tally.test.id
        );
        ruling.warning(
            "already-failing",
            case.on_base.path_of(&tally.test),
            message,
        );
    }
    if !exit_is_explained(case, restored) && exit_is_explained(case, written) {
        test_changes::block(
            case,
            None,
            format!("under the base's tests, `{name}` {}", restored.run.end),
            ruling,
        )?;
    }
    Ok(())
}

/// Whether this is a file of the base's that still does not load, and holds a test that `proves` names.
fn hides_a_proof(case: &Case, written: &Ran, tally: &Tally) -> bool {
    let mut proofs = written
        .suite
        .iter()
        .filter(|each| case.trial.demands.is_proved(&each.test.id));
    let files = case.on_base.locate(&tally.test);
    tally.test.whole_file && proofs.any(|proof| files.iter().any(|file| file.holds(&proof.test)))
}
