//! A configured command, together with the runner that understands it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use ringfence_config::{CommandConfig, ReportKind};
use ringfence_jail::{Command, Jail};
use ringfence_project::Project;
use ringfence_runtime::runner::{self, Claim, Class, Part, Runner};
use ringfence_runtime::{Fault, Kind};
use ringfence_workspace::Prepared;

use crate::{Component, GateError, Result};

/// The built-in runner for commands that no other claims.
const FALLBACK: &str = "junit";

/// One gate command.
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) config: CommandConfig,
    pub(crate) command: Command,
    /// The prepared base with what this command built there.
    pub(crate) warm: OnceLock<Prepared>,
    pub(crate) runner: Runner,
    /// What the runner is told about the command and the base.
    pub(crate) subject: runner::Project,
    pub(crate) claim: Claim,
    /// Absent if it runs no tests.
    pub(crate) results: Option<Results>,
}

/// Where a command's test results are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Results {
    Reports,
    Output,
    /// It is named as a test command and tells no more, so it counts as one test.
    ExitCode,
}

impl Tool {
    pub(crate) fn new(
        project: &Project,
        jail: &Jail,
        name: &str,
        config: &CommandConfig,
        paths: &[String],
    ) -> Result<Self> {
        let subject = runner::Project {
            command: config.run.clone(),
            paths: paths.into(),
        };
        let (runner, claim) = choose_runner(project, name, config, &subject)?;
        let results = match () {
            () if config.fix => None,
            () if config.reports.contains_key(&ReportKind::Junit) => Some(Results::Reports),
            () if claim.reads_output => Some(Results::Output),
            () => (name.contains("test") && !config.reports.contains_key(&ReportKind::Mutants))
                .then_some(Results::ExitCode),
        };
        for glob in config.reports.values() {
            let problem = |reason: &str| {
                project
                    .config
                    .problem(&["commands", name, "reports"], reason)
            };
            globset::Glob::new(glob).map_err(|error| problem(&error.to_string()))?;
            if glob.is_empty() || glob.starts_with('/') || glob.split('/').any(|part| part == "..")
            {
                return Err(problem("a report's path starts at $RINGFENCE_OUT or at the repository's root, and stays below it").into());
            }
        }
        Ok(Self {
            warm: OnceLock::new(),
            name: name.into(),
            config: config.clone(),
            command: jail.command(name, config)?,
            runner,
            subject,
            claim,
            results,
        })
    }

    /// Whether its results name each test.
    pub(crate) fn names_tests(&self) -> bool {
        matches!(self.results, Some(Results::Reports | Results::Output))
    }

    /// Puts a question to its runner.
    pub(crate) fn ask<T>(&self, question: impl FnOnce(&Runner) -> Result<T, Fault>) -> Result<T> {
        question(&self.runner).map_err(|fault| GateError::runner(&self.runner, fault))
    }

    /// What its runner, and the command's own `tests`, make of these paths.
    pub(crate) fn classify(&self, paths: Vec<String>) -> Result<BTreeMap<String, Class>> {
        let classes = self.ask(|runner| runner.classify(&self.subject, &paths))?;
        let overrule = |(path, class): (String, Class)| {
            let is_named = class.part != Part::Test && self.config.tests.matches(&path);
            (
                path,
                if is_named {
                    Class {
                        part: Part::Support,
                        mixed: false,
                    }
                } else {
                    class
                },
            )
        };
        Ok(paths.into_iter().zip(classes).map(overrule).collect())
    }

    pub(crate) fn component(&self) -> Component {
        let source = self.runner.plugin.source();
        Component {
            name: source.name().into(),
            digest: source.digest().into(),
        }
    }
}

fn choose_runner(
    project: &Project,
    name: &str,
    config: &CommandConfig,
    subject: &runner::Project,
) -> Result<(Runner, Claim)> {
    let assess = |id: &str| {
        let plugin = project.plugin(Kind::Runner, id, &["commands", name, "runner"])?;
        let runner = Runner {
            plugin,
            settings: config.settings.to_json(),
            tape: Default::default(),
        };
        match runner.assess(subject) {
            Ok(claim) => Ok((runner, claim)),
            Err(Fault::Settings(reason)) => Err(project
                .config
                .problem(&["commands", name, "settings"], &reason)
                .into()),
            Err(fault) => Err(GateError::runner(&runner, fault)),
        }
    };
    let mut best = assess(config.runner.as_deref().unwrap_or(FALLBACK))?;
    if config.runner.is_none() {
        for source in project.host.runtime.builtins(Kind::Runner) {
            let next = assess(source.name())?;
            if next.1.score > best.1.score {
                best = next;
            }
        }
    }
    Ok(best)
}
