//! What shows that a change does something: the tests that `proves` names, and red before green.

use std::collections::BTreeSet;

use ringfence_jail::End;
use ringfence_record::TestOutcome;
use ringfence_runtime::runner::{Outcome, Part};

use super::test_changes::is_free;
use crate::case::Case;
use crate::ruling::{Ruling, because};
use crate::suite::{Ran, TestResult};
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
    let mut found = if is_asked {
        new_tests(case)?
    } else {
        Vec::new()
    };
    let (written, restored) = (case.as_written()?, case.under_base_tests()?);
    let fixed = (case.baseline.suite.failing())
        .filter(|old| written.suite.passes(old) && restored.suite.passes(old));
    // The base's version of a test that may change is not what passed.
    let fixed = fixed.filter(|old| !is_asked || !is_free(case, old));
    let fixed = Vec::from_iter(fixed.filter_map(|old| Some((written.suite.of(old)?, old))));
    let keys = BTreeSet::from_iter(fixed.iter().map(|(now, _)| &now.key));
    found.retain(|(key, _)| !keys.contains(key));
    let fixed = fixed.iter().map(|(now, old)| Proved {
        id: lasting_id(now, old),
        new: false,
        on_base: old.test.outcome.into(),
        message: old.test.message.clone(),
    });
    let new = found.into_iter().map(|(_, proved)| proved);
    ruling.red_to_green = new.chain(fixed).collect();
    Ok(ruling)
}

/// A test's id or, if that differs between two of its runs, a glob for it. Later gates ask for it by this.
fn lasting_id(result: &TestResult, twin: &TestResult) -> String {
    let (id, other) = (&result.test.id, &twin.test.id);
    if id == other {
        return id.clone();
    }
    let shared = id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b);
    let shared = &id[..id.floor_char_boundary(shared.count())];
    let stem = match result.id_without_case() {
        stem if stem.len() <= shared.len() => stem,
        _ => shared.trim_end_matches(|it: char| it != ' ' && it != ':'),
    };
    format!("{stem}*")
}

/// A test that went from red to green, with its key.
type Found = (String, Proved);

