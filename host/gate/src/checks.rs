//! Hands the change, the commands' reports and the gate's settings to the checks.

use std::collections::{BTreeMap, BTreeSet};

use ringfence_bundle::{LOCK_FILE, VENDOR_FOLDER};
use ringfence_check::{Change, CommandReport, Report};
use ringfence_config::{FILE_NAME, ReportKind};
use ringfence_project::{Project, Rules};
use ringfence_runtime::runner::Part;
use serde_json::json;

use crate::trial::Trial;
use crate::{CommandRun, Gate, Purpose, Result};

impl Gate {
    pub(crate) fn run_checks(
        &self,
        trial: &Trial,
        runs: &[CommandRun],
    ) -> Result<(Report, Change)> {
        let tamper = [
            ("protect", json!(protected(&self.project, trial))),
            ("may-change", json!(trial.demands.options.may_change)),
            ("tests", json!(self.changed_tests(trial)?)),
        ];
        let tamper = tamper.into_iter().map(|(key, value)| (key.into(), value));
        let on_candidate = runs.iter().filter(|run| run.purpose == Purpose::Candidate);
        let both_sides = self.baseline().chain(on_candidate);
        let change = Change {
            reports: both_sides.flat_map(for_checks).collect(),
            settings: BTreeMap::from([("tamper".into(), tamper.collect())]),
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

/// The mandate's patterns, and those of the configuration and every component and bundle that it names.
fn protected(project: &Project, trial: &Trial) -> Vec<String> {
    let config = &project.config;
    let checks = config.checks.values().flat_map(|check| &check.component);
    let runners = config.commands.values().flat_map(|command| &command.runner);
    let providers = config.models.values().map(|model| &model.provider);
    let agents = config.roles.iter().map(|(_, role)| &role.agent);
    let named = checks
        .chain(runners)
        .chain(providers)
        .chain(agents)
        .chain([&config.mandate.policy]);
    let components = named
        .filter(|name| name.contains(['/', '.']))
        .map(|path| path.trim_start_matches("./"));
    // Under `--config` the change may be the very one that brings the file.
    let own = components
        .chain([FILE_NAME, LOCK_FILE])
        .filter(|path| trial.base_files.iter().any(|(known, _)| known == path));
    let own = own.map(|path| format!("/{}", globset::escape(path)));
    let pins_bundles = matches!(project.rules, Rules::Commit(_)) && !config.bundles.is_empty();
    let own = own.chain(pins_bundles.then(|| format!("/{VENDOR_FOLDER}/**")));
    config
        .mandate
        .protect
        .written()
        .iter()
        .cloned()
        .chain(own)
        .collect()
}
