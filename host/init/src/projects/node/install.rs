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

/// `npm ci` also refuses peers that conflict, and a lock file from another npm or another system.
/// Those are no fault of the project's, as a dependency that its lock file lacks would be.
const NPM_LOCK_FITS: &str = "npm ls --package-lock-only --depth=0 --legacy-peer-deps >/dev/null";
const NPM_LENIENT: &str = "--force --script-shell=$HOME/lenient-sh";

/// Addons are compiled against the headers of the Node that will load them, which saves a download too.
/// pnpm 11 passes on only the second spelling, and an old node-gyp reads only the first.
const OWN_HEADERS: &str = r#"node=$(node -p 'path.join(process.execPath, "../..")') &&
if test -e "$node/include/node"; then export npm_config_nodedir="$node" NPM_CONFIG_NODEDIR="$node"; fi"#;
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
    let twice = |script: String, lenient| format!("({script} || {script} {lenient})");
    let (program, script) = match manager {
        "pnpm" => {
            let format = lock.lines().next().unwrap_or_default().replace('\'', "");
            let oldest = [("lockfileVersion: 5", "7"), ("lockfileVersion: 6", "8")];
            let fitting = oldest.iter().find(|(start, _)| format.starts_with(start));
            let not = if lock.is_empty() || is_stale {
                "no-"
            } else {
                ""
            };
            (
                Some(("pnpm", fitting.map_or("10", |(_, version)| version))),
                twice(
                    format!("pnpm install --{not}frozen-lockfile"),
                    "--config.script-shell=$HOME/lenient-sh --config.shell-emulator=false",
                ),
            )
        }
        "bun" => (
            Some(("bun", "1")),
            twice(
                format!("bun install{}", exact(" --frozen-lockfile")),
                "--ignore-scripts",
            ),
        ),
        "yarn" if lock.contains("__metadata:") => (
            Some(("@yarnpkg/cli-dist", "4")),
            twice(
                format!("yarn install{}", exact(" --immutable")),
                "--mode=skip-build",
            ),
        ),
        "yarn" => (
            Some(("yarn", "1")),
            twice(
                format!("yarn install{}", exact(" --frozen-lockfile")),
                "--ignore-engines --ignore-scripts",
            ),
        ),
        _ if root.files.has(name) && !is_stale => (
            None,
            format!("(npm ci || {{ {NPM_LOCK_FITS} &&\n  npm install --no-save {NPM_LENIENT}; }})"),
        ),
        _ if root.files.has(name) => (None, twice("npm install --no-save".into(), NPM_LENIENT)),
        _ if workspace.packages.len() == 1 && root.dependencies().next().is_none() => return,
        _ => {
            survey.note_unlocked(root.dir(), name);
            (
                None,
                twice("npm install --no-package-lock".into(), NPM_LENIENT),
            )
        }
    };
    if let Some((package, usual)) = program {
        let tested = survey.ci.versions(&format!("{manager}-version"));
        let is_plain = |it: &&&str| {
            it.starts_with(|it: char| it.is_ascii_digit())
                && !it.contains(|it: char| !it.is_ascii_digit() && !".x".contains(it))
        };
        let version = workspace
            .stated(manager)
            .unwrap_or((*tested.iter().find(is_plain).unwrap_or(&usual)).into());
        survey.install("", &format!("{INSTALL_PROGRAM} {package}@{version}"));
        if package.starts_with("@yarnpkg") {
            survey.install(root.dir(), "yarn config set --home nodeLinker node-modules");
        }
    }
    if script.contains("lenient-sh") {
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
    survey.install(root.dir(), &script);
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
