//! Notices a change to what the project depends on, and installs it, which needs the network.

mod declared;
mod locks;

use std::sync::atomic::{AtomicBool, Ordering};

use ringfence_config::Dependencies;
use ringfence_repo::{Change, Entry, ObjectId};
use ringfence_runtime::runner::Part;
use ringfence_workspace::{Prepared, WorkspaceError};

use self::locks::Update;
use crate::gate_command::{GateCommand, is_manifest};
use crate::locate::is_regular;
use crate::setup::{SETUP, run_setup, setup_command};
use crate::{CommandRun, End, Gate, GateError, Options, Progress, Purpose, Result, Watch};

/// What came of installing a worker's dependencies.
pub struct Installation {
    /// The worker's tree with its lock files brought up to date.
    pub tree: ObjectId,
    /// What its manifests name and did not before, each with its version.
    pub added: Vec<String>,
    /// The package managers' runs.
    pub runs: Vec<CommandRun>,
    /// Whether those and setup succeeded.
    pub works: bool,
}

impl Gate {
    pub(crate) fn may_install(&self, options: &Options) -> bool {
        options.allow_dependencies
            || self.project.config.mandate.dependencies == Dependencies::Allow
    }

    /// The changed files whose dependencies differ. A file is cleared by any runner that can see into it.
    pub(crate) fn changed_dependencies(&self, changes: &[Change]) -> Result<Vec<String>> {
        let (mut changed, has_setup) = (Vec::new(), self.project.config.setup().is_some());
        for change in changes
            .iter()
            .filter(|it| has_setup && is_manifest(&self.commands, it.path.as_ref()))
        {
            let verdicts = self
                .commands
                .iter()
                .map(|command| self.differs(command, change));
            if !verdicts.collect::<Result<Vec<_>>>()?.contains(&false) {
                changed.push(change.path.to_string());
            }
        }
        Ok(changed)
    }

    fn differs(&self, command: &GateCommand, change: &Change) -> Result<bool> {
        let path = change.path.to_string();
        // A new manifest among the tests is their data: the base's setup cannot be reading it.
        if change.before.is_none() && command.classify([&path])?[&path].part == Part::Support {
            return Ok(false);
        }
        let declared = |entry| {
            let content = self.content(entry)?;
            command.ask(|runner| runner.dependencies(&path, &content))
        };
        Ok(declared(change.before)? != declared(change.after)?)
    }

    fn content(&self, entry: Option<Entry>) -> Result<Vec<u8>> {
        let entry = entry.filter(is_regular);
        Ok(entry.map_or(Ok(Vec::new()), |it| self.project.host.repo.blob(it.id))?)
    }

    /// Updates the lock files of `tree` and sets it up, if its dependencies differ from those that
    /// were `installed` last and that is allowed.
    pub fn install(
        &self,
        installed: Option<ObjectId>,
        mut tree: ObjectId,
        options: &Options,
        watch: Watch,
    ) -> Result<Option<Installation>> {
        let repo = &self.project.host.repo;
        let changes = repo.changes(installed.unwrap_or(self.base), tree)?;
        let manifests = self.changed_dependencies(&changes)?;
        if manifests.is_empty() || !self.may_install(options) {
            return Ok(None);
        }
        let mut added = Vec::new();
        for change in changes
            .iter()
            .filter(|it| manifests.iter().any(|path| it.path == *path))
        {
            let path = change.path.to_string();
            let before = declared::packages(&path, &self.content(change.before)?);
            let after = declared::packages(&path, &self.content(change.after)?);
            added.extend(
                after
                    .difference(&before)
                    .map(|it| format!("{it} in {path}")),
            );
        }
        let (mut runs, mut works) = (Vec::new(), true);
        for update in locks::updates(repo, tree, &manifests)? {
            let (run, updated) = self.update(&update, tree, watch)?;
            runs.push(run);
            works &= updated.is_some();
            tree = updated.unwrap_or(tree);
        }
        if works {
            match self.prepared_with(tree, watch) {
                Err(GateError::Workspace(WorkspaceError::Setup(_))) => works = false,
                prepared => drop(prepared?),
            }
        }
        Ok(Some(Installation {
            tree,
            added,
            runs,
            works,
        }))
    }

    /// The base after setup has run on `tree`.
    pub fn prepared_with(&self, tree: ObjectId, watch: Watch) -> Result<Prepared> {
        let base = self.prepared.commit();
        run_setup(
            &self.project,
            &self.workspaces,
            &self.commands,
            base,
            Some(tree),
            watch,
        )
    }

    /// Runs a package manager as setup would run it, and takes nothing from it but the lock files.
    fn update(
        &self,
        update: &Update,
        tree: ObjectId,
        watch: Watch,
    ) -> Result<(CommandRun, Option<ObjectId>)> {
        let (host, name, purpose) = (&self.project.host, SETUP, Purpose::Lock);
        let setup = setup_command(&self.project, self.workspaces.jail())?;
        let command = setup
            .expect("only setup installs")
            .with_script(update.script.clone());
        let cancel = AtomicBool::new(false);
        let copy = self.prepared.copy_for_setup(tree, &cancel)?;
        (watch.progress)(Progress::Started { name, purpose });
        let run = || {
            watch.while_running(name, purpose, || {
                Ok(copy.cell().run_setup(&command, &cancel)?)
            })
        };
        let (outcome, logins) = watch.over(host, || cancel.store(true, Ordering::Relaxed), run)?;
        let mut run = CommandRun::new(name, purpose, tree, &command, outcome);
        if !run.end.is_success() {
            return Ok((run, None));
        }
        let mut edits = Vec::new();
        for change in host.repo.changes(tree, copy.snapshot_tracked()?)? {
            if update.writes.iter().any(|path| change.path == *path)
                && change.after.as_ref().is_some_and(is_regular)
            {
                if logins.strike(&mut self.content(change.after)?) {
                    run.output.extend(b"\nringfence: the new lock file holds a registry's login, so it was not taken\n");
                    run.end = End::Exited(1);
                    return Ok((run, None));
                }
                edits.push((change.path, change.after));
            }
        }
        Ok((run, Some(host.repo.edited(tree, &edits)?)))
    }
}
