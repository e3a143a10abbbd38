//! A package that is installed by itself, together with any members.

use serde_json::Value;

use super::package::Package;
use crate::InitError;
use crate::ci::Ci;
use crate::project_files::{is_within, way};
use crate::projects::{is_member, used_by};
use crate::shell::Step;

pub(super) struct Workspace<'a> {
    /// The first is its root.
    pub packages: Vec<Package<'a>>,
    patterns: Vec<String>,
    manager: &'static str,
    /// The text of its manager's lock file, if it has that.
    pub lock: String,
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
            lock: String::new(),
        };
        workspace.manager = workspace.writer_of_lock(ci).unwrap_or(workspace.manager);
        workspace.lock = workspace.root().files.text(workspace.name_of_lock())?;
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

    /// The text of every `package.json`.
    pub(super) fn manifests(&self) -> String {
        self.packages.iter().map(|it| it.json.to_string()).collect()
    }

    pub(super) fn manager(&self) -> &'static str {
        self.manager
    }

    pub(super) fn name_of_lock(&self) -> &'static str {
        match self.manager {
            "pnpm" => "pnpm-lock.yaml",
            "bun" => "bun.lock",
            "yarn" => "yarn.lock",
            _ if self.root().files.has("npm-shrinkwrap.json") => "npm-shrinkwrap.json",
            _ => "package-lock.json",
        }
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
}
