//! The steps of setup that install a workspace's packages.

use serde_json::Value;

use super::workspace::Workspace;
use crate::projects::Survey;
use crate::versions::NODE;

/// Puts a program on the `PATH` of every jail.
pub(super) const INSTALL_PROGRAM: &str = "npm install --global --prefix ~/.local";

/// Packages that fetch a large program which no command here starts, and what stops that.
const DOWNLOADS: [(&str, &str); 2] = [
    ("cypress", "CYPRESS_INSTALL_BINARY=0"),
    ("electron", "ELECTRON_SKIP_BINARY_DOWNLOAD=1"),
];

/// An install script may want a database or a download that the tests do without. This shell goes on
/// to the other scripts, and the tests show whether anything is missing.
const LENIENT_SHELL: &str =
    r#"printf '#!/bin/sh\nsh "$@" || true\n' >~/lenient-sh && chmod +x ~/lenient-sh"#;

/// Addons are compiled against the headers of the Node that will load them, which saves a download too.
const OWN_HEADERS: &str = r#"node=$(node -p 'path.join(process.execPath, "../..")') &&
if test -e "$node/include/node"; then export npm_config_nodedir="$node"; fi"#;
const COMPILES_ADDONS: [&str; 3] = ["node-gyp", "node-addon-api", "prebuild-install"];

pub(super) fn install(survey: &mut Survey, workspace: &Workspace) {
    let (root, manager) = (workspace.root(), workspace.manager());
    let demand = root.json["engines"]["node"].as_str().unwrap_or_default();
    survey.install_runtime(&NODE, &root.files, demand);
    let (name, lock) = (workspace.name_of_lock(), &workspace.lock);
    let is_stale = is_stale(workspace);
    if is_stale {
        (survey.notes).push(format!(
            "{name} lacks some of the dependencies, so setup installs whichever versions of those are newest"
        ));
    }
    let exact = |option| if is_stale { "" } else { option };
    let (program, script, lenient) = match manager {
        "pnpm" => {
            let format = lock.lines().next().unwrap_or_default().replace('\'', "");
            let oldest = [("lockfileVersion: 5", "7"), ("lockfileVersion: 6", "8")];
            let fitting = oldest.iter().find(|(start, _)| format.starts_with(start));
            let is_exact = !lock.is_empty() && !is_stale;
            (
                Some(("pnpm", fitting.map_or("10", |(_, version)| version))),
                format!(
                    "pnpm install --{}frozen-lockfile",
                    if is_exact { "" } else { "no-" }
                ),
                "--config.script-shell=$HOME/lenient-sh",
            )
        }
        "bun" => (
            Some(("bun", "1")),
            format!("bun install{}", exact(" --frozen-lockfile")),
            "--ignore-scripts",
        ),
        "yarn" if lock.contains("__metadata:") => (
            Some(("@yarnpkg/cli-dist", "4")),
            format!("yarn install{}", exact(" --immutable")),
            "--mode=skip-build",
        ),
        "yarn" => (
            Some(("yarn", "1")),
            format!("yarn install{}", exact(" --frozen-lockfile")),
            "--ignore-engines --ignore-scripts",
        ),
        _ if !root.files.has(name)
            && workspace.packages.len() == 1
            && root.dependencies().next().is_none() =>
        {
            return;
        }
        _ => {
            let script = match root.files.has(name) {
                true if is_stale => "npm install",
                true => "npm ci",
                false => {
                    survey.note_unlocked(root.dir(), name);
                    "npm install --no-package-lock"
                }
            };
            // npm refuses peers that conflict, even where the lock file has settled them.
            (
                None,
                script.into(),
                "--legacy-peer-deps --script-shell=$HOME/lenient-sh",
            )
        }
    };
    if let Some((package, usual)) = program {
        let version = workspace.stated(manager).unwrap_or(usual.into());
        survey.install("", &format!("{INSTALL_PROGRAM} {package}@{version}"));
        if package.starts_with("@yarnpkg") {
            survey.install(root.dir(), "yarn config set --home nodeLinker node-modules");
        }
    }
    if lenient.contains("lenient-sh") {
        survey.install("", LENIENT_SHELL);
    }
    if COMPILES_ADDONS.iter().any(|it| lock.contains(it)) {
        survey.install("", OWN_HEADERS);
    }
    for (name, setting) in DOWNLOADS {
        if workspace.packages.iter().any(|it| it.needs(name)) {
            survey.install("", &format!("export {setting}"));
        }
    }
    survey.install(root.dir(), &format!("({script} || {script} {lenient})"));
}

/// Whether a manifest has a dependency that the lock file never names, so that an exact install would refuse it.
fn is_stale(workspace: &Workspace) -> bool {
    let lock = &workspace.lock;
    let lists = (workspace.packages.iter())
        .flat_map(|it| [&it.json["dependencies"], &it.json["devDependencies"]]);
    let is_a_member = |name: &str| workspace.packages.iter().any(|it| it.json["name"] == name);
    let mut names = lists.filter_map(Value::as_object).flat_map(|it| it.keys());
    !lock.is_empty() && names.any(|name| !lock.contains(name) && !is_a_member(name))
}
