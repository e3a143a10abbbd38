//! A configured command, together with the runner that understands it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString, ByteSlice};
use ringfence_config::{CommandConfig, JUNIT, LINT, Patterns, ServiceConfig};
use ringfence_jail::{Command, Jail};
use ringfence_project::Project;
use ringfence_repo::Entry;
use ringfence_runtime::check::{Feature, Manifest};
use ringfence_runtime::runner::{self, Claim, Class, Part, Runner};
use ringfence_runtime::{Fault, Kind};
use ringfence_workspace::{Prepared, names_dependencies};

use crate::{GateError, Result, UsedRunner};

/// The built-in runner for commands that no other claims.
const FALLBACK: &str = "junit";

/// One gate command.
#[derive(Clone)]
pub(crate) struct GateCommand {
    pub(crate) name: String,
    pub(crate) config: CommandConfig,
    /// What the jail runs.
    pub(crate) invocation: Command,
    /// The prepared base with what this command built there.
    pub(crate) warm: OnceLock<Prepared>,
    pub(crate) runner: Runner,
    /// Every file of the base, sorted.
    pub(crate) base_paths: Arc<[String]>,
    /// What the runner is told about the command and the base.
    subject: runner::Project,
    pub(crate) services: BTreeMap<String, ServiceConfig>,
    pub(crate) claim: Claim,
    /// Absent if it runs no tests.
    pub(crate) results: Option<Results>,
    /// The manifests and lock files that its runner names.
    manifests: Patterns,
    /// Its kinds of report from which a check tells old failures from new ones.
    pub(crate) failure_reports: Vec<String>,
}

/// Where a command's test results are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Results {
    Reports,
    Output,
    /// It is named as a test command and tells no more, so it counts as one test.
    ExitCode,
}

impl Results {
    fn of(name: &str, config: &CommandConfig, claim: &Claim) -> Option<Self> {
        if config.fix {
            None
        } else if config.reports.contains_key(JUNIT) {
            Some(Self::Reports)
        } else if claim.reads_output {
            Some(Self::Output)
        } else {
            config.is_named_as_tests(name).then_some(Self::ExitCode)
        }
    }
}

impl GateCommand {
    /// The project's commands, for a base with these files. `checks` may read their reports.
    pub(crate) fn all(
        project: &Project,
        jail: &Jail,
        files: &[(BString, Entry)],
        checks: &[Manifest],
    ) -> Result<Vec<Self>> {
        let paths = Arc::from_iter(files.iter().map(|(path, _)| path.to_string()));
        let new = |(name, config)| Self::new(project, jail, name, config, &paths, checks);
        project.config.gates().map(new).collect()
    }

    fn new(
        project: &Project,
        jail: &Jail,
        name: &str,
        config: &CommandConfig,
        paths: &Arc<[String]>,
        checks: &[Manifest],
    ) -> Result<Self> {
        let subject = subject_of(config, paths);
        if subject.paths.is_empty() && !config.dir.is_root() {
            let folders = paths
                .iter()
                .filter_map(|path| Some(path.rsplit_once('/')?.0));
            let (keys, known) = (["commands", name, "dir"], BTreeSet::from_iter(folders));
            return Err((project
                .config
                .unknown(&keys, "committed folder", &config.dir, known))
            .into());
        }
        let (runner, claim) = choose_runner(project, name, config, &subject)?;
        check_reports(project, name, config)?;
        let judges = checks.iter().filter(|it| it.has(Feature::JudgesFailures));
        let kinds = judges.flat_map(|it| &it.wants.reports);
        let kinds = kinds.filter(|kind| config.reports.contains_key(*kind));
        Ok(Self {
            failure_reports: kinds.cloned().collect(),
            manifests: manifests_of(&runner)?,
            warm: OnceLock::new(),
            name: name.into(),
            config: config.clone(),
            invocation: jail.command(name, config)?,
            runner,
            base_paths: paths.clone(),
            subject,
            services: project.config.services_for(config),
            results: Results::of(name, config, &claim),
            claim,
        })
    }

    pub(crate) fn runs_tests(&self) -> bool {
        self.results.is_some()
    }

    /// Whether its results name each test.
    pub(crate) fn names_tests(&self) -> bool {
        matches!(self.results, Some(Results::Reports | Results::Output))
    }

