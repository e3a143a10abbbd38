//! How each package manager brings its lock file in line with the manifests, and changes no more than it must.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use ringfence_repo::{ObjectId, Repo};

use crate::Result;

const NPM: &str = "npm install --package-lock-only --ignore-scripts --no-audit --no-fund";

/// A manifest, a lock file, and the script for them. Setup may have left the tool anywhere, or fetched it for one use.
const MANAGERS: [(&str, &str, &str); 9] = [
    (
        "package.json",
        "pnpm-lock.yaml",
        // A newer pnpm would rewrite the file in a format that setup's cannot read.
        "case $(head -1 pnpm-lock.yaml) in *5.*) version=7 ;; *6.*) version=8 ;; *) version=10 ;; esac
$(command -v pnpm || echo npx --yes pnpm@$version) install --lockfile-only --no-frozen-lockfile --ignore-scripts",
    ),
    ("package.json", "package-lock.json", NPM),
    ("package.json", "npm-shrinkwrap.json", NPM),
    (
        "package.json",
        "bun.lock",
        "$(command -v bun || echo npx --yes bun@1) install --lockfile-only --ignore-scripts",
    ),
    (
        "package.json",
        "yarn.lock",
        "if grep -q ^__metadata: yarn.lock
then YARN_ENABLE_IMMUTABLE_INSTALLS=0 $(command -v yarn || echo npx --yes corepack yarn) install --mode=update-lockfile
else $(command -v yarn || echo npx --yes yarn@1) install --ignore-scripts --non-interactive
fi",
    ),
    ("pyproject.toml", "uv.lock", "PATH=$PATH:~/tools/bin:.venv/bin uv lock"),
    (
        "pyproject.toml",
        "poetry.lock",
        // Poetry 1 updates everything unless it is told not to, and Poetry 2 lacks that option.
        "PATH=$PATH:~/tools/bin:.venv/bin; poetry lock --no-interaction $(poetry lock --help | grep -om1 -e --no-update)",
    ),
    ("Cargo.toml", "Cargo.lock", "cargo update --workspace"),
    // `go mod tidy` would take out a module that no code imports yet.
    ("go.mod", "go.sum", "go list -mod=mod -deps -test -e ./... >/dev/null && go mod download all"),
];

/// One run of a package manager.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Update {
    pub(super) script: String,
    /// The files whose edits are taken.
    pub(super) writes: Vec<String>,
}

/// One for each lock file that is the nearest above some of these manifests.
pub(super) fn updates(
    repo: &Repo,
    tree: ObjectId,
    manifests: &[String],
) -> Result<BTreeSet<Update>> {
    let files = repo.files(tree)?;
    let files = BTreeSet::from_iter(files.iter().filter_map(|(path, _)| path.to_path().ok()));
    let update = |manifest: &String| {
        let manifest = Path::new(manifest);
        manifest.ancestors().skip(1).find_map(|folder| {
            let (name, lock, script) = (MANAGERS.iter()).find(|(name, lock, _)| {
                manifest.ends_with(name) && files.contains(&*folder.join(lock))
            })?;
            // Go records the modules that the new one needs in the manifest too.
            let writes = [lock]
                .into_iter()
                .chain((*name == "go.mod").then_some(name));
            Some(Update {
                script: format!(
                    "cd ./{} || exit\n{script}",
                    shell_words::quote(&folder.to_string_lossy())
                ),
                writes: writes
                    .map(|it| folder.join(it).to_string_lossy().into())
                    .collect(),
            })
        })
    };
    Ok(manifests.iter().filter_map(update).collect())
}
