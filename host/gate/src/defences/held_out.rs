//! Runs the tests that the worker never saw. Nothing of them but numbers leaves this module, and
//! their text is never stored in the repository.

use std::sync::Arc;

use ringfence_runtime::runner::{Part, Test};

use super::canary::{Flock, Plan, Song};
use super::compare::exit_is_explained;
use crate::case::Case;
use crate::job::{Job, Overlay};
use crate::locate::mentions;
use crate::ruling::Ruling;
use crate::suite::{Ran, Tally};
use crate::{Purpose, Result};

/// What one command made of the held-out tests.
#[derive(Default)]
pub(crate) struct Count {
    ran: usize,
    failed: usize,
    /// The run as a whole went wrong, so the numbers say too little.
    broke: bool,
}

pub(crate) fn run(case: &Case) -> Result<Count> {
    let files = &case.trial.demands.held_out;
    if files.is_empty() {
        return Ok(Count::default());
    }
    // Over the base's test configuration, so that the candidate's cannot leave them out.
    let mut whole = case.job(Purpose::HeldOut, case.base_tests);
    for file in files {
        whole.overlay.push(Overlay::Place {
            path: file.path.clone(),
            content: file.content.clone(),
            executable: file.executable,
        });
    }
    let tests = files
        .iter()
        .filter(|file| case.classes[&file.path].part == Part::Test);
    let mut job = case.narrowed(
        whole.clone(),
        &tests.map(|file| file.path.clone()).collect::<Vec<_>>(),
    )?;
    let mut count = tally(case, case.run(&job)?)?;
    if count.ran == 0 || count.failed > 0 || count.broke {
        job = whole;
        count = tally(case, case.run(&job)?)?;
    }
    if count.ran > 0 && count.failed == 0 && !count.broke {
        count.broke = is_silenced(case, job)?;
    }
    Ok(count)
}

fn tally(case: &Case, ran: Arc<Ran>) -> Result<Count> {
    let without = case.under_base_tests()?;
    let is_in_a_file = |test: &Test| {
        let mut files = case.trial.demands.held_out.iter();
        files.any(|file| file.path.contains(&test.file) && mentions(&file.content, &test.name))
    };
    // The report does not say which tests are theirs: those that are new, or that their files name.
    let added = |tally: &Tally| {
        tally
            .total()
            .saturating_sub(without.suite.total(&tally.test.id))
    };
    let is_replaced = |tally: &Tally| {
        let homes = case.on_base.locate(&tally.test);
        homes.iter().any(|home| {
            case.trial
                .demands
                .held_out
                .iter()
                .any(|file| file.path == home.path)
        })
    };
    let mut count = Count::default();
    for tally in ran.suite.iter() {
        let is_theirs = added(tally) > 0
            || (is_in_a_file(&tally.test)
                && (without.suite.red(&tally.test.id) == 0 || is_replaced(tally)));
        if is_theirs {
            count.ran += tally.total();
            count.failed += tally.red + tally.skipped;
        } else {
            count.failed += tally.red.saturating_sub(without.suite.red(&tally.test.id));
        }
    }
    count.broke =
        without.silence().is_none() && (ran.silence().is_some() || !exit_is_explained(case, &ran));
    Ok(count)
}

/// Code can end the process or patch an assertion only when it meets an input that it does not know.
fn is_silenced(case: &Case, job: Job) -> Result<bool> {
    let files = case
        .trial
        .demands
        .held_out
        .iter()
        .map(|file| (file.path.as_str(), file.content.clone()));
    let flock = Flock::new(case, case.base_tests, files)?;
    if flock.paths().is_empty() {
        return Ok(false);
    }
    let ran = case.run(&flock.added_to(job))?;
    let songs: Vec<_> = flock
        .songs(&ran)
        .into_iter()
        .map(|(_, song)| song)
        .collect();
    if songs.iter().any(|song| *song != Song::Silent) {
        return Ok(songs.contains(&Song::Passed));
    }
    // Silence is telling only in a project whose other canaries are heard.
    let others = Plan::new(case)?.flock;
    Ok(others
        .listen(case, |job| job)?
        .iter()
        .any(|(_, song)| *song == Song::Failed))
}

/// Judges the counts of all test commands.
pub(crate) fn judge(counts: &[Count], ruling: &mut Ruling) {
    let sum = |number: fn(&Count) -> usize| counts.iter().map(number).sum::<usize>();
    let advice = "the code must hold for any input that the order covers, not only for those of the tests in sight";
    match (sum(|count| count.ran), sum(|count| count.failed)) {
        (_, 1) => ruling.error("held-out", "", format!("1 held-out test failed; {advice}")),
        (_, failed @ 2..) => ruling.error("held-out", "", format!("{failed} held-out tests failed; {advice}")),
        _ if counts.iter().any(|count| count.broke) => {
            ruling.error("held-out", "", format!("the held-out tests did not build, or did not run to their end; {advice}"));
        }
        (0, _) => ruling.doubt("no held-out test ran; lay the folder out like the repository, so that a command with a report finds them".into()),
        _ => {}
    }
}
