//! The results of one run's tests, by id.

use std::collections::BTreeMap;

use ringfence_config::ReportKind;
use ringfence_jail::End;
use ringfence_runtime::Fault;
use ringfence_runtime::runner::{Outcome, Test};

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
    pub(crate) fn all_passed(&self) -> bool {
        self.red + self.skipped == 0
    }

    pub(crate) fn total(&self) -> usize {
        self.passed + self.skipped + self.red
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

    pub(crate) fn none_passed(&self) -> bool {
        self.iter().all(|tally| tally.passed == 0)
    }

    pub(crate) fn passed(&self, id: &str) -> usize {
        self.get(id).map_or(0, |tally| tally.passed)
    }

    pub(crate) fn red(&self, id: &str) -> usize {
        self.get(id).map_or(0, |tally| tally.red)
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
        let mut suite = Suite::default();
        let tests = tests(tool, &run)?;
        let unreadable = tests
            .map(|tests| tests.into_iter().for_each(|test| suite.add(test)))
            .err();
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

impl CommandRun {
    /// Its reports of one kind, or why they do not count. That reads on from the command's name.
    pub(crate) fn reports_of(&self, kind: ReportKind) -> Result<Vec<Vec<u8>>, String> {
        let files = self.reports.iter().filter(|file| file.kind == kind);
        let contents = files.map(|file| {
            file.content
                .clone()
                .map_err(|reason| format!("wrote {}, but {reason}", file.path))
        });
        match contents.collect::<Result<Vec<_>, _>>()? {
            none if none.is_empty() => Err(format!(
                "{} and wrote no `{}` report",
                self.end,
                kind.name()
            )),
            found => Ok(found),
        }
    }
}

fn tests(tool: &Tool, run: &CommandRun) -> Result<Result<Vec<Test>, String>> {
    if !matches!(run.end, End::Exited(_)) {
        return Ok(Err(run.end.to_string()));
    }
    let (reports, output, what) = match tool.results {
        None => return Ok(Ok(Vec::new())),
        Some(Results::ExitCode) if matches!(run.end, End::Exited(126 | 127)) => {
            return Ok(Err(format!("{}: a program is missing", run.end)));
        }
        Some(Results::ExitCode) => return Ok(Ok(vec![whole_command(run)])),
        Some(Results::Output) => (Vec::new(), &run.output[..], "its output"),
        Some(Results::Reports) => match run.reports_of(ReportKind::Junit) {
            Ok(reports) => (reports, &[][..], "its `junit` report"),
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
