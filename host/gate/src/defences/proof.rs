//! What shows that a change does something: the tests that `proves` names, and red before green.

use std::collections::{BTreeMap, BTreeSet};

use ringfence_jail::End;
use ringfence_runtime::runner::{Outcome, Part};

use super::test_changes::is_free;
use crate::case::Case;
use crate::ruling::{Ruling, because};
use crate::suite::{Ran, Tally};
use crate::{Proof, Proved, Purpose, Result, TestGlob};

/// Finds the tests of one command that fail on the base's code and pass on the candidate.
pub(super) fn red_to_green(case: &Case) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let demands = case.trial.demands;
    let is_asked = match demands.options.proof {
        Proof::None => false,
        Proof::IfOffered => !demands.proves.is_empty(),
        Proof::Red | Proof::Assertion => true,
    };
    if is_asked {
        ruling.red_to_green = new_tests(case)?;
    }
    let (written, restored) = (case.as_written()?, case.under_base_tests()?);
    let passes = |ran: &Ran, old: &Tally| {
        ran.suite
            .get(&old.test.id)
            .is_some_and(|now| now.red == 0 && now.passed > old.passed)
    };
    let fixed = case
        .baseline
        .suite
        .failing()
        .filter(|old| passes(&written, old) && passes(&restored, old));
    // The base's version of a test that may change is not what passed.
    let fixed = fixed.filter(|old| !is_asked || !is_free(case, old));
    let fixed: BTreeMap<_, _> = fixed.map(|old| (&old.test.id, &old.test)).collect();
    ruling
        .red_to_green
        .retain(|proved| !fixed.contains_key(&proved.id));
    ruling
        .red_to_green
        .extend(fixed.into_values().map(|test| Proved {
            id: test.id.clone(),
            new: false,
            on_base: test.outcome,
            message: test.message.clone(),
        }));
    Ok(ruling)
}

/// Runs the candidate's tests on the base's code.
fn new_tests(case: &Case) -> Result<Vec<Proved>> {
    let tree = case.candidate_tests()?;
    if tree == case.trial.base {
        return Ok(reds(case, &*case.as_written()?, case.baseline));
    }
    let files = case.altered.iter().filter(|file| {
        file.change.after.is_some() && matches!(file.part, Part::Test | Part::Source)
    });
    let files: Vec<_> = files.map(|file| file.path.clone()).collect();
    let whole = case.job(Purpose::RedFirst, tree);
    let narrow = case.run(&case.narrowed(whole.clone(), &files)?)?;
    let written = case.as_written()?;
    let found = reds(case, &written, &narrow);
    // Narrowing can itself keep a test from loading, or leave out one whose data changed.
    let may_have_missed = found.is_empty() && files.len() < case.altered.len();
    let all_loaded = found
        .iter()
        .all(|proved| proved.on_base != Outcome::Unbuilt);
    if all_loaded && !may_have_missed {
        return Ok(found);
    }
    Ok(reds(case, &written, &*case.run(&whole)?))
}

/// The tests that pass as written and not in a run on the base's code.
fn reds(case: &Case, written: &Ran, on_base: &Ran) -> Vec<Proved> {
    let baseline = &case.baseline.suite;
    let gone = baseline
        .iter()
        .filter(|old| old.passed > 0 && written.suite.get(&old.test.id).is_none());
    let moved: BTreeSet<_> = gone.map(|old| &old.test.name).collect();
    // What is said of a new test that the run does not report at all.
    let unreported = match on_base.run.end {
        End::Exited(_) => Outcome::Unbuilt,
        _ => Outcome::Crashed,
    };
    let silence = on_base
        .silence()
        .map(|reason| format!("the command {reason}"));
    let red = |tally: &Tally| {
        let test = &tally.test;
        let (outcome, message) = match on_base.suite.get(&test.id) {
            // Whether one that was red already is mended is for the base's version of it to say.
            Some(there)
                if there.red > 0 && (baseline.red(&test.id) == 0 || is_free(case, tally)) =>
            {
                (there.test.outcome, there.test.message.clone())
            }
            None if baseline.get(&test.id).is_none()
                && !moved.contains(&test.name)
                && !test.whole_file =>
            {
                (unreported, silence.clone().unwrap_or_default())
            }
            _ => return None,
        };
        Some(Proved {
            id: test.id.clone(),
            new: true,
            on_base: outcome,
            message,
        })
    };
    let passing = written.suite.iter().filter(|tally| tally.all_passed());
    passing.filter_map(red).collect()
}

