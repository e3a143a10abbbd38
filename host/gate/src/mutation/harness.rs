//! Tries many mutants in one run, which a runner has built them all into.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bstr::ByteSlice;
use ringfence_jail::End;
use ringfence_runtime::runner::{File, Harness, Part, Request, Source, Switch};
use ringfence_trace::OkOrTrace;

use super::trials::Selection;
use super::{Fate, Mutants, Trials, Tried};
use crate::Result;
use crate::job::{HELPERS, Overlay};
use crate::parallel::lock;
use crate::probe::lost_a_pass;
use crate::suite::TestRun;

/// How often a harness is built. A compiler reports errors in phases, and each build drops the mutants of one.
const MOST_BUILDS: usize = 5;

/// A run with a harness that came to its end.
pub(super) struct Finished {
    pub(super) ran: TestRun,
    /// Texts from the ids of the tests that reached a mutant.
    pub(super) used: BTreeSet<String>,
}

/// What the log says of one mutant.
#[derive(Clone, Copy, Default)]
struct Entry {
    is_reached: bool,
    is_missed: bool,
    is_caught: bool,
}

impl Entry {
    /// `is_whole`: all tests ran to their end. `is_exact`: the log has all that they reached.
    fn enter(self, tried: &mut Tried, is_whole: bool, is_exact: bool) {
        if self.is_reached || is_whole && tried.is_reached.is_none() {
            tried.is_reached = Some(self.is_reached);
        }
        tried.is_missed = self.is_missed;
        tried.fate = match () {
            () if self.is_caught || self.is_reached && tried.mutant.probe => Fate::Caught,
            () if is_exact && !self.is_reached => Fate::Passed,
            // A test may rest on what an earlier one has cached, and so depend on a place that it never runs.
            () if is_whole && (self.is_missed || !self.is_reached) => Fate::Suspected,
            () => Fate::Open,
        };
    }
}

impl Trials<'_> {
    /// Says whether every test passes with the harness. One that does not may be reading the
    /// source as text, as a linter does, so that its failing shows nothing about a mutant.
    fn note_lost_passes(&self, ran: &TestRun) -> bool {
        let suite = ran.suite.aligned_to_same_tests(&self.whole.suite);
        let failing = self.whole.suite.passing().filter(|it| suite.fails(it));
        lock(&self.unreliable).extend(failing.map(|it| it.test.id.clone()));
        !lost_a_pass(&self.whole, ran)
    }

    /// Decides what it can of the open mutants.
    pub(super) fn with_harness(
        &self,
        mutants: &mut Mutants,
        tests: Selection,
        only: &[String],
    ) -> Result<Option<Finished>> {
        let is_whole = tests.is_empty();
        let mut dropped = Vec::new();
        for _ in 0..MOST_BUILDS {
            let usual = if is_whole {
                self.whole.run.duration
            } else {
                Duration::ZERO
            };
            let Some((mut job, harness)) = self
                .job(tests, usual)?
                .zip(self.harness(mutants, tests, only))
            else {
                break;
            };
            let rewritten = harness.files.iter();
            job.overlay.extend(
                rewritten.map(|it| Overlay::Write(it.path.clone(), it.content.clone().into())),
            );
            job.env.extend(harness.env.clone());
            job.helpers = harness.helpers.clone();
            let (ran, log) = self.view.job_runner.run_mutated(self.view.command, &job)?;
            let has_run = matches!(ran.run.end, End::Exited(_)) && !ran.suite.none_passed();
            if !has_run && log.is_empty() {
                let blamed = blamed(&ran.run.output.to_str_lossy(), &harness, mutants);
                tracing::debug!(blamed = blamed.len(), "the harness did not build");
                if blamed.is_empty() {
                    break;
                }
                blamed
                    .iter()
                    .for_each(|it| mutants.all[*it].fate = Fate::Void);
                dropped.extend(blamed);
                continue;
            }
            let (entries, used) = read(&log);
            let is_whole = is_whole && has_run;
            let is_exact = harness.exact && is_whole && self.note_lost_passes(&ran);
            for switch in &harness.switches {
                let entry = entries.get(&switch.mutant).copied().unwrap_or_default();
                entry.enter(&mut mutants.all[index(switch)], is_whole, is_exact);
            }
            return Ok(has_run.then_some(Finished { ran, used }));
        }
        // It may be the harness that does not build, and not those mutants.
        dropped
            .into_iter()
            .for_each(|it| mutants.all[it].fate = Fate::Open);
        Ok(None)
    }

    /// A runner's fault here only costs time, since the mutants are then tried one by one.
    fn harness(&self, mutants: &Mutants, tests: Selection, only: &[String]) -> Option<Harness> {
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        for (tried, number) in mutants
            .all
            .iter()
            .zip(1..)
            .filter(|it| it.0.fate == Fate::Open)
        {
            sources
                .entry(tried.file)
                .or_default()
                .push((number, tried.mutant.clone()));
        }
        let source = |(file, numbered): (usize, _)| Source {
            file: mutants.files[file].clone(),
            mutants: numbered,
        };
        let sources =
            Some(Vec::from_iter(sources.into_iter().map(source))).filter(|it| !it.is_empty())?;
        let is_wanted =
            |path: &String, part| part == Part::Test && (tests.is_empty() || tests.contains(path));
        let paths = self
            .view
            .classes
            .iter()
            .filter(|(path, class)| is_wanted(path, class.part));
        let file = |(path, _): (&String, _)| {
            let content = self
                .view
                .comparison
                .repo
                .read(self.tree, path)
                .ok_or_trace()??;
            Some(File {
                path: path.clone(),
                content: String::from_utf8(content).ok()?,
            })
        };
        let request = Request {
            folder: format!("{}/{HELPERS}", ringfence_jail::OUT),
            command: self.view.command.config.run.clone(),
            sources,
            tests: paths.filter_map(file).collect(),
            only: only.into(),
        };
        let mut harness = self
            .view
            .command
            .runner
            .instrument(&request)
            .ok_or_trace()??;
        let is_open = |it: &Switch| {
            mutants
                .all
                .get(index(it))
                .is_some_and(|it| it.fate == Fate::Open)
        };
        harness.switches.retain(is_open);
        (!harness.switches.is_empty()).then_some(harness)
    }
}