    /// The same, but the calls to its runner are not kept for replay.
    pub(crate) fn unlogged(&self) -> Self {
        let mut command = self.clone();
        command.runner.call_log = Default::default();
        command
    }

    /// Puts a question to its runner.
    pub(crate) fn ask<T>(&self, question: impl FnOnce(&Runner) -> Result<T, Fault>) -> Result<T> {
        question(&self.runner).map_err(|fault| GateError::runner(&self.runner, fault))
    }

    /// What its runner, and the command's own `tests`, make of these paths.
    pub(crate) fn classify(
        &self,
        paths: impl IntoIterator<Item: ToString>,
    ) -> Result<BTreeMap<String, Class>> {
        let paths: Vec<_> = paths.into_iter().map(|path| path.to_string()).collect();
        let classes = self.ask(|runner| classify(runner, &self.config, &self.subject, &paths))?;
        Ok(paths.into_iter().zip(classes).collect())
    }

    pub(crate) fn component(&self) -> UsedRunner {
        let source = self.runner.plugin.source();
        UsedRunner {
            name: source.name().into(),
            digest: source.digest().into(),
        }
    }
}

/// What a command's runner is told, which sees the command's folder as the whole project.
pub fn subject_of(config: &CommandConfig, base_paths: &[String]) -> runner::Project {
    let own = base_paths.iter().filter_map(|path| config.dir.strip(path));
    runner::Project {
        command: config.run.clone(),
        paths: own.map(String::from).collect(),
    }
}

/// What these paths from the repository's root are to one command.
pub fn classify(
    runner: &Runner,
    config: &CommandConfig,
    subject: &runner::Project,
    paths: &[String],
) -> Result<Vec<Class>, Fault> {
    let local = paths
        .iter()
        .map(|path| config.dir.strip(path).unwrap_or(path).into());
    let mut classes = runner.classify(subject, &Vec::from_iter(local))?;
    for (path, class) in paths.iter().zip(&mut classes) {
        let is_outside = config.dir.strip(path).is_none();
        let part = match class.part {
            Part::Test if !is_outside => continue,
            _ if config.tests.matches(path) => Part::Support,
            _ if is_outside && !config.is_reached_by(path) => Part::Other,
            // Another project's tests. This command may use them, and is not known to run them.
            Part::Test => Part::Support,
            _ => continue,
        };
        *class = Class { part, mixed: false };
    }
    Ok(classes)
}

/// Whether a path is a manifest or lock file, of a common package manager or by some runner's word.
pub(crate) fn is_manifest(commands: &[GateCommand], path: &BStr) -> bool {
    let is_named = |command: &GateCommand| command.manifests.matches_file(&path.to_path_lossy());
    names_dependencies(path) || commands.iter().any(is_named)
}

fn manifests_of(runner: &Runner) -> Result<Patterns> {
    let invalid = |error| Fault::Crashed(format!("it names its manifests wrongly: {error}"));
    let patterns = runner
        .manifests()
        .and_then(|it| Patterns::try_from(it).map_err(invalid));
    patterns.map_err(|fault| GateError::runner(runner, fault))
}

fn check_reports(project: &Project, name: &str, config: &CommandConfig) -> Result<()> {
    let problem = |reason: &str| {
        project
            .config
            .problem(&["commands", name, "reports"], reason)
    };
    if config.reports.get(LINT).is_some_and(|it| it != "-") {
        return Err(
            problem("a `lint` report is what the command prints; write `lint = \"-\"`").into(),
        );
    }
    for glob in config.reports.values() {
        globset::Glob::new(glob).map_err(|error| problem(&error.to_string()))?;
        if glob.is_empty() || glob.starts_with('/') || glob.split('/').any(|part| part == "..") {
            let reason = "a report's path starts at $RINGFENCE_OUT or in the command's folder, \
                and stays below it";
            return Err(problem(reason).into());
        }
    }
    Ok(())
}

/// The runner that the command names, else the built-in one that claims it most.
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
            call_log: Default::default(),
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
    if let Some(named) = &config.runner {
        return assess(named);
    }
    let (mut best, mut best_claim) = assess(FALLBACK)?;
    for source in project.host.runtime.builtins(Kind::Runner) {
        let (runner, claim) = assess(source.name())?;
        if claim.score > best_claim.score {
            (best, best_claim) = (runner, claim);
        }
    }
    Ok((best, best_claim))
}