/// Runs the candidate's tests on the base's code.
fn new_tests(case: &Case) -> Result<Vec<Found>> {
    let tree = case.candidate_tests()?;
    if tree == case.trial.base {
        return Ok(reds(case, &case.as_written()?, case.baseline));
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
        .all(|(_, proved)| proved.on_base != TestOutcome::Unbuilt);
    if all_loaded && !may_have_missed {
        return Ok(found);
    }
    Ok(reds(case, &written, &case.run(&whole)?))
}

/// The tests that pass as written and not in a run on the base's code.
fn reds(case: &Case, written: &Ran, on_base: &Ran) -> Vec<Found> {
    let baseline = &case.baseline.suite;
    let gone = baseline.passing().filter(|old| !written.suite.has(old));
    let moved: BTreeSet<_> = gone.map(|old| &old.test.name).collect();
    // What is said of a new test that the run does not report at all.
    let unreported = match on_base.run.end {
        End::Exited(_) => Outcome::Unbuilt,
        _ => Outcome::Crashed,
    };
    let silence = on_base
        .no_results_reason()
        .map(|reason| format!("the command {reason}"));
    let on_base = on_base.suite.aligned_to_same_tests(&written.suite);
    let red = |result: &TestResult| {
        let (test, there) = (&result.test, on_base.of(result));
        let (outcome, message) = match there {
            // Whether one that was red already is mended is for the base's version of it to say.
            Some(there) if there.failed() && (!baseline.fails(result) || is_free(case, result)) => {
                (there.test.outcome, there.test.message.clone())
            }
            None if !baseline.has(result) && !moved.contains(&test.name) && !test.whole_file => {
                (unreported, silence.clone().unwrap_or_default())
            }
            _ => return None,
        };
        let proved = Proved {
            id: lasting_id(result, there.unwrap_or(result)),
            new: true,
            on_base: outcome.into(),
            message,
        };
        Some((result.key.clone(), proved))
    };
    written.suite.passing().filter_map(red).collect()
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
        .flat_map(|(case, ran)| ran.suite.iter().map(move |result| (case, result)))
        .collect();
    for glob in &demands.proves {
        let mut named = tests.clone();
        named.retain(|(_, result)| glob.matches(&result.test.id));
        if named.is_empty() {
            refuse_unmatched(glob, &tests, ruling);
        }
        require_passing(glob, &named, ruling);
        if demands.options.proof != Proof::None {
            require_red_first(glob, &named, ruling);
        }
    }
    if !ruling.fails() {
        require(demands.options.proof, cases, ruling);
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
        let named: Vec<_> = named.map(|result| (case, result)).collect();
        require_passing(glob, &named, ruling);
    }
    Ok(())
}

fn refuse_unmatched(glob: &TestGlob, tests: &[(&Case, &TestResult)], ruling: &mut Ruling) {
    let mut ids = tests.iter().map(|(_, result)| result.test.id.as_str());
    let example = ringfence_config::nearest(&glob.written, ids.clone()).or(ids.next());
    let message = format!(
        "no test's id matches `{}`; add that test, or mend the glob: ids look like `{}`",
        glob.written,
        example.unwrap_or_default()
    );
    ruling.refuse(glob, "proves", "", message);
}

fn require_passing(glob: &TestGlob, named: &[(&Case, &TestResult)], ruling: &mut Ruling) {
    for (case, TestResult { test, .. }) in named.iter().filter(|(_, result)| !result.passed()) {
        let fate = match test.outcome {
            Outcome::Skipped => "is skipped".into(),
            _ => format!("fails{}", because(&test.message)),
        };
        let message = format!("`{}` must pass, and {fate}", test.id);
        ruling.refuse(glob, "proves", case.on_candidate.path_of(test), message);
    }
}

/// Tests that are all new prove nothing, unless one of them fails on the base's code.
fn require_red_first(glob: &TestGlob, named: &[(&Case, &TestResult)], ruling: &mut Ruling) {
    let were_red: BTreeSet<_> = ruling.red_to_green.iter().map(|it| &it.id).collect();
    let was_red = |id: &String| {
        let is_its_glob =
            |red: &&String| red.strip_suffix('*').is_some_and(|it| id.starts_with(it));
        were_red.contains(id) || were_red.iter().any(is_its_glob)
    };
    let are_new_and_green = named.iter().all(|(case, result)| {
        result.passed() && !case.baseline.suite.runs(result) && !was_red(&result.test.id)
    });
    if let Some((case, TestResult { test, .. })) = named.first().filter(|_| are_new_and_green) {
        let message = format!(
            "`{}` is offered as proof, but it does not fail on the base's code; \
            make it test what the change does",
            test.id
        );
        ruling.refuse(glob, "not-red", case.on_candidate.path_of(test), message);
    }
}

/// Whether a crash's message ends in a place that is the base's own code, and not its tests.
fn is_in_source(case: &Case, message: &str) -> bool {
    let place = message.rsplit_once(" (at ");
    let Some((path, _line)) = place.and_then(|(_, place)| place.rsplit_once(':')) else {
        return false;
    };
    let ends_in = |long: &str, short| long == short || long.ends_with(&format!("/{short}"));
    let files = case.tool.subject.paths.iter();
    let files = files.filter(|file| ends_in(path, file.as_str()) || ends_in(file, path));
    // Of `a.py` and `tests/a.py`, the longer is what `/work/tests/a.py` means.
    let file = files.max_by_key(|file| (*file == path, file.len()));
    file.is_some_and(|file| matches!(case.classes[file].part, Part::Source | Part::Other))
}

fn require(proof: Proof, cases: &[Case], ruling: &mut Ruling) {
    // A crash in a test that the base has is the base's own account of the bug.
    let shows_the_bug = |proved: &Proved| match proved.on_base {
        TestOutcome::Crashed => {
            !proved.new || cases.iter().any(|it| is_in_source(it, &proved.message))
        }
        outcome => outcome == TestOutcome::Failed,
    };
    let message = match (proof, ruling.red_to_green.as_slice()) {
        (Proof::Red | Proof::Assertion, []) => {
            "no test fails on the base's code and passes with this change; \
            add one that shows what it does, or, if it changes no behaviour, \
            the order's kind must be `patch`"
                .into()
        }
        (Proof::Assertion, all @ [first, ..]) if !all.iter().any(shows_the_bug) => format!(
            "a bug's proof must fail at an assertion or crash inside the base's source, but there `{}` {}; \
            call only what the base has, and assert on the result or on the error",
            first.id,
            first.how_it_fails(),
        ),
        _ => return,
    };
    ruling.error("no-proof", "", message);
}
