//! What is done through the user's own `git`, because their settings must hold for it:
//! identity, signing, filters, sparse checkouts. So is what takes a reference's lock, which
//! ringfence's own death would leave behind.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use bstr::{BStr, BString, ByteSlice};

use crate::{ObjectId, Repo, RepoError, Result};

impl Repo {
    /// Every path with staged, unstaged or untracked changes. A wholly untracked folder ends in `/`.
    pub fn uncommitted(&self) -> Result<Vec<BString>> {
        uncommitted_in(self.root(), &["--untracked-files=normal"])
    }

    /// Commits a tree as `git commit` would, under the user's name and signed if they sign. No branch moves.
    pub fn commit_as_user(
        &self,
        tree: ObjectId,
        parent: ObjectId,
        message: &str,
    ) -> Result<ObjectId> {
        let signs = run(git(self.root()).args([
            "config",
            "--type=bool",
            "--default=false",
            "commit.gpgSign",
        ]))?;
        let mut input = tempfile::tempfile().map_err(RepoError::at(&std::env::temp_dir()))?;
        let written = input
            .write_all(message.replace('\0', "").as_bytes())
            .and_then(|()| input.rewind());
        written.map_err(RepoError::at(&std::env::temp_dir()))?;
        let mut commit = git(self.root());
        commit
            .args(["commit-tree", &tree.to_string(), "-p", &parent.to_string()])
            .stdin(input);
        if signs.trim() == b"true" {
            commit.arg("-S");
        }
        run(&mut commit)?
            .trim()
            .to_str_lossy()
            .into_owned()
            .try_into()
    }

    /// The uncommitted or ignored paths that moving a branch from one tree to another would overwrite.
    pub fn in_the_way(&self, branch: &str, from: ObjectId, to: ObjectId) -> Result<Vec<BString>> {
        let Some(worktree) = self.worktree_of(branch)? else {
            return Ok(Vec::new());
        };
        let changes = self.changes(from, to)?;
        let changed = BTreeSet::from_iter(changes.iter().map(|change| change.path.as_bstr()));
        let mut dirty =
            uncommitted_in(&worktree, &["--untracked-files=all", "--ignored=matching"])?;
        dirty.retain(|mine| clashes(mine.as_bstr(), &changed));
        Ok(dirty)
    }

    /// Points one of ringfence's own references at an object.
    pub fn set_reference(&self, name: &str, target: ObjectId) -> Result<()> {
        let mut update = git(self.root());
        update.arg("--git-dir").arg(self.git_dir());
        run_to_its_end(update.args(["update-ref", "-m", "ringfence", name, &target.to_string()]))
            .map_err(|error| RepoError::at(name.as_ref())(io::Error::other(error)))
    }

    /// Clones what is checked out at `source` into an empty folder.
    pub fn clone_into(source: &Path, folder: &Path) -> Result<()> {
        run(git(folder)
            .args(["clone", "--quiet", "--"])
            .arg(source)
            .arg("."))
        .map(drop)
    }

    pub(crate) fn worktree_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let name = format!("refs/heads/{branch}");
        let listed = run(git(self.root()).args([
            "for-each-ref",
            "--format=%(refname) %(worktreepath)",
            &name,
        ]))?;
        let path = listed
            .lines()
            .find_map(|line| line.strip_prefix(format!("{name} ").as_bytes()));
        Ok(path
            .filter(|path| !path.is_empty())
            .map(|path| path.to_path_lossy().into()))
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

fn uncommitted_in(worktree: &Path, options: &[&str]) -> Result<Vec<BString>> {
    let listed = run(git(worktree)
        .args(["status", "--porcelain", "-z", "--no-renames"])
        .args(options)
        .process_group(0))?;
    Ok(listed
        .split_str("\0")
        .filter_map(|line| line.get(3..))
        .map(BString::from)
        .collect())
}

/// Hooks are off: they may live in the working tree, where an accepted change could have put them.
pub(crate) fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).stdin(Stdio::null());
    git.args([
        "--no-optional-locks",
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "maintenance.auto=false",
    ]);
    git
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
