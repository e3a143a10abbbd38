use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use ringfence_config::{Config, JailConfig, Trust};
use ringfence_jail::{Command, Jail, User};
use ringfence_repo::{ObjectId, Repo};
use ringfence_workspace::{Prepared, Recipe, Result, Workspace, Workspaces};
use tempfile::TempDir;

pub(crate) static NEVER: AtomicBool = AtomicBool::new(false);

/// Before a command, this lets git read ringfence's own objects.
pub(crate) const WITH_OURS: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES=.git/ringfence/objects";

/// A repository, beside a folder that no jail should touch.
pub(crate) struct Project {
    folder: TempDir,
    pub(crate) env: Vec<(&'static str, String)>,
    setups: AtomicUsize,
}

impl Project {
    /// With one commit, of what `script` makes.
    pub(crate) fn new(script: &str) -> Self {
        let project = Self {
            folder: TempDir::new().unwrap(),
            env: vec![("PATH", std::env::var("PATH").unwrap())],
            setups: AtomicUsize::new(0),
        };
        fs::create_dir(project.path("repo")).unwrap();
        project.host("git init -qb main; mkdir ../outside; echo private >../outside/file");
        project.commit(script);
        project
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// Runs a script in the user's checkout, as the user.
    #[track_caller]
    pub(crate) fn host(&self, script: &str) -> String {
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.path("repo"))
            .env_clear()
            .envs(self.env.clone());
        for (name, value) in [("NAME", "Test Person"), ("EMAIL", "person@example.com")] {
            shell
                .env(format!("GIT_AUTHOR_{name}"), value)
                .env(format!("GIT_COMMITTER_{name}"), value);
        }
        let done = shell.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(
            done.status.success(),
            "{}",
            String::from_utf8_lossy(&done.stderr)
        );
        String::from_utf8_lossy(&done.stdout).into()
    }

    #[track_caller]
    pub(crate) fn commit(&self, script: &str) -> ObjectId {
        self.host(&format!(
            "{script}\ngit add -A; git commit -qm step --allow-empty"
        ));
        self.head()
    }

    pub(crate) fn repo(&self) -> Repo {
        Repo::open(&self.path("repo")).unwrap()
    }

    pub(crate) fn head(&self) -> ObjectId {
        self.repo().head().unwrap()
    }

    pub(crate) fn workspaces(&self) -> Workspaces {
        self.workspaces_with(&Trust::default())
    }

    /// A workspace whose setup the user has trusted, so that it gets their logins.
    pub(crate) fn trusted_workspace(&self, setup: &str) -> Workspace {
        let config =
            Config::parse("", format!("[commands.setup]\nrun = {setup:?}").as_bytes()).unwrap();
        let (config, mut trust) = (config.setup().unwrap(), Trust::default());
        trust.add_command(self.repo().common_dir(), "setup", config);
        let workspaces = self.workspaces_with(&trust);
        let setup = workspaces.jail().command("setup", config).unwrap();
        let base = workspaces.prepare(&Recipe::new(self.head(), Some(&setup)), &NEVER);
        base.unwrap().copy(self.head()).unwrap()
    }

    fn workspaces_with(&self, trust: &Trust) -> Workspaces {
        let repo = self.repo();
        let user = User::with_env(self.env.clone(), repo.root(), repo.common_dir());
        // Less than the addresses that Node, Java and Go reserve.
        let config = JailConfig {
            memory: "1 GiB".parse().ok(),
            ..JailConfig::default()
        };
        let jail = Jail::new(&config, trust, user).unwrap();
        Workspaces::open(&repo, &jail).unwrap()
    }

    /// Prepares the commit that is checked out. An empty script is no setup.
    pub(crate) fn try_prepare(&self, setup: &str) -> Result<Prepared> {
        let setup = (!setup.is_empty()).then(|| command(setup));
        let on_setup = &|| _ = self.setups.fetch_add(1, Ordering::Relaxed);
        let recipe = Recipe {
            on_setup,
            ..Recipe::new(self.head(), setup.as_ref())
        };
        self.workspaces().prepare(&recipe, &NEVER)
    }

    pub(crate) fn prepare(&self, setup: &str) -> Prepared {
        self.try_prepare(setup).unwrap()
    }

    pub(crate) fn workspace(&self, setup: &str) -> Workspace {
        self.prepare(setup).copy(self.head()).unwrap()
    }

    /// How often a setup has run.
    pub(crate) fn setups(&self) -> usize {
        self.setups.load(Ordering::Relaxed)
    }

    /// How many folders one part of the store has.
    pub(crate) fn stored(&self, part: &str) -> usize {
        fs::read_dir(self.path("repo/.git/ringfence/workspaces/v1").join(part))
            .unwrap()
            .count()
    }

    /// What git says that a tree changes, as `A new M old`.
    pub(crate) fn changes(&self, tree: ObjectId) -> String {
        let lines = self.host(&format!(
            "{WITH_OURS} git diff --no-renames --name-status HEAD {tree}"
        ));
        lines.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

fn command(script: &str) -> Command {
    Command::new(format!("set -e; {script}"), Duration::from_mins(1))
}

/// Runs a script in the jail, where it must succeed.
#[track_caller]
pub(crate) fn sh(workspace: &Workspace, script: &str) -> String {
    let outcome = workspace.run(&command(script), &NEVER).unwrap();
    let printed = String::from_utf8_lossy(&outcome.output).into();
    assert!(outcome.end.is_success(), "{printed}");
    printed
}
