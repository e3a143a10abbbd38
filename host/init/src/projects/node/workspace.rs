//! A package that is installed by itself, together with any members.

use serde_json::Value;

use super::package::Package;
use crate::InitError;
use crate::ci::Ci;
use crate::project_files::{is_within, way};
use crate::projects::{Survey, is_member, used_by};
use crate::shell::Step;
use crate::versions::NODE;

/// Puts a program on the `PATH` of every jail.
pub(super) const INSTALL_PROGRAM: &str = "npm install --global --prefix ~/.local";

/// Packages that fetch a large program which no command here starts, and what stops that.
const DOWNLOADS: [(&str, &str); 2] = [
    ("cypress", "CYPRESS_INSTALL_BINARY=0"),
    ("electron", "ELECTRON_SKIP_BINARY_DOWNLOAD=1"),
];

pub(super) struct Workspace<'a> {
    /// The first is its root.
    pub packages: Vec<Package<'a>>,
    patterns: Vec<String>,
    manager: &'static str,
}

impl<'a> Workspace<'a> {
    /// Sorts packages, each of which follows those above it, into their workspaces.
    pub(super) fn all(packages: Vec<Package<'a>>, ci: &Ci) -> Result<Vec<Self>, InitError> {
        let mut all = Vec::<Self>::new();
        for package in packages {
            match all.iter_mut().rfind(|it| it.has_member(&package)) {
                Some(workspace) => workspace.packages.push(package),
                None if package.json.is_null() => {}
                None => all.push(Self::at(package, ci)?),
            }
        }
        Ok(all)
    }

    fn at(root: Package<'a>, ci: &Ci) -> Result<Self, InitError> {
        let pnpm: Option<Value> = root
            .files
            .parse("pnpm-workspace.yaml", |text| serde_saphyr::from_str(text))?;
        let lists = [
            &pnpm.unwrap_or_default()["packages"],
            &root.json["workspaces"],
            &root.json["workspaces"]["packages"],
        ];
        let patterns = lists.into_iter().filter_map(Value::as_array).flatten();
        let patterns = patterns
            .filter_map(|it| Some(it.as_str()?.into()))
            .collect();
        let mut workspace = Self {
            packages: vec![root],
            patterns,
            manager: "npm",
        };
        workspace.manager = workspace.writer_of_lock(ci).unwrap_or(workspace.manager);
        Ok(workspace)
    }

    fn has_member(&self, package: &Package) -> bool {
        let root = self.root();
        let is_of_nx = root.files.has("nx.json") && package.files.has("project.json");
        is_within(package.dir(), root.dir())
            && (is_of_nx || is_member(&self.patterns, &way(root.dir(), package.dir())))
    }

    pub(super) fn root(&self) -> &Package<'a> {
        &self.packages[0]
    }

    /// The members that a package uses, each after those that it uses in turn. Under Nx, imports
    /// need no manifest, so that may be any.
    pub(super) fn used_by(&self, package: &Package) -> Vec<&Package<'a>> {
        let find = |dir: &str| self.packages.iter().find(|it| it.dir() == dir);
        let uses = |dir: &str| {
            let is_used = |other: &&Package| {
                find(dir).is_some_and(|it| {
                    it.json.is_null()
                        || other.json["name"]
                            .as_str()
                            .is_some_and(|name| it.needs(name))
                })
            };
            Vec::from_iter(
                self.packages[1..]
                    .iter()
                    .filter(is_used)
                    .map(|it| it.dir().into()),
            )
        };
        used_by(package.dir(), uses)
            .iter()
            .filter_map(|dir| find(dir))
            .collect()
    }

    pub(super) fn manager(&self) -> &'static str {
        self.manager
    }

    /// Of two lock files one is often stale, and then its manager is neither stated nor used by a workflow.
    fn writer_of_lock(&self, ci: &Ci) -> Option<&'static str> {
        let locks = [
            ("pnpm-lock.yaml", "pnpm"),
            ("package-lock.json", "npm"),
            ("npm-shrinkwrap.json", "npm"),
            ("bun.lock", "bun"),
            ("bun.lockb", "bun"),
            ("yarn.lock", "yarn"),
            ("pnpm-workspace.yaml", "pnpm"),
        ];
        let found = locks
            .into_iter()
            .filter(|(lock, _)| self.root().files.has(lock))
            .map(|(_, manager)| manager);
        let is_used = |manager: &str| {
            let installs =
                |it: &Step| it.program() == manager && !it.has("-g") && !it.has("--global");
            ci.find_in(self.root().dir(), installs).is_some()
        };
        found.min_by_key(|it| (self.stated(it).is_none(), !is_used(it)))
    }

    /// The version that `packageManager` gives this tool.
    pub(super) fn stated(&self, tool: &str) -> Option<String> {
        let version = self.root().json["packageManager"]
            .as_str()?
            .split('+')
            .next()?
            .strip_prefix(tool)?
            .strip_prefix('@')?;
        Some(shell_words::quote(version).into())
    }

    pub(super) fn install(&self, survey: &mut Survey) -> Result<(), InitError> {
        let (root, manager) = (self.root(), self.manager());
        survey.install_runtime(
            &NODE,
            &root.files,
            root.json["engines"]["node"].as_str().unwrap_or_default(),
        );
        let (package, usual, script) = match manager {
            "pnpm" => {
                let lock = root.files.text("pnpm-lock.yaml")?.replace('\'', "");
                let oldest = [("lockfileVersion: 5", "7"), ("lockfileVersion: 6", "8")];
                let fitting = oldest.iter().find(|(format, _)| lock.starts_with(format));
                let script = if lock.is_empty() {
                    "pnpm install"
                } else {
                    "pnpm install --frozen-lockfile"
                };
                ("pnpm", fitting.map_or("10", |(_, version)| version), script)
            }
            "bun" => ("bun", "1", "bun install --frozen-lockfile"),
            "yarn" if root.files.mentions("yarn.lock", &["__metadata:"]) => (
                "@yarnpkg/cli-dist",
                "4",
                "yarn config set --home nodeLinker node-modules && yarn install --immutable",
            ),
            "yarn" => ("yarn", "1", "yarn install --frozen-lockfile"),
            _ if root
                .files
                .has_any(&["package-lock.json", "npm-shrinkwrap.json"]) =>
            {
                ("", "", "npm ci")
            }
            _ if self.packages.len() == 1 && root.dependencies().next().is_none() => return Ok(()),
            _ => {
                survey.note_unlocked(root.dir(), "package-lock.json");
                ("", "", "npm install --no-package-lock")
            }
        };
        if !package.is_empty() {
            let version = self.stated(manager).unwrap_or(usual.into());
            survey.install("", &format!("{INSTALL_PROGRAM} {package}@{version}"));
        }
        let mut script = script.to_owned();
        // npm refuses peers that conflict, even where the lock file has settled them.
        if manager == "npm" {
            script = format!("({script} || {script} --legacy-peer-deps)");
        }
        for (name, setting) in DOWNLOADS {
            if self.packages.iter().any(|it| it.needs(name)) {
                script = format!("export {setting} && {script}");
            }
        }
        survey.install(root.dir(), &script);
        Ok(())
    }
}
