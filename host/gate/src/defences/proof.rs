//! What shows that a change does something: the tests that `proves` names, and red before green.

use std::collections::BTreeSet;

use ringfence_jail::End;
use ringfence_record::TestOutcome;
use ringfence_runtime::runner::{Outcome, Part};

use super::test_changes::is_allowed_to_change;
use crate::comparison::Comparison;
use crate::findings::{Findings, because};
use crate::suite::{TestResult, TestRun};
use crate::test_view::TestView;
use crate::{Proof, Proved, Purpose, Result, TestGlob};

/// Finds the tests of one command that fail on the base's code and pass on the candidate.
pub(super) fn red_to_green(view: &TestView) -> Result<Findings> {
    let mut findings = Findings::default();
    let requirements = view.comparison.requirements;
    let is_asked = match requirements.options.proof {
        Proof::None => false,
        Proof::IfOffered => !requirements.proves.is_empty(),
        Proof::Red | Proof::Assertion => true,
    };
    let mut found = if is_asked {
        new_tests(view)?
    } else {
        Vec::new()
    };
    let (written, restored) = (view.as_written()?, view.under_base_tests()?);
    let fixed = (view.baseline.suite.failing())
        .filter(|old| written.suite.passes(old) && restored.suite.passes(old));
    // The base's version of a test that may change is not what passed.
    let fixed = fixed.filter(|old| !is_asked || !is_allowed_to_change(view, old));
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
    findings.red_to_green = new.chain(fixed).collect();
    Ok(findings)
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
fn new_tests(view: &TestView) -> Result<Vec<Found>> {
    let tree = view.candidate_tests()?;
    if tree == view.comparison.base {
        return Ok(red_to_green_in(view, &view.as_written()?, view.baseline));
    }
    let files = view.altered.iter().filter(|file| {
        file.change.after.is_some() && matches!(file.part, Part::Test | Part::Source)
    });
    let files: Vec<_> = files.map(|file| file.path.clone()).collect();
    let whole = view.job(Purpose::RedFirst, tree);
    let narrow = view.run(&view.narrowed(whole.clone(), &files)?)?;
    let written = view.as_written()?;
    let found = red_to_green_in(view, &written, &narrow);
    // Narrowing can itself keep a test from loading, or leave out one whose data changed.
    let may_have_missed = found.is_empty() && files.len() < view.altered.len();
    let all_loaded = found
        .iter()
        .all(|(_, proved)| proved.on_base != TestOutcome::Unbuilt);
    if all_loaded && !may_have_missed {
        return Ok(found);
    }
    Ok(red_to_green_in(view, &written, &view.run(&whole)?))
}

/// The tests that pass as written and not in a run on the base's code.
fn red_to_green_in(view: &TestView, written: &TestRun, on_base: &TestRun) -> Vec<Found> {
    let baseline = &view.baseline.suite;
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
            Some(there)
                if there.failed()
                    && (!baseline.fails(result) || is_allowed_to_change(view, result)) =>
            {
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
pub(super) fn judge(
    comparison: &Comparison,
    views: &[TestView],
    findings: &mut Findings,
) -> Result<()> {
    let requirements = comparison.requirements;
    let runs = views
        .iter()
        .map(TestView::as_written)
        .collect::<Result<Vec<_>>>()?;
    let tests: Vec<_> = (views.iter().zip(&runs))
        .flat_map(|(view, ran)| ran.suite.iter().map(move |result| (view, result)))
        .collect();
    for glob in &requirements.proves {
        let mut named = tests.clone();
        named.retain(|(_, result)| glob.matches(&result.test.id));
        if named.is_empty() {
            refuse_unmatched(glob, &tests, findings);
        }
        require_passing(glob, &named, findings);
        if requirements.options.proof != Proof::None {
            require_red_first(glob, &named, findings);
        }
    }
    if !findings.fails() {
        require(requirements.options.proof, views, findings);
    }
    for proved in findings.red_to_green.clone() {
        let (id, how) = (&proved.id, proved.how_it_fails());
        let message = format!("`{id}` passes, and on the base's code it {how}");
        findings.note("red-to-green", "", message);
    }
    Ok(())
}

/// The tests that `proves` names must pass, and it may name none.
pub(super) fn where_present(view: &TestView, findings: &mut Findings) -> Result<()> {
    let ran = view.as_written()?;
    for glob in &view.comparison.requirements.proves {
        let named = ran.suite.iter().filter(|it| glob.matches(&it.test.id));
        let named: Vec<_> = named.map(|result| (view, result)).collect();
        require_passing(glob, &named, findings);
    }
    Ok(())
}

fn refuse_unmatched(glob: &TestGlob, tests: &[(&TestView, &TestResult)], findings: &mut Findings) {
    let mut ids = tests.iter().map(|(_, result)| result.test.id.as_str());
    let example = ringfence_config::nearest(&glob.written, ids.clone()).or(ids.next());
    let message = format!(
        "no test's id matches `{}`; add that test, or mend the glob: ids look like `{}`",
        glob.written,
        example.unwrap_or_default()
    );
    findings.refuse(glob, "proves", "", message);
}

fn require_passing(glob: &TestGlob, named: &[(&TestView, &TestResult)], findings: &mut Findings) {
    for (view, TestResult { test, .. }) in named.iter().filter(|(_, result)| !result.passed()) {
        let fate = match test.outcome {
            Outcome::Skipped => "is skipped".into(),
            _ => format!("fails{}", because(&test.message)),
        };
        let message = format!("`{}` must pass, and {fate}", test.id);
        findings.refuse(glob, "proves", view.on_candidate.path_of(test), message);
    }
}

/// Tests that are all new prove nothing, unless one of them fails on the base's code.
fn require_red_first(glob: &TestGlob, named: &[(&TestView, &TestResult)], findings: &mut Findings) {
    let were_red: BTreeSet<_> = findings.red_to_green.iter().map(|it| &it.id).collect();
    let was_red = |id: &String| {
        let is_its_glob =
            |red: &&String| red.strip_suffix('*').is_some_and(|it| id.starts_with(it));
        were_red.contains(id) || were_red.iter().any(is_its_glob)
    };
    let are_new_and_green = named.iter().all(|(view, result)| {
        result.passed() && !view.baseline.suite.runs(result) && !was_red(&result.test.id)
    });
    if let Some((view, TestResult { test, .. })) = named.first().filter(|_| are_new_and_green) {
        let message = format!(
            "`{}` is offered as proof, but it does not fail on the base's code; \
            make it test what the change does",
            test.id
        );
        findings.refuse(glob, "not-red", view.on_candidate.path_of(test), message);
    }
}

/// Whether a crash's message ends in a place that is the base's own code, and not its tests.
fn is_in_source(view: &TestView, message: &str) -> bool {
    let place = message.rsplit_once(" (at ");
    let Some((path, _line)) = place.and_then(|(_, place)| place.rsplit_once(':')) else {
        return false;
    };
    let ends_in = |long: &str, short| long == short || long.ends_with(&format!("/{short}"));
    let files = view.command.base_paths.iter();
    let files = files.filter(|file| ends_in(path, file.as_str()) || ends_in(file, path));
    // Of `a.py` and `tests/a.py`, the longer is what `/work/tests/a.py` means.
    let file = files.max_by_key(|file| (*file == path, file.len()));
    file.is_some_and(|file| matches!(view.classes[file].part, Part::Source | Part::Other))
}

fn require(proof: Proof, views: &[TestView], findings: &mut Findings) {
    // A crash in a test that the base has is the base's own account of the bug.
    let shows_the_bug = |proved: &Proved| match proved.on_base {
        TestOutcome::Crashed => {
            !proved.new || views.iter().any(|it| is_in_source(it, &proved.message))
        }
        outcome => outcome == TestOutcome::Failed,
    };
    let message = match (proof, findings.red_to_green.as_slice()) {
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
    findings.error("no-proof", "", message);
}
