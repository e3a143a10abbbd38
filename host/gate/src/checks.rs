//! Hands the change, the commands' reports and what the gate knows to the checks.

use std::collections::BTreeSet;

use ringfence_check::{Change, CommandReport, Context, Report};
use ringfence_project::Project;
use ringfence_repo::ObjectId;
use ringfence_runtime::check::{self, Feature, Manifest, Milestone, RunPlan};
use ringfence_runtime::runner::Part;

use crate::comparison::Comparison;
use crate::suite::{TestResult, TestRun};
use crate::{Basis, CommandRun, Gate, Options, Purpose, Result, protected};

/// Has the checks that judge plans judge the document that `tree` adds to `base`. No command runs.
pub fn judge_plan(
    project: &Project,
    (base, tree): (ObjectId, ObjectId),
    milestones: Vec<Milestone>,
    options: &Options,
) -> Result<(Report, Basis)> {
    let context = Context {
        protected: protected::patterns(project, &project.host.repo.files(base)?)?,
        may_change: options.may_change.clone().try_into()?,
        plan: Some(RunPlan {
            milestones,
            current: None,
        }),
        ..Context::default()
    };
    let change = Change {
        context: context.into(),
        ..Change::new(base, tree)
    };
    let report = ringfence_check::judge_change(project, &change)?;
    Ok((report, Basis::of_checks(project, change)?))
}

impl Gate {
    /// What is handed over is recorded, so the larger parts are left out unless some check asks.
    pub(crate) fn run_checks(
        &self,
        comparison: &Comparison,
        runs: &[CommandRun],
        plan: Option<RunPlan>,
    ) -> Result<(Report, Change)> {
        let checks = ringfence_check::manifests(&self.project)?;
        let on_candidate = runs.iter().filter(|run| run.purpose == Purpose::Candidate);
        let mut context = Context {
            protected: protected::patterns(&self.project, comparison.base_files)?,
            may_change: comparison.requirements.may_change.clone(),
            plan,
            ..Context::default()
        };
        if checks.values().any(Manifest::wants_context) {
            context.tests = self.test_files(comparison)?;
        }
        if checks.values().any(|it| it.has(Feature::TestResults)) {
            context.test_results = self.test_results(on_candidate.clone());
        }
        let kinds = BTreeSet::from_iter(checks.values().flat_map(|it| &it.wants.reports));
        // A report of the base's alone would seem to have lost all of its files.
        let on_base = self
            .baseline()
            .filter(|it| on_candidate.clone().any(|run| run.name == it.name));
        let both_sides = on_base.chain(on_candidate.clone());
        let change = Change {
            reports: both_sides.flat_map(|run| reports(run, &kinds)).collect(),
            context: context.into(),
            allowed_comments: comparison
                .requirements
                .options
                .files_named(&comparison.changed_paths),
            ..Change::new(comparison.base, comparison.candidate)
        };
        let report = ringfence_check::judge_change(&self.project, &change)?;
        Ok((report, change))
    }

    /// The files of either side that some runner calls tests, test data or test configuration.
    fn test_files(&self, comparison: &Comparison) -> Result<BTreeSet<String>> {
        let mut tests = BTreeSet::new();
        for command in self.commands.iter().filter(|command| command.runs_tests()) {
            let paths = command.base_paths.iter().chain(&comparison.changed_paths);
            let mut classes = command.classify(BTreeSet::from_iter(paths))?;
            classes.retain(|_, class| matches!(class.part, Part::Test | Part::Support));
            tests.extend(classes.into_keys());
        }
        Ok(tests)
    }

    /// A run whose results cannot be read has none here. The defences have said why.
    fn test_results<'a>(
        &self,
        on_candidate: impl Iterator<Item = &'a CommandRun> + Clone,
    ) -> Vec<check::TestResult> {
        let mut results = Vec::new();
        for (command, baseline) in self.baselined() {
            let run = on_candidate.clone().find(|run| run.name == command.name);
            let ran = run.and_then(|run| TestRun::read(command, run.clone()).ok());
            for ran in [&baseline.ran].into_iter().chain(&ran) {
                results.extend(ran.suite.iter().map(|it| for_checks(&ran.run, it)));
            }
        }
        results
    }
}

fn for_checks(run: &CommandRun, result: &TestResult) -> check::TestResult {
    check::TestResult {
        command: run.name.clone(),
        id: result.test.id.clone(),
        on_base: run.purpose == Purpose::Baseline,
        outcome: match (result.ran(), result.passed()) {
            (false, _) => check::Outcome::Skipped,
            (_, true) => check::Outcome::Passed,
            (_, false) => check::Outcome::Failed,
        },
        message: result.test.message.clone(),
    }
}

fn reports(run: &CommandRun, kinds: &BTreeSet<&String>) -> impl Iterator<Item = CommandReport> {
    let files = run.reports.iter().filter(|file| kinds.contains(&file.kind));
    files.filter_map(|file| {
        Some(CommandReport {
            kind: file.kind.clone(),
            command: run.name.clone(),
            root: ringfence_jail::TREE.into(),
            on_base: run.purpose == Purpose::Baseline,
            content: file.content.clone().ok()?,
        })
    })
}
