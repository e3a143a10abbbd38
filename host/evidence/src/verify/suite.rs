//! One command of an attested configuration, as a built-in runner sees it.
//!
//! Verifying runs none of the repository's own components, so where a command names one, the
//! built-in that fits best stands in for it.

use std::fmt::Display;

use ringfence_config::{CommandConfig, Config, JUNIT};
use ringfence_gate::Purpose;
use ringfence_jail::End;
use ringfence_journal::{Digest, Journal};
use ringfence_project::Host;
use ringfence_record::CommandRecord;
use ringfence_repo::ObjectId;
use ringfence_runtime::Kind;
use ringfence_runtime::runner::{self, Claim, Outcome, Part, Runner};

use crate::{EvidenceError, Result};

/// The runner for commands that no other claims.
const FALLBACK: &str = "junit";

/// The exit codes with which pytest says that it was misconfigured, and that it found no test.
const PYTEST_RAN_NONE: [i32; 2] = [4, 5];

pub(super) struct Suite<'a> {
    pub(super) name: &'a str,
    host: &'a Host,
    base: ObjectId,
    command: &'a CommandConfig,
    paths: Vec<String>,
    subject: runner::Project,
    runner: Runner,
    claim: Claim,
    /// Whether the runner is the one that read its results in the gate.
    is_own_runner: bool,
}

impl<'a> Suite<'a> {
    /// One for each command but setup and formatters.
    pub(super) fn all(host: &'a Host, base: ObjectId, config: &'a Config) -> Result<Vec<Self>> {
        let files = host.repo.files(base)?;
        let paths = Vec::from_iter(files.iter().map(|(path, _)| path.to_string()));
        (config.commands.iter())
            .filter(|(name, command)| *name != "setup" && !command.fix)
            .map(|(name, command)| Self::new(host, base, (name, command), &paths))
            .collect()
    }

    fn new(
        host: &'a Host,
        base: ObjectId,
        (name, command): (&'a str, &'a CommandConfig),
        paths: &[String],
    ) -> Result<Self> {
        let subject = ringfence_gate::subject_of(command, paths);
        let named = command.runner.as_ref();
        let builtin = named.and_then(|id| host.runtime.builtin(Kind::Runner, id));
        let is_own_runner = named.is_none() || builtin.is_some();
        let mut sources = builtin.map_or_else(
            || Vec::from_iter(host.runtime.builtins(Kind::Runner)),
            |source| vec![source],
        );
        sources.sort_by_key(|source| source.name() != FALLBACK);
        let mut best: Option<(Runner, Claim)> = None;
        for source in sources {
            let runner = Runner {
                plugin: host.runtime.load(&source).map_err(unknown)?,
                settings: match is_own_runner {
                    true => command.settings.to_json(),
                    false => "{}".into(),
                },
                call_log: Default::default(),
            };
            let claim = runner.assess(&subject).map_err(unknown)?;
            if best.as_ref().is_none_or(|best| claim.score > best.1.score) {
                best = Some((runner, claim));
            }
        }
        let (runner, claim) = best.ok_or_else(|| unknown("there is no built-in runner"))?;
        Ok(Self {
            name,
            host,
            base,
            command,
            paths: paths.into(),
            subject,
            runner,
            claim,
            is_own_runner,
        })
    }

    pub(super) fn runs_tests(&self) -> bool {
        let is_named_so = self.command.is_named_as_tests(self.name);
        self.names_tests() || is_named_so
    }

    fn names_tests(&self) -> bool {
        self.command.reports.contains_key(JUNIT) || self.claim.reads_output || !self.is_own_runner
    }

    /// The base's files that hold its tests, if `is_free` holds for all of them. Where the runner
    /// knows none, the tests' scripts and data stand for them, and failing those every file.
    pub(super) fn tests_if_all(
        &self,
        is_free: impl Fn(&str) -> bool,
    ) -> Result<Option<Vec<String>>> {
        let paths = &self.paths;
        let classes = ringfence_gate::classify(&self.runner, self.command, &self.subject, paths)
            .map_err(unknown)?;
        let (mut tests, mut support, mut mixed) = (Vec::new(), Vec::new(), Vec::new());
        for (path, class) in paths.iter().zip(classes) {
            match class.part {
                Part::Test => tests.push(path),
                Part::Source if class.mixed => mixed.push(path),
                Part::Support => support.push(path),
                _ => {}
            }
        }
        if !tests.iter().all(|path| is_free(path)) {
            return Ok(None);
        }
        for path in mixed {
            if self.holds_tests(path)? {
                tests.push(path);
            }
        }
        let known = [tests, support].into_iter().find(|it| !it.is_empty());
        let tests = known.unwrap_or_else(|| paths.iter().collect());
        let are_free = tests.iter().all(|path| is_free(path));
        Ok(are_free.then(|| tests.into_iter().cloned().collect()))
    }

    fn holds_tests(&self, path: &str) -> Result<bool> {
        let content = self.host.repo.read(self.base, path)?.unwrap_or_default();
        Ok(self.runner.graft(path, &[], &content).map_err(unknown)? != content)
    }

    /// Whether its run on the candidate is shown to have had no test that passed: by its results,
    /// where this clone's journal has them, or else by its exit code.
    pub(super) fn is_known_to_pass_none(&self, commands: &[CommandRecord]) -> Result<bool> {
        let is_its =
            |run: &&CommandRecord| run.name == self.name && run.purpose == Purpose::Candidate;
        let Some(run) = commands.iter().find(is_its).filter(|_| self.is_own_runner) else {
            return Ok(false);
        };
        if !self.names_tests() {
            return Ok(!run.end.is_success());
        }
        let reports = run.reports.iter().filter(|it| it.kind == JUNIT);
        let reports = reports.map(|it| self.artifact(&it.content));
        let reports: Option<Vec<_>> = reports.collect::<Result<_>>()?;
        if let Some((reports, output)) = reports.zip(self.artifact(&run.output)?) {
            let tests = self.runner.read(&reports, &output).map_err(unknown)?;
            let passes =
                |test: &runner::Test| matches!(test.outcome, Outcome::Passed | Outcome::Flaky);
            return Ok(!tests.iter().any(passes));
        }
        let is_pytest = self.runner.plugin.source().name() == "pytest";
        Ok(is_pytest && PYTEST_RAN_NONE.map(End::Exited).contains(&run.end))
    }

    fn artifact(&self, digest: &Digest) -> Result<Option<Vec<u8>>> {
        let folder = self.host.repo.state_dir();
        if !Journal::exists(&folder) {
            return Ok(None);
        }
        let journal = Journal::open(&folder)?;
        Ok(journal
            .has(digest)?
            .then(|| journal.get(digest))
            .transpose()?)
    }
}

fn unknown(why: impl Display) -> EvidenceError {
    EvidenceError::Runner(why.to_string())
}
