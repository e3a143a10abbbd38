//! Runs a check on a case's files as `check` and `gate` would, in a repository made for it.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use ringfence_check::{
    BaselineUse, Change, CheckError, CommandReport, Context, Finding, Report, Request, Undescribed,
};
use ringfence_config::files::FileError;
use ringfence_config::{Capability, Patterns};
use ringfence_project::{Host, Project, Rules};
use ringfence_repo::Repo;
use ringfence_runtime::Kind;
use ringfence_runtime::check::{Outcome, RunPlan, TestResult};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::case::{Case, Named};
use super::transcript::{difference, name};
use super::{CaseError, CaseRun, CaseRunner, Input, Mismatch, Transcript};
use crate::carried;
use crate::error::{AuthoringError, Result};

/// What the configuration calls the check. Transcripts leave it out.
const ID: &str = "plugin";

/// For each kind of report, the file of the case that holds it.
type Reports = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Files {
    reports: Reports,
    base_reports: Reports,
    protected: Patterns,
    may_change: Patterns,
    tests: BTreeSet<String>,
    results: Vec<Tested>,
    plan: Option<RunPlan>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Tested {
    id: String,
    outcome: Named<Outcome>,
    #[serde(default)]
    on_base: bool,
    #[serde(default)]
    message: String,
}

impl Input for Files {
    fn play(self, case: &Case, runner: &CaseRunner, run: &mut CaseRun) -> Result<(), CaseError> {
        let (source, settings) = (runner.plugin.source(), case.settings.to_json());
        let described = ringfence_check::describe(&runner.runtime, &runner.home, source, &settings);
        let manifest =
            described.map_err(|error: Undescribed| CaseError::NoResult(format!("it {error}")))?;
        // A description is cached, so what it costs would show only now and then.
        runner.watch.take();
        let grants = ringfence_check::capabilities(&manifest);
        let stage = CaseRepo::new(case, runner, &grants)?;
        let judges_changes = manifest.needs_gate();
        if !judges_changes && case.tree("files")?.is_empty() {
            return Err(AuthoringError::NothingToJudge(case.folder.into()).into());
        }
        let report = match judges_changes {
            true => stage.judge_change(self.reports(case)?, self.context()),
            false => stage
                .check(Request::default())
                .map(|checked| checked.report),
        }?;
        run.usage = Some(runner.watch.take());
        run.transcript.findings(&report);
        if let Some(reason) = reason(&report) {
            return Err(CaseError::NoResult(reason.into()));
        }
        if !judges_changes {
            run.mismatches.extend(stage.compare_batching(&report)?);
            stage.fix(case, run)?;
        }
        Ok(())
    }
}

impl Files {
    fn context(self) -> Context {
        let result = |it: Tested| TestResult {
            command: "test".into(),
            id: it.id,
            on_base: it.on_base,
            outcome: it.outcome.0,
            message: it.message,
        };
        Context {
            protected: self.protected,
            may_change: self.may_change,
            tests: self.tests,
            test_results: self.results.into_iter().map(result).collect(),
            plan: self.plan,
        }
    }

    fn reports(&self, case: &Case) -> Result<Vec<CommandReport>> {
        let sides = [(true, &self.base_reports), (false, &self.reports)];
        let named = sides
            .into_iter()
            .flat_map(|(on_base, reports)| reports.iter().map(move |it| (on_base, it)));
        let report = |(on_base, (kind, file)): (bool, (&String, &String))| {
            Ok(CommandReport {
                kind: kind.clone(),
                command: "test".into(),
                root: ringfence_jail::TREE.into(),
                on_base,
                content: case.file(file)?,
            })
        };
        named.map(report).collect()
    }
}

/// A repository whose commit is the case's `before/` and whose working tree is its `files/`.
struct CaseRepo {
    project: Project,
    _folder: TempDir,
}

impl CaseRepo {
    fn new(case: &Case, runner: &CaseRunner, grants: &[Capability]) -> Result<Self> {
        let folder = TempDir::new().map_err(FileError::at(&std::env::temp_dir()))?;
        let root = folder.path().join("repository");
        // This outweighs the user's own list of what git ignores.
        carried::write(&root.join(".git/info/exclude"), "!*\n")?;
        copy_tree(case, "before", &root)?;
        let repo = Repo::create_from_files(&root)?;
        clear(&root).map_err(FileError::at(&root))?;
        copy_tree(case, "files", &root)?;

        let config = folder.path().join(ringfence_config::FILE_NAME);
        carried::write(
            &config.with_file_name("plugin.wasm"),
            runner.plugin.source().wasm(),
        )?;
        carried::write(&config, configuration(case, runner, grants)?)?;
        let host = Host::new(repo, runner.home.clone(), runner.runtime.clone());
        let project = Project::open(host, Rules::File(config)).map_err(CheckError::from)?;
        Ok(Self {
            project,
            _folder: folder,
        })
    }

    fn check(&self, request: Request) -> Result<ringfence_check::Checked> {
        let request = Request {
            no_cache: true,
            baseline: BaselineUse::Ignore,
            ..request
        };
        Ok(ringfence_check::check(&self.project, &request)?)
    }

    fn judge_change(&self, reports: Vec<CommandReport>, context: Context) -> Result<Report> {
        let repo = &self.project.host.repo;
        let change = Change {
            reports,
            context: context.into(),
            ..Change::new(repo.head()?, repo.snapshot_working_tree()?.tree)
        };
        Ok(ringfence_check::judge_change(&self.project, &change)?)
    }

    /// The host cuts batches where it likes, and caches by them.
    fn compare_batching(&self, together: &Report) -> Result<Option<Mismatch>> {
        let alone = self.check(Request {
            one_by_one: true,
            ..Request::default()
        })?;
        let [together, alone] = [together, &alone.report].map(|report| {
            let mut transcript = Transcript::default();
            transcript.findings(report);
            transcript.line(reason(report).unwrap_or_default());
            String::from(transcript)
        });
        Ok(difference(&together, &alone).map(Mismatch::DependsOnBatching))
    }

    fn fix(&self, case: &Case, run: &mut CaseRun) -> Result<()> {
        let checked = self.check(Request {
            fix: true,
            ..Request::default()
        })?;
        for path in &checked.fixed {
            let fixed = self.project.host.repo.root().join(path);
            let new = fs::read(&fixed).map_err(FileError::at(&fixed))?;
            let old = case.file(&format!("files/{path}"))?;
            run.transcript
                .edit(format_args!("fixed {path}"), &old, &new);
        }
        run.mismatches
            .extend(checked.notes.into_iter().map(Mismatch::Unfixed));
        Ok(())
    }
}

/// The check with all that it asks for, and no built-in.
fn configuration(case: &Case, runner: &CaseRunner, grants: &[Capability]) -> Result<String> {
    let grant = Vec::from_iter(grants.iter().map(|it| it.name()));
    let mut checks =
        json!({ID: {"component": "plugin.wasm", "grant": grant, "settings": case.settings}});
    for builtin in runner.runtime.builtins(Kind::Check) {
        checks[builtin.name()] = json!({"enabled": false});
    }
    // JSON has no `nan` or `inf`, so those do not come back.
    let file = case.folder.join("case.toml");
    let unfit = |_| FileError::because(&file, "a number in `settings` is not finite");
    Ok(toml::to_string(&json!({"checks": checks})).map_err(unfit)?)
}

fn copy_tree(case: &Case, name: &str, root: &Path) -> Result<()> {
    for (path, from) in case.tree(name)? {
        let to = root.join(path);
        let copied =
            fs::create_dir_all(to.with_file_name("")).and_then(|()| match fs::read_link(&from) {
                Ok(target) => symlink(target, &to),
                Err(_) => fs::copy(&from, &to).map(drop),
            });
        copied.map_err(FileError::at(&from))?;
    }
    Ok(())
}

/// Empties a working tree.
fn clear(root: &Path) -> io::Result<()> {
    for entry in fs::read_dir(root)? {
        match entry? {
            entry if entry.file_name() == ".git" => {}
            entry if entry.file_type()?.is_dir() => fs::remove_dir_all(entry.path())?,
            entry => fs::remove_file(entry.path())?,
        }
    }
    Ok(())
}

/// What the check could not judge.
fn reason(report: &Report) -> Option<&str> {
    report
        .checks
        .iter()
        .find_map(|check| check.reason.as_deref())
}

impl Transcript {
    fn findings(&mut self, report: &Report) {
        for finding in &report.findings {
            let Finding {
                severity, message, ..
            } = finding;
            let rule = finding.rule.split_once('/').map_or("", |(_, rule)| rule);
            let line = format!("{}: {} {rule}: {message}", finding.place(), name(severity));
            self.line(line.trim_start_matches(": "));
        }
    }
}
