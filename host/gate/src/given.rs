//! Tries out the tests that a tester or a reviewer hands in.

use std::collections::BTreeMap;

use ringfence_repo::ObjectId;
use ringfence_runtime::runner::{Outcome, Part};

use crate::baseline::Baseline;
use crate::comparison::Comparison;
use crate::findings::{Findings, because};
use crate::job::Job;
use crate::job_runner::JobRunner;
use crate::pairing::Unstable;
use crate::reach::Reached;
use crate::requirements::Requirements;
use crate::{Gate, Options, Purpose, Result, Watch};

/// A test that fails, and does not on the base.
pub struct Failure {
    /// Its id, and its message if it has one.
    pub words: String,
    /// Whether it got as far as running. If not, it may only be broken.
    pub has_run: bool,
}

impl Gate {
    /// Those of the paths that are tests, each with whether it is only their data, helper or configuration.
    ///
    /// The paths may be those of held-out tests, so the runners' calls are not logged.
    pub fn tests_among(&self, paths: &[String]) -> Result<BTreeMap<String, bool>> {
        let mut tests = BTreeMap::new();
        for command in self.commands.iter().filter(|it| it.runs_tests()) {
            for (path, class) in command.unlogged().classify(paths)? {
                if matches!(class.part, Part::Test | Part::Support) {
                    *tests.entry(path).or_insert(true) &= class.part == Part::Support;
                }
            }
        }
        Ok(tests)
    }

    /// Runs a tree's tests. Nothing of the runs is kept, since they may be held out.
    pub fn new_failures(
        &self,
        tree: ObjectId,
        options: &Options,
        watch: Watch,
    ) -> Result<Vec<Failure>> {
        let requirements = Requirements::read(options, &self.project)?;
        let comparison =
            Comparison::new(&self.project, &requirements, self.base, &self.files, tree)?;
        Ok(self
            .judge_commands(&comparison, failures, watch)?
            .findings
            .new_failures)
    }
}

fn failures(
    comparison: &Comparison,
    job_runner: &JobRunner,
    commands: &[Reached],
) -> Result<Findings> {
    let mut findings = Findings::default();
    for (command, Baseline { ran: base, .. }) in commands.iter().filter(|it| it.0.runs_tests()) {
        let job = Job {
            is_recorded: false,
            ..Job::new(command, Purpose::HeldOut, comparison.candidate)
        };
        let ran = job_runner.run(command, &job)?;
        let suite = ran.suite.aligned(&base.suite, &Unstable::default());
        let failing = suite.failing().filter(|it| !base.suite.fails(it));
        findings.new_failures.extend(failing.map(|it| Failure {
            words: format!("`{}`{}", it.test.id, because(&it.test.message)),
            has_run: it.test.outcome != Outcome::Unbuilt && !it.test.whole_file,
        }));
        findings
            .new_failures
            .extend(ran.no_results_reason().map(|reason| Failure {
                words: format!("`{}` {reason}", command.name),
                has_run: false,
            }));
    }
    Ok(findings)
}