fn index(switch: &Switch) -> usize {
    (switch.mutant as usize).wrapping_sub(1)
}

fn read(log: &str) -> (BTreeMap<u32, Entry>, BTreeSet<String>) {
    let (mut entries, mut used) = (BTreeMap::<_, Entry>::new(), BTreeSet::new());
    // A run that was stopped may have left half a line.
    let lines = log
        .split_inclusive('\n')
        .filter_map(|it| it.strip_suffix('\n')?.split_once(' '));
    for (word, about) in lines {
        let entry = entries.entry(about.parse().unwrap_or(0)).or_default();
        match word {
            "reached" => entry.is_reached = true,
            "missed" => entry.is_missed = true,
            "caught" => entry.is_caught = true,
            _ => drop(used.insert(about.into())),
        }
    }
    (entries, used)
}

/// The mutants at which a compiler reports errors: for each, the smallest switch around it or else the nearest.
fn blamed(output: &str, harness: &Harness, mutants: &Mutants) -> BTreeSet<usize> {
    let mut blamed = BTreeSet::new();
    for (path, line, column) in errors(output) {
        let is_named = |it: &&File| {
            format!("/{}", it.path).ends_with(&format!("/{path}"))
                || path.ends_with(&format!("/{}", it.path))
        };
        let Some(file) = harness
            .files
            .iter()
            .filter(is_named)
            .min_by_key(|it| it.path.len().abs_diff(path.len()))
        else {
            continue;
        };
        let start: usize = file
            .content
            .split_inclusive('\n')
            .take(line - 1)
            .map(str::len)
            .sum();
        let column = file.content[start..].char_indices().nth(column - 1);
        let at = (start + column.map_or(0, |it| it.0)) as u32;
        let in_file = |it: &&Switch| mutants.files[mutants.all[index(it)].file].path == file.path;
        let distance = |it: &&Switch| {
            (
                it.start
                    .saturating_sub(at)
                    .max((at + 1).saturating_sub(it.end)),
                it.end.saturating_sub(it.start),
            )
        };
        blamed.extend(
            harness
                .switches
                .iter()
                .filter(in_file)
                .min_by_key(distance)
                .map(index),
        );
    }
    blamed
}

/// The first `PATH:LINE:COLUMN` of each error, which stands in its own line or the next.
fn errors(output: &str) -> Vec<(&str, usize, usize)> {
    let place = |word| {
        let mut parts = str::split(word, [':', '(', ',', ')']);
        let (path, mut number) = (parts.next()?, || {
            parts.next()?.parse().ok().filter(|it| *it > 0)
        });
        Some((path, number()?, number()?))
    };
    let lines = Vec::from_iter(output.lines().chain([""]));
    let errors = lines
        .windows(2)
        .filter(|it| it[0].split([' ', '[', ':']).take(6).any(|it| it == "error"));
    errors
        .filter_map(|it| {
            it.iter()
                .flat_map(|it| it.split_whitespace())
                .find_map(place)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_errors_own_place_is_blamed() {
        let output = "warning: unused\n --> src/a.rs:1:1\nerror[E0308]: mismatched types\n  --> src/a.rs:12:34\n\
            note: defined here\n --> src/b.rs:5:6\nsrc/c.ts(7,8): error TS1005: no\nerror: could not compile\n";
        assert_eq!(errors(output), [("src/a.rs", 12, 34), ("src/c.ts", 7, 8)]);
    }

    #[test]
    fn half_a_line_of_the_log_is_no_verdict() {
        let (entries, _) = read("reached 12\ncaught 1");
        assert_eq!(
            (entries[&12].is_reached, entries.contains_key(&1)),
            (true, false)
        );
    }
}
