//! The results of one run's tests, by id.

use std::collections::BTreeMap;

use ringfence_config::ReportKind;
use ringfence_jail::End;
use ringfence_runtime::Fault;
use ringfence_runtime::runner::{Outcome, Test};

use crate::command_run::lacks_a_program;
use crate::tool::{Results, Tool};
use crate::{CommandRun, Result};

/// A run, with what its runner made of it.
pub(crate) struct Ran {
    pub(crate) run: CommandRun,
    /// Empty if it was not readable.
    pub(crate) suite: Suite,
    /// Why its results cannot be read. It reads on from the command's name.
    pub(crate) unreadable: Option<String>,
}

#[derive(Default)]
pub(crate) struct Suite(BTreeMap<String, Tally>);

/// All results that share an id.
pub(crate) struct Tally {
    pub(crate) passed: usize,
    pub(crate) skipped: usize,
    pub(crate) red: usize,
    /// The worst of them.
    pub(crate) test: Test,
}

impl Tally {
    /// The id up to the end of the test's name, which all cases of a parametrised test share.
    pub(crate) fn id_without_case(&self) -> &str {
        let Test { id, name, .. } = &self.test;
        let named = format!("::{name}");
        let found = id.find(&named).filter(|_| !name.is_empty());
        found.map_or(id, |at| &id[..at + named.len()])
    }

    pub(crate) fn all_passed(&self) -> bool {
        self.red + self.skipped == 0
    }

    /// How many were not skipped.
    pub(crate) fn ran(&self) -> usize {
        self.passed + self.red
    }

    pub(crate) fn total(&self) -> usize {
        self.ran() + self.skipped
    }
}

impl Suite {
    pub(crate) fn get(&self, id: &str) -> Option<&Tally> {
        self.0.get(id)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Tally> {
        self.0.values()
    }

    /// The ids with a result that neither passed nor was skipped.
    pub(crate) fn failing(&self) -> impl Iterator<Item = &Tally> {
        self.iter().filter(|tally| tally.red > 0)
    }

    /// A test that passes here more often than in the other suite.
    pub(crate) fn first_lost_in(&self, other: &Self) -> Option<&Test> {
        let lost = self
            .iter()
            .find(|tally| other.passed(&tally.test.id) < tally.passed);
        lost.map(|tally| &tally.test)
    }

    pub(crate) fn none_passed(&self) -> bool {
        self.iter().all(|tally| tally.passed == 0)
    }

    pub(crate) fn passed(&self, id: &str) -> usize {
        self.get(id).map_or(0, |tally| tally.passed)
    }

    pub(crate) fn red(&self, id: &str) -> usize {
        self.get(id).map_or(0, |tally| tally.red)
    }

    pub(crate) fn ran(&self, id: &str) -> usize {
        self.get(id).map_or(0, Tally::ran)
    }

    pub(crate) fn total(&self, id: &str) -> usize {
        self.get(id).map_or(0, Tally::total)
    }

    fn add(&mut self, test: Test) {
        let tally = self.0.entry(test.id.clone()).or_insert_with(|| Tally {
            passed: 0,
            skipped: 0,
            red: 0,
            test: test.clone(),
        });
        let is_worse = tally.red == 0 && test.outcome != Outcome::Passed;
        match test.outcome {
            Outcome::Passed | Outcome::Flaky => tally.passed += 1,
            Outcome::Skipped => tally.skipped += 1,
            Outcome::Failed | Outcome::Crashed | Outcome::Unbuilt => tally.red += 1,
        }
        if is_worse {
            tally.test = test;
        }
    }
}

impl Ran {
    pub(crate) fn read(tool: &Tool, run: CommandRun) -> Result<Self> {
        let (mut suite, mut unreadable) = (Suite::default(), None);
        match tests(tool, &run)? {
            Ok(tests) => tests.into_iter().for_each(|test| suite.add(test)),
            Err(reason) => unreadable = Some(reason),
        }
        Ok(Self {
            run,
            suite,
            unreadable,
        })
    }

    /// Why this run says nothing about any test, if it does not.
    pub(crate) fn silence(&self) -> Option<String> {
        let empty = || {
            self.suite
                .0
                .is_empty()
                .then(|| format!("{} and reported no test", self.run.end))
        };
        self.unreadable.clone().or_else(empty)
    }
}

/// A run's tests, or why they cannot be read. The outer error is the runner's own fault.
fn tests(tool: &Tool, run: &CommandRun) -> Result<Result<Vec<Test>, String>> {
    if !matches!(run.end, End::Exited(_)) {
        return Ok(Err(run.end.to_string()));
    }
    let (reports, output, what) = match tool.results {
        None => return Ok(Ok(Vec::new())),
        Some(Results::ExitCode) if lacks_a_program(run.end) => {
            return Ok(Err(format!("{}: a program is missing", run.end)));
        }
        Some(Results::ExitCode) => return Ok(Ok(vec![whole_command(run)])),
        Some(Results::Output) => (Vec::new(), &run.output[..], "its output"),
        Some(Results::Reports) => match run.reports_of(ReportKind::Junit) {
            Ok(reports) => (
                reports.into_iter().map(Vec::from).collect(),
                &[][..],
                "its `junit` report",
            ),
            Err(reason) => return Ok(Err(reason)),
        },
    };
    tool.ask(|runner| match runner.read(&reports, output) {
        Err(Fault::Input(reason)) => Ok(Err(format!(
            "{}, and {what} cannot be read: {reason}",
            run.end
        ))),
        read => read.map(Ok),
    })
}

fn whole_command(run: &CommandRun) -> Test {
    Test {
        id: format!("command::{}", run.name),
        name: String::new(),
        file: String::new(),
        whole_file: false,
        outcome: if run.end.is_success() {
            Outcome::Passed
        } else {
            Outcome::Failed
        },
        message: format!("it {}", run.end),
    }
}
