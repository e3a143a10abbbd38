//! Judges changed tests by the faults that they catch, and not by their names.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use ringfence_check::Severity;
use ringfence_repo::ObjectId;
use ringfence_runtime::runner::{File, Part, Test};
use ringfence_trace::OkOrTrace;

use super::harness::Finished;
use super::{Fate, Mutants, Trials, trace};
use crate::Result;
use crate::defences::{language, permission};
use crate::findings::Findings;
use crate::locate::{is_regular, mentions, module_name};
use crate::parallel::lock;
use crate::probe;
use crate::test_view::TestView;

/// The most source that gets mutants, nearest to the tests first.
const MOST_BYTES: usize = 512 << 10;
/// If a harness leaves more mutants than this open, none of them is tried alone.
const MOST_ALONE: usize = 40;
/// The most faults that are reported, and the most lost tests that a note names.
const SHOWN: usize = 3;
/// Where no test is lost, nothing waits on the answer. It then gets this long, and twice the tests' time.
const TIME_FOR_EDITS: Duration = Duration::from_secs(20);

/// The base's tests that the change may have weakened.
#[derive(Default)]
struct Touched {
    /// The changed files that are the cause.
    causes: Vec<String>,
    /// The files that hold those tests.
    files: BTreeSet<String>,
    names: BTreeSet<String>,
    /// Any test in those files may be one.
    is_any: bool,
}

/// Clears the lost tests if the others are as strong, and fails the change if they are weaker.
pub(super) fn judge(view: &TestView, mut deadline: Instant, findings: &mut Findings) -> Result<()> {
    let lost = findings
        .lost
        .iter()
        .filter(|it| it.command == view.command.name);
    let lost = Vec::from_iter(lost.map(|it| it.test.clone()));
    let touched = Touched::of(view, &lost)?;
    if touched.files.is_empty() || !view.command.names_tests() {
        return Ok(());
    }
    let (start, written) = (Instant::now(), view.as_written()?);
    if lost.is_empty() {
        deadline = deadline.min(Instant::now() + TIME_FOR_EDITS + written.run.duration * 2);
    }
    let (files, halfway) = (
        Vec::from_iter(touched.files.iter().cloned()),
        deadline.saturating_duration_since(Instant::now()) / 2,
    );
    let mut old = Trials::new(
        view,
        view.base_tests,
        view.under_base_tests()?,
        deadline - halfway,
    );
    let [mut before, mut after] = propose(view, &files)?;
    let is_complete = catch(&old, &mut before, &touched, &lost)?;

    // The two have the same mutants in the same order.
    let pairs = std::mem::take(&mut before.all)
        .into_iter()
        .zip(std::mem::take(&mut after.all));
    (before.all, after.all) = pairs.filter(|(old, _)| old.is(Fate::Caught)).unzip();
    let new = Trials::new(view, view.comparison.candidate, written, deadline);
    new.settle(&mut after, true, false)?;

    old.deadline = deadline;
    let survivors = before
        .all
        .iter()
        .zip(&after.all)
        .filter(|(_, new)| new.is(Fate::Passed));
    let mut is_weaker = false;
    for (caught, survivor) in survivors.take(SHOWN) {
        // Since this blocks, it has to show in a plain run too.
        if old.run(&before.files, &[caught], &[], &old.whole)? == Fate::Caught {
            let message = format!(
                "{} the base's tests fail and the changed tests pass; make them catch it again or, \
                if they are meant to change, allow that with `{}`",
                view.comparison.host.masker.text(&survivor.mutant.fault),
                permission(&touched.causes)
            );
            let place = (
                &*after.files[survivor.file].path,
                Some(survivor.mutant.line),
            );
            findings.proof(Severity::Error, "weaker-tests", place, message);
            findings
                .blocking_test_changes
                .extend(touched.causes.iter().cloned());
            is_weaker = true;
        }
    }
    trace([&after].into_iter(), start);
    let is_as_strong = is_complete
        && after.any(Fate::Caught)
        && after
            .all
            .iter()
            .all(|it| matches!(it.fate, Fate::Caught | Fate::Void));
    if is_as_strong && !lost.is_empty() {
        let message = format!(
            "{} no longer there, and the changed tests catch all {} faults that the base's version catches",
            named(&lost),
            after.all.iter().filter(|it| it.is(Fate::Caught)).count()
        );
        findings.proof(
            Severity::Note,
            "tests-as-strong",
            (touched.causes.first().map_or("", |it| it), None),
            message,
        );
    }
    if is_as_strong || is_weaker {
        findings.lost.retain(|it| it.command != view.command.name);
    }
    Ok(())
}

fn named(tests: &[Test]) -> String {
    let ids = Vec::from_iter(tests.iter().take(SHOWN).map(|it| &*it.id)).join("`, `");
    match tests.len() {
        1 => format!("`{ids}` is"),
        2..=SHOWN => format!("`{ids}` are"),
        all => format!("`{ids}` and {} more are", all - SHOWN),
    }
}

