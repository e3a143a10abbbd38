//! A base that is set up, and what holds on it.

use std::sync::atomic::{AtomicBool, Ordering};

use bstr::BString;
use ringfence_config::{FILE_NAME, Trust};
use ringfence_jail::{End, Jail, User};
use ringfence_project::Project;
use ringfence_repo::{Entry, ObjectId};
use ringfence_runtime::runner::{Outcome, Test};
use ringfence_workspace::{Prepared, Recipe, Workspaces};

use crate::baseline::{Base, Baseline, Slot};
use crate::bench::Bench;
use crate::job::Job;
use crate::parallel::each;
use crate::probe::{Sight, copy_in_use};
use crate::suite::Ran;
use crate::tool::Tool;
use crate::{CommandRun, Formatted, Options, Progress, Proof, Purpose, Result, Watch};

type Files = Vec<(BString, Entry)>;

/// A base against which candidates are judged.
pub struct Gate {
    pub(crate) project: Project,
    /// The base's tree.
    pub(crate) base: ObjectId,
    pub(crate) files: Files,
    pub(crate) workspaces: Workspaces,
    pub(crate) prepared: Prepared,
    pub(crate) tools: Vec<Tool>,
    /// One for each tool.
    pub(crate) baseline: Vec<Baseline>,
}

/// Why no work on this base could pass.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: String,
    /// What the command printed on the base, if one is at fault.
    pub output: Vec<u8>,
}

impl Gate {
    /// Finds what is wrong with the configuration, the options or the jail, and runs no command of the project's.
    pub fn preflight(project: &Project, base: ObjectId, options: &Options) -> Result<()> {
        equip(project, base, options).map(drop)
    }

    /// Sets up the commit `base` and runs every command on it, unless the results are cached.
    ///
    /// The options are checked first, and their held-out folder is kept out of every jail on this base.
    pub fn prepare(
        project: &Project,
        base: ObjectId,
        options: &Options,
        watch: Watch,
    ) -> Result<Self> {
        let (host, repo) = (&project.host, &*project.host.repo);
        let (files, tools, workspaces) = equip(project, base, options)?;
        let jail = workspaces.jail();

        (watch.progress)(Progress::Preparing);
        let prepared = set_up(project, &workspaces, base, base, watch)?;
        let base = repo.tree_of(base)?;
        let bench = Bench::new(repo, &tools, &prepared, None, watch);
        let on_base = Base {
            repo,
            bench: &bench,
            prepared: &prepared,
            tree: base,
            files: &files,
        };
        let learn = |tool: &Tool| {
            let facts = (
                base,
                prepared.setup_key(),
                jail.fingerprint(&tool.command),
                &tool.config,
                &tool.claim.env,
            );
            on_base.learn(tool, &Slot::new(&repo.state_dir(), &facts))
        };
        let baseline = watch.over(host, || bench.halt(), || each(&tools, learn))?;
        drop(bench);
        Ok(Self {
            project: project.clone(),
            base,
            files,
            workspaces,
            prepared,
            tools,
            baseline,
        })
    }

    /// The base after its setup, from which workspaces are made.
    pub fn prepared(&self) -> &Prepared {
        &self.prepared
    }

    /// Each command's run on the base.
    pub fn baseline(&self) -> impl Iterator<Item = &CommandRun> {
        self.baseline.iter().map(|baseline| &baseline.ran.run)
    }

    /// What would keep any candidate from passing with this proof. Ask before spending anything.
    pub fn obstacle(&self, proof: Proof) -> Option<Obstacle> {
        let needs_tests = matches!(proof, Proof::Red | Proof::Assertion);
        if self
            .tools
            .iter()
            .all(|tool| needs_tests && tool.results.is_none())
        {
            return Some(Obstacle {
                message: "no command runs tests".into(),
                hint: format!(
                    "add `[commands.test]` to {FILE_NAME}, as `ringfence init` does, and commit it"
                ),
                output: Vec::new(),
            });
        }
        self.tools.iter().zip(&self.baseline).find_map(|(tool, Baseline { ran, sight })| {
            if *sight == Sight::Copy {
                let (message, hint) = copy_in_use(&tool.name);
                return Some(Obstacle { message, hint, output: Vec::new() });
            }
            Some(Obstacle {
                message: format!("on the base, `{}` {}", tool.name, cannot_run(tool, ran)?),
                hint: "check its `run` and `reports`; the jail has no network, so `commands.setup` must install all that it needs".into(),
                output: ran.run.output.clone(),
            })
        })
    }

