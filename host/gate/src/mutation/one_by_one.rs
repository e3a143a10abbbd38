//! Tries mutants by writing them into a copy of the tree, and running the command as it is.
//!
//! Those that are expected to pass share a run, and are told apart only if that fails.

use std::time::Duration;

use ringfence_jail::End;
use ringfence_runtime::runner::File;

use super::mutants::overlay;
use super::trials::Selection;
use super::{Fate, Mutants, Trials, Tried};
use crate::Result;
use crate::job::Job;
use crate::parallel::{each, in_turns, lock};
use crate::probe::lost_a_pass;
use crate::suite::TestRun;

/// A mutant hangs once its run has taken this many times the usual time, and this much more.
const PATIENCE: u32 = 3;
const GRACE: Duration = Duration::from_secs(5);

impl Trials<'_> {
    /// Each open mutant meets the `near` tests first, and all tests if it passes those.
    pub(super) fn one_by_one(
        &self,
        mutants: &mut Mutants,
        near: Selection,
        thorough: bool,
    ) -> Result<()> {
        let mut first = None;
        loop {
            let fates = |it: &Mutants| Vec::from_iter(it.all.iter().map(|it| it.fate));
            let before = fates(mutants);
            if mutants
                .lines()
                .any(|line| next_in(line, thorough).is_some())
            {
                let usual = match &first {
                    Some(known) => known,
                    None => first.insert(self.without_mutants(near)?),
                };
                let (tests, usual, passing) = match usual {
                    Some(usual) => (near, usual, Fate::Suspected),
                    None => (&[][..], &self.whole, Fate::Passed),
                };
                self.each_alone(mutants, tests, usual, passing, thorough)?;
            }
            self.confirm(mutants, thorough)?;
            if fates(mutants) == before {
                return Ok(());
            }
        }
    }

    /// A run of only some tests, if any of them passes in it.
    pub(super) fn without_mutants(&self, tests: Selection) -> Result<Option<TestRun>> {
        let Some(job) = self
            .job(tests, Duration::ZERO)?
            .filter(|_| !tests.is_empty())
        else {
            return Ok(None);
        };
        let job = Job {
            is_recorded: false,
            ..job
        };
        let (ran, _) = self.view.job_runner.run_mutated(self.view.command, &job)?;
        Ok((!ran.suite.none_passed()).then_some(ran))
    }

    /// `usual` is the run of these tests with no mutant, and `passing` the fate of one that passes them.
    pub(super) fn each_alone(
        &self,
        mutants: &mut Mutants,
        tests: Selection,
        usual: &TestRun,
        passing: Fate,
        thorough: bool,
    ) -> Result<()> {
        let files = &mutants.files;
        in_turns(mutants.all.chunk_by_mut(Tried::is_in_line_of), |line| {
            while let Some(next) = next_in(line, thorough) {
                line[next].fate = match self.run(files, &[&line[next]], tests, usual)? {
                    Fate::Open => break,
                    Fate::Passed => passing,
                    fate => fate,
                };
            }
            Ok(())
        })
    }

    /// Runs all tests with one suspect of each line.
    fn confirm(&self, mutants: &mut Mutants, thorough: bool) -> Result<()> {
        let (mut suspects, mut start) = (Vec::new(), 0);
        for line in mutants.lines() {
            let is_settled = !thorough && line.iter().any(|it| it.is(Fate::Passed));
            let is_due =
                |it: &Tried| it.fate == Fate::Suspected && (it.mutant.probe || !is_settled);
            suspects.extend(line.iter().position(is_due).map(|it| start + it));
            start += line.len();
        }
        let span = |it: &usize| {
            (
                mutants.all[*it].file,
                mutants.all[*it].mutant.start,
                mutants.all[*it].mutant.end,
            )
        };
        suspects.sort_by_key(span);
        suspects.dedup_by(|next, last| span(next).0 == span(last).0 && span(next).1 < span(last).2);
        for (index, fate) in self.together(mutants, &suspects)? {
            mutants.all[index].fate = fate;
            let suspect = mutants.all[index].clone();
            let is_inside = |it: &Tried| {
                it.file == suspect.file
                    && (suspect.mutant.start..suspect.mutant.end).contains(&it.mutant.start)
            };
            let others = mutants
                .all
                .iter_mut()
                .filter(|it| it.fate == Fate::Suspected && it.is_unreached());
            for other in others.filter(|it| {
                suspect.is_unreached() && (it.is_in_line_of(&suspect) || is_inside(it))
            }) {
                match fate {
                    Fate::Passed => other.fate = Fate::Passed,
                    // The harness does not see that place run, as when it is in a browser.
                    Fate::Caught => (other.fate, other.is_reached) = (Fate::Open, None),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The fate of each of these mutants that there was time for.
    fn together(&self, mutants: &Mutants, group: &[usize]) -> Result<Vec<(usize, Fate)>> {
        let members = Vec::from_iter(group.iter().map(|it| &mutants.all[*it]));
        if members.is_empty() {
            return Ok(Vec::new());
        }
        Ok(
            match self.run(&mutants.files, &members, &[], &self.whole)? {
                Fate::Open => Vec::new(),
                fate if fate == Fate::Passed || group.len() == 1 => {
                    group.iter().map(|it| (*it, fate)).collect()
                }
                _ => each(group.chunks(group.len().div_ceil(2)), |half| {
                    self.together(mutants, half)
                })?
                .concat(),
            },
        )
    }

    /// What these tests make of the mutants. It is `Open` if there is no time to tell.
    pub(super) fn run(
        &self,
        files: &[File],
        mutants: &[&Tried],
        tests: Selection,
        usual: &TestRun,
    ) -> Result<Fate> {
        let Some(mut job) = self.job(tests, usual.run.duration)? else {
            return Ok(Fate::Open);
        };
        let patience = usual.run.duration * PATIENCE + GRACE;
        let is_hurried = job.timeout < patience;
        (job.timeout, job.is_recorded) = (job.timeout.min(patience), false);
        job.overlay.extend(overlay(files, mutants));
        let (ran, _) = self.view.job_runner.run_mutated(self.view.command, &job)?;
        let suite = ran.suite.aligned_to_same_tests(&usual.suite);
        let failing = usual
            .suite
            .passing()
            .filter(|it| suite.fails(it) && !lock(&self.unreliable).contains(&it.test.id));
        let failing = Vec::from_iter(failing.map(|it| it.test.name.clone()));
        let fate = match ran.run.end {
            End::Timeout if is_hurried => Fate::Open,
            // An exit code alone does not tell a failing test from a failing build.
            End::Exited(_) if self.view.command.names_tests() && !failing.is_empty() => {
                lock(&self.catchers).extend(failing);
                Fate::Caught
            }
            End::Exited(code)
                if lost_a_pass(usual, &ran) || code != 0 && usual.run.end.is_success() =>
            {
                Fate::Void
            }
            End::Exited(_) => Fate::Passed,
            _ => Fate::Caught,
        };
        tracing::debug!(
            mutants = mutants.len(),
            first = mutants[0].mutant.fault,
            ?fate
        );
        Ok(fate)
    }
}

/// The mutant of a line to try next. Its probe is needed only while nothing shows that the line runs.
fn next_in(line: &[Tried], thorough: bool) -> Option<usize> {
    let has_survivor = line
        .iter()
        .any(|it| matches!(it.fate, Fate::Passed | Fate::Suspected));
    let fault = line
        .iter()
        .position(|it| it.is(Fate::Open) && (thorough || !has_survivor));
    let is_unknown = line
        .iter()
        .all(|it| it.fate != Fate::Caught && it.is_reached.is_none());
    fault.or(line
        .iter()
        .position(|it| it.fate == Fate::Open && it.mutant.probe && is_unknown))
}
