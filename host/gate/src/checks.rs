//! Hands the change, the commands' reports and the gate's settings to the checks.

use std::collections::{BTreeMap, BTreeSet};

use ringfence_check::{Change, CommandReport, Report};
use ringfence_config::ReportKind;
use ringfence_runtime::runner::Part;
use serde_json::json;

use crate::trial::Trial;
use crate::{CommandRun, Gate, Purpose, Result, protected};

impl Gate {
    pub(crate) fn run_checks(
        &self,
        trial: &Trial,
        runs: &[CommandRun],
    ) -> Result<(Report, Change)> {
        let tamper = [
            ("protect", json!(protected::patterns(&self.project, trial))),
            ("may-change", json!(trial.demands.options.may_change)),
            ("tests", json!(self.changed_tests(trial)?)),
        ];
        let tamper = tamper.into_iter().map(|(key, value)| (key.into(), value));
        let on_candidate = runs.iter().filter(|run| run.purpose == Purpose::Candidate);
        let both_sides = self.baseline().chain(on_candidate);
        let change = Change {
            reports: both_sides.flat_map(for_checks).collect(),
            settings: BTreeMap::from([("tamper".into(), tamper.collect())]),
            allowed_comments: trial.demands.options.files_named(&trial.changed_paths),
            ..Change::new(trial.base, trial.candidate)
        };
        let report = ringfence_check::judge_change(&self.project, &change)?;
        Ok((report, change))
    }

    /// The changed paths that some runner calls tests, test data or test configuration.
    fn changed_tests(&self, trial: &Trial) -> Result<BTreeSet<String>> {
        let mut tests = BTreeSet::new();
        for tool in self.tools.iter().filter(|tool| tool.runs_tests()) {
            let mut classes = tool.classify(&trial.changed_paths)?;
            classes.retain(|_, class| matches!(class.part, Part::Test | Part::Support));
            tests.extend(classes.into_keys());
        }
        Ok(tests)
    }
}

fn for_checks(run: &CommandRun) -> impl Iterator<Item = CommandReport> {
    let files = run
        .reports
        .iter()
        .filter(|file| file.kind != ReportKind::Junit);
    files.filter_map(|file| {
        Some(CommandReport {
            kind: file.kind.name().into(),
            command: run.name.clone(),
            root: ringfence_jail::TREE.into(),
            on_base: run.purpose == Purpose::Baseline,
            content: file.content.clone().ok()?,
        })
    })
}