    /// Runs the commands marked `fix = true` on a tree, in turn, and takes their edits to the files that differ from the base.
    pub fn format(&self, tree: ObjectId, watch: Watch) -> Result<Formatted> {
        let repo = &*self.project.host.repo;
        let bench = Bench::new(repo, &self.tools, &self.prepared, None, watch);
        watch.over(
            &self.project.host,
            || bench.halt(),
            || {
                let mut tree = repo.tree_of(tree)?;
                for tool in self.tools.iter().filter(|tool| tool.config.fix) {
                    let (run, edits) = bench.format(
                        tool,
                        &Job::new(tool, Purpose::Format, tree),
                        &repo.changes(self.base, tree)?,
                    )?;
                    if run.end.is_success() {
                        tree = repo.edited(tree, &edits)?;
                    }
                }
                Ok(Formatted {
                    tree,
                    runs: bench.take_runs(),
                })
            },
        )
    }
}

/// Runs `commands.setup` on a tree, with the network, unless that is cached.
pub(crate) fn set_up(
    project: &Project,
    workspaces: &Workspaces,
    commit: ObjectId,
    tree: ObjectId,
    watch: Watch,
) -> Result<Prepared> {
    let setup = project
        .config
        .setup()
        .map(|config| workspaces.jail().command("setup", config))
        .transpose()?;
    let purpose = if tree == commit {
        Purpose::Baseline
    } else {
        Purpose::Setup
    };
    let (name, tree) = ("setup", project.host.repo.tree_of(tree)?);
    let after_setup = |outcome: &ringfence_jail::Outcome| {
        if let Some(command) = &setup {
            (watch.progress)(Progress::SetUp(&CommandRun {
                script: command.script().into(),
                env: command.shown_env(),
                unconfined: command.is_unconfined(),
                ..CommandRun::new(name, purpose, tree, outcome.clone())
            }));
        }
    };
    let recipe = Recipe {
        tree,
        on_setup: &|| (watch.progress)(Progress::Started { name, purpose }),
        after_setup: &after_setup,
        ..Recipe::new(commit, setup.as_ref())
    };
    let cancel = AtomicBool::new(false);
    watch.over(
        &project.host,
        || cancel.store(true, Ordering::Relaxed),
        || Ok(workspaces.prepare(&recipe, &cancel)?),
    )
}

/// Why a command judges nothing on the base. It reads on from the command's name.
pub(crate) fn cannot_run(tool: &Tool, ran: &Ran) -> Option<String> {
    // A test that began, and met a name that is not written yet, has run.
    let has_run = |test: &Test| match test.outcome {
        Outcome::Skipped => false,
        Outcome::Unbuilt => !test.whole_file,
        _ => true,
    };
    if tool.results.is_some()
        && !ran
            .suite
            .iter()
            .any(|tally| tally.passed > 0 || has_run(&tally.test))
    {
        return ran.silence().or(Some(format!(
            "{}, and each test was skipped or did not load",
            ran.run.end
        )));
    }
    if matches!(ran.run.end, End::Exited(126 | 127)) || ran.unreadable.is_some() {
        return Some(ran.run.end.to_string());
    }
    tool.config
        .reports
        .keys()
        .find_map(|kind| ran.run.reports_of(*kind).err())
}

/// The base's files, its commands and the jail for them, all checked.
fn equip(
    project: &Project,
    base: ObjectId,
    options: &Options,
) -> Result<(Files, Vec<Tool>, Workspaces)> {
    let (host, repo) = (&project.host, &*project.host.repo);
    ringfence_check::validate(project)?;
    options.validate(project)?;
    let user = User::current(repo.root(), repo.common_dir(), &host.home);
    let user = options
        .held_out
        .iter()
        .fold(user, |user, folder| user.hiding(folder));
    let jail = Jail::new(&project.config.jail, &Trust::load(&host.home)?, user)?;
    let files = repo.files(base)?;
    let paths: Vec<_> = files.iter().map(|(path, _)| path.to_string()).collect();
    let tools = project
        .config
        .gates()
        .map(|(name, config)| Tool::new(project, &jail, name, config, &paths));
    let tools = tools.collect::<Result<Vec<_>>>()?;
    if let Some(setup) = project.config.setup() {
        jail.command("setup", setup)?;
    }
    Ok((files, tools, Workspaces::open(repo, &jail)?))
}
