//! What is done through the user's own `git`, because their settings must hold for it:
//! identity, signing, filters, sparse checkouts. So is what takes a reference's lock, which
//! ringfence's own death would leave behind.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use bstr::{BStr, BString, ByteSlice};

use crate::branches::OWN_MOVE;
use crate::settings::Settings;
use crate::{ObjectId, Repo, RepoError, Result};

impl Repo {
    /// Every path with staged, unstaged or untracked changes. A wholly untracked folder ends in `/`.
    pub fn uncommitted(&self) -> Result<Vec<BString>> {
        match Settings::read(self)?.only_tracked {
            true => self.status(&["--untracked-files=no"]),
            false => self.status(&["--untracked-files=normal"]),
        }
    }

    /// Whether a tracked file has staged or unstaged changes.
    pub(crate) fn has_edits(&self) -> Result<bool> {
        Ok(!self.status(&["--untracked-files=no"])?.is_empty())
    }

    /// Commits a tree as `git commit` would, under the user's name and signed if they sign. No branch moves.
    pub fn commit_as_user(
        &self,
        tree: ObjectId,
        parent: ObjectId,
        message: &str,
    ) -> Result<ObjectId> {
        self.publish(tree)?;
        self.publish(parent)?;
        let signs = run(self.users_git().args([
            "config",
            "--type=bool",
            "--default=false",
            "commit.gpgSign",
        ]))?;
        let mut commit = self.users_git();
        commit
            .args(["commit-tree", &tree.to_string(), "-p", &parent.to_string()])
            .stdin(input(message.replace('\0', "").as_bytes())?);
        if signs.trim() == b"true" {
            commit.arg("-S");
        }
        crate::id::printed_id(&run(&mut commit)?)
    }

    /// The uncommitted or ignored paths that moving a branch from one tree to another would overwrite.
    pub fn in_the_way(&self, branch: &str, from: ObjectId, to: ObjectId) -> Result<Vec<BString>> {
        let Some(worktree) = self.worktree_of(branch)? else {
            return Ok(Vec::new());
        };
        let changes = self.changes(from, to)?;
        let changed = BTreeSet::from_iter(changes.iter().map(|change| change.path.as_bstr()));
        let mut dirty = worktree.status(&["--untracked-files=all", "--ignored=matching"])?;
        dirty.retain(|mine| clashes(mine.as_bstr(), &changed));
        Ok(dirty)
    }

    /// Points one of ringfence's own references at an object, which the user's store gets for that.
    pub fn set_reference(&self, name: &str, target: ObjectId) -> Result<()> {
        self.publish(target)?;
        let mut update = self.users_git();
        update.args(["update-ref", "-m", OWN_MOVE]);
        update.args(name.starts_with("refs/heads/").then_some("--create-reflog"));
        run_to_its_end(update.args([name, &target.to_string()]))
            .map_err(|error| RepoError::at(name.as_ref())(io::Error::other(error)))
    }

    /// Clones what is checked out at `source` into an empty folder.
    pub fn clone_into(source: &Path, folder: &Path) -> Result<()> {
        run(without_hooks(program_in("git", folder))
            .args(["clone", "--quiet", "--"])
            .arg(source)
            .arg("."))
        .map(drop)
    }

    /// The worktree that has this branch checked out.
    pub(crate) fn worktree_of(&self, branch: &str) -> Result<Option<Self>> {
        if self.current_branch()?.is_some_and(|it| it == branch) {
            return Ok(Some(self.clone()));
        }
        let name = format!("refs/heads/{branch}");
        let listed = run(self.users_git().args([
            "for-each-ref",
            "--format=%(refname) %(worktreepath)",
            &name,
        ]))?;
        let path = listed
            .lines()
            .find_map(|line| line.strip_prefix(format!("{name} ").as_bytes()));
        let path = path.filter(|path| !path.is_empty());
        path.map(|path| Self::open(&path.to_path_lossy()))
            .transpose()
    }

    fn status(&self, options: &[&str]) -> Result<Vec<BString>> {
        let mut status = self.users_git();
        status.args(["status", "--porcelain", "-z", "--no-renames"]);
        let listed = run(status.args(options).process_group(0))?;
        let paths = listed.split_str("\0").filter_map(|line| line.get(3..));
        Ok(paths.map(BString::from).collect())
    }

    /// The user's `git`, for this repository.
    pub(crate) fn users_git(&self) -> Command {
        without_hooks(self.users_program("git"))
    }

    /// A program as git would start it: at the top of the working tree, and told of this repository.
    pub(crate) fn users_program(&self, program: &str) -> Command {
        let mut command = program_in(program, self.root());
        if self.is_current {
            command.env("GIT_DIR", self.git_dir());
            command.env("GIT_WORK_TREE", self.root());
        }
        command
    }
}

/// Whether one of the `changed` files is at this path, below it, or where it needs a folder.
fn clashes(path: &BStr, changed: &BTreeSet<&BStr>) -> bool {
    let folder = BString::from([path.as_bytes(), b"/"].concat());
    let mut from_folder_on = changed.range(folder.as_bstr()..);
    let mut ends = folder.find_iter("/");
    from_folder_on
        .next()
        .is_some_and(|next| next.starts_with(&folder))
        || ends.any(|end| changed.contains(folder[..end].as_bstr()))
}

/// The variables that ringfence was started with may name another repository than this folder's.
fn program_in(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).stdin(Stdio::null());
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
    ] {
        command.env_remove(name);
    }
    command
}

/// Hooks may live in the working tree, where an accepted change could have put them.
fn without_hooks(mut git: Command) -> Command {
    git.args([
        "--no-optional-locks",
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "maintenance.auto=false",
    ]);
    git
}

/// These bytes, for a command's standard input.
pub(crate) fn input(bytes: &[u8]) -> Result<File> {
    let write = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        file.rewind().map(|()| file)
    };
    write().map_err(RepoError::at(&std::env::temp_dir()))
}

pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(RepoError::at(Path::new("git")))?;
    require_success(output.status, &output.stderr).map(|()| output.stdout)
}

/// Runs a git that neither Ctrl-C nor ringfence's death can stop half-way: it is out of the
/// terminal's reach, and writes to no pipe.
pub(crate) fn run_to_its_end(command: &mut Command) -> Result<()> {
    let mut words = Vec::new();
    let mut attempt = || {
        let mut errors = tempfile::tempfile()?;
        command.stdout(Stdio::null()).stderr(errors.try_clone()?);
        let status = command.process_group(0).status()?;
        errors.rewind()?;
        errors.read_to_end(&mut words).map(|_| status)
    };
    let status = attempt().map_err(RepoError::at(Path::new("git")))?;
    require_success(status, &words)
}

fn require_success(status: ExitStatus, errors: &[u8]) -> Result<()> {
    match errors.trim() {
        _ if status.success() => Ok(()),
        [] => Err(RepoError::Refused(status.to_string())),
        words => Err(RepoError::Refused(words.to_str_lossy().into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_clashes_with_what_is_at_it_above_it_or_below_it() {
        let changed = ["a.txt", "b", "c.d", "c/d/e"].map(BStr::new).into();
        let clash = |path: &&str| clashes(path.as_bytes().as_bstr(), &changed);
        let paths = ["a", "a.txt", "b/", "b/mine", "bb", "c", "c/d", "c/d/f", "d"];
        assert_eq!(
            Vec::from_iter(paths.into_iter().filter(clash)),
            ["a.txt", "b/", "b/mine", "c", "c/d"]
        );
    }
}