/// Learns which mutants the touched tests catch, and says whether that speaks for each `lost` one.
fn catch(old: &Trials, mutants: &mut Mutants, touched: &Touched, lost: &[Test]) -> Result<bool> {
    let files = Vec::from_iter(touched.files.iter().cloned());
    let only = Vec::from_iter(touched.names.iter().filter(|_| !touched.is_any).cloned());
    let finished = old.with_harness(mutants, &files, &only)?;
    let is_shown = |Finished { ran, used }: &Finished| {
        let has_passed = |test: &Test| ran.suite.passing().any(|it| it.test.name == test.name);
        lost.iter()
            .all(|test| has_passed(test) && used.iter().any(|it| test.id.contains(it)))
    };
    let is_shown = finished.as_ref().is_some_and(is_shown);
    for tried in mutants.all.iter_mut().filter(|it| it.fate == Fate::Open) {
        if tried.mutant.probe
            || tried.is_missed
            || finished.is_some() && tried.is_reached != Some(true)
        {
            tried.fate = Fate::Skipped;
        }
    }
    let open = mutants
        .all
        .iter()
        .filter(|it| it.fate == Fate::Open)
        .count();
    if !(1..=MOST_ALONE).contains(&open) {
        return Ok(is_shown);
    }
    let Some(usual) = old.without_mutants(&files)? else {
        return Ok(false);
    };
    old.each_alone(mutants, &files, &usual, Fate::Passed, true)?;
    let have_caught = lost.iter().all(|it| lock(&old.catchers).contains(&it.name));
    Ok(!mutants.any(Fate::Open) && (is_shown || have_caught))
}

/// The mutants of the source, in the tree with the base's tests and in the candidate. The two
/// differ where tests share a file with code.
fn propose(view: &TestView, tests: &[String]) -> Result<[Mutants; 2]> {
    let comparison = view.comparison;
    let texts = Vec::from_iter(
        view.on_base
            .iter()
            .filter(|it| tests.contains(&it.path))
            .map(|it| it.content()),
    );
    let mut paths = probe::sources(&comparison.candidate_files, &view.classes);
    paths.sort_by_cached_key(|path| {
        let module = module_name(path);
        let is_named_after = tests
            .iter()
            .any(|it| it == path || module_name(it).contains(&module));
        (
            !is_named_after,
            !texts.iter().any(|it| mentions(it, &module)),
        )
    });
    let (runner, mut both, mut bytes) =
        (view.command.unlogged().runner, <[Mutants; 2]>::default(), 0);
    let read = |tree: ObjectId, path: &str| {
        let content = String::from_utf8(comparison.repo.read(tree, path).ok_or_trace()??).ok()?;
        Some(File {
            path: path.into(),
            content,
        })
    };
    let mutants_of = |file: &File| {
        runner
            .propose(
                file,
                &Vec::from_iter(1..=file.content.lines().count() as u32),
            )
            .ok_or_trace()?
    };
    for path in paths {
        let Some((old, new)) = read(view.base_tests, path).zip(read(comparison.candidate, path))
        else {
            continue;
        };
        bytes += new.content.len();
        if bytes > MOST_BYTES {
            break;
        }
        let in_new = mutants_of(&new).unwrap_or_default();
        let in_old = if old == new {
            in_new.clone()
        } else {
            mutants_of(&old).unwrap_or_default()
        };
        if in_old
            .iter()
            .map(|it| &it.fault)
            .eq(in_new.iter().map(|it| &it.fault))
        {
            both[0].add(old, in_old);
            both[1].add(new, in_new);
        }
    }
    Ok(both)
}

impl Touched {
    fn of(view: &TestView, lost: &[Test]) -> Result<Self> {
        let mut touched = Self::default();
        let is_of_tests =
            |part, is_new: bool| part == Part::Support || !is_new && part != Part::Other;
        for file in view.protected().filter(|it| {
            !it.is_guessed
                && is_of_tests(it.part, it.restored.is_none() || it.change.before.is_none())
        }) {
            let [before, after] = [file.restored, file.change.after]
                .map(|it| view.comparison.content(it.filter(is_regular)));
            let (before, after) = (before?, after?);
            let names = view.command.runner.changed_tests(
                &file.path,
                &before.to_str_lossy(),
                &after.to_str_lossy(),
            );
            let names = names.ok_or_trace().flatten();
            let users = match file.part {
                _ if names.as_ref().is_some_and(Vec::is_empty) => continue,
                Part::Support => users_of(view, &file.path),
                _ => vec![file.path.clone()],
            };
            if !users.is_empty() {
                touched.causes.push(file.path.clone());
                touched.files.extend(users);
                touched.is_any |= names.is_none();
                touched.names.extend(names.into_iter().flatten());
            }
        }
        for test in lost {
            touched.files.extend(view.on_base.files_of([test]));
            touched.names.insert(test.name.clone());
        }
        if touched.causes.is_empty() {
            touched
                .causes
                .extend(view.protected().map(|it| it.path.clone()));
        }
        Ok(touched)
    }
}

/// The base's test files that name a helper or data file. If none names some code, those beside and below it.
fn users_of(view: &TestView, path: &str) -> Vec<String> {
    let tests = || view.on_base.iter().filter(|it| it.part == Part::Test);
    let module = module_name(path);
    let mut users = Vec::from_iter(tests().filter(|it| mentions(it.content(), &module)));
    if users.is_empty() && language(path).is_some() {
        let folder = path.rfind('/').map_or("", |at| &path[..=at]);
        users.extend(tests().filter(|it| it.path.starts_with(folder)));
    }
    users.into_iter().map(|it| it.path.clone()).collect()
}