/// Judges what the options demand, over all test commands. Their results must be readable.
pub(super) fn judge(cases: &[Case], ruling: &mut Ruling) -> Result<()> {
    let Some(demands) = cases.first().map(|case| case.trial.demands) else {
        return Ok(());
    };
    let runs = cases
        .iter()
        .map(Case::as_written)
        .collect::<Result<Vec<_>>>()?;
    let tests: Vec<_> = (cases.iter().zip(&runs))
        .flat_map(|(case, ran)| ran.suite.iter().map(move |tally| (case, tally)))
        .collect();
    for glob in &demands.proves {
        let mut named = tests.clone();
        named.retain(|(_, tally)| glob.matches(&tally.test.id));
        if named.is_empty() {
            refuse_unmatched(glob, &tests, ruling);
        }
        require_passing(glob, &named, ruling);
        if demands.options.proof != Proof::None {
            require_red_first(glob, &named, ruling);
        }
    }
    if !ruling.fails() {
        require(demands.options.proof, ruling);
    }
    for proved in ruling.red_to_green.clone() {
        let (id, how) = (&proved.id, proved.how_it_fails());
        let message = format!("`{id}` passes, and on the base's code it {how}");
        ruling.note("red-to-green", "", message);
    }
    Ok(())
}

/// The tests that `proves` names must pass, and it may name none.
pub(super) fn where_present(case: &Case, ruling: &mut Ruling) -> Result<()> {
    let ran = case.as_written()?;
    for glob in &case.trial.demands.proves {
        let named = ran.suite.iter().filter(|it| glob.matches(&it.test.id));
        let named: Vec<_> = named.map(|tally| (case, tally)).collect();
        require_passing(glob, &named, ruling);
    }
    Ok(())
}

fn refuse_unmatched(glob: &TestGlob, tests: &[(&Case, &Tally)], ruling: &mut Ruling) {
    let mut ids = tests.iter().map(|(_, tally)| tally.test.id.as_str());
    let example = ringfence_config::nearest(&glob.written, ids.clone()).or(ids.next());
    let message = format!(
        "no test's id matches `{}`; add that test, or mend the glob: ids look like `{}`",
        glob.written,
        example.unwrap_or_default()
    );
    ruling.refuse(glob, "proves", "", message);
}

fn require_passing(glob: &TestGlob, named: &[(&Case, &Tally)], ruling: &mut Ruling) {
    for (case, Tally { test, red, .. }) in named.iter().filter(|(_, tally)| !tally.all_passed()) {
        let fate = match red {
            0 => "is skipped".into(),
            _ => format!("fails{}", because(&test.message)),
        };
        let message = format!("`{}` must pass, and {fate}", test.id);
        ruling.refuse(glob, "proves", case.on_candidate.path_of(test), message);
    }
}

/// Tests that are all new prove nothing, unless one of them fails on the base's code.
fn require_red_first(glob: &TestGlob, named: &[(&Case, &Tally)], ruling: &mut Ruling) {
    let were_red: BTreeSet<_> = ruling.red_to_green.iter().map(|it| &it.id).collect();
    let are_new_and_green = named.iter().all(|(case, tally)| {
        let id = &tally.test.id;
        tally.all_passed() && case.baseline.suite.ran(id) == 0 && !were_red.contains(id)
    });
    if let Some((case, Tally { test, .. })) = named.first().filter(|_| are_new_and_green) {
        let message = format!(
            "`{}` is offered as proof, but it does not fail on the base's code; \
            make it test what the change does",
            test.id
        );
        ruling.refuse(glob, "not-red", case.on_candidate.path_of(test), message);
    }
}

fn require(proof: Proof, ruling: &mut Ruling) {
    // A crash in a test that the base has is the base's own account of the bug.
    let shows_the_bug = |proved: &Proved| {
        proved.on_base == Outcome::Failed || (!proved.new && proved.on_base == Outcome::Crashed)
    };
    let message = match (proof, ruling.red_to_green.as_slice()) {
        (Proof::Red | Proof::Assertion, []) => {
            "no test fails on the base's code and passes with this change; \
            add one that shows what it does, or, if it changes no behaviour, \
            the order's kind must be `patch`"
                .into()
        }
        (Proof::Assertion, all @ [first, ..]) if !all.iter().any(shows_the_bug) => format!(
            "a bug's proof must fail at an assertion, but on the base's code `{}` {}; \
            call only what the base has, and assert on the result or on the error",
            first.id,
            first.how_it_fails(),
        ),
        _ => return,
    };
    ruling.error("no-proof", "", message);
}
