//! The `.git` of a workspace, which shares nothing writable with the user's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use git2::{
    Index, IndexEntryExtendedFlag, ObjectFormat, ObjectType, Oid, PackBuilder, Repository,
    Signature, Tree,
};
use ringfence_trace::OkOrTrace;

use crate::commits::{EMAIL, NAME};
use crate::filters::FilterRules;
use crate::id::ToOid;
use crate::listing::os_path;
use crate::{ObjectId, Repo, RepoError, Result, make_folders};

impl Repo {
    /// Gives the folder `top` a new `.git` in which `tree` is committed and checked out, on top of `base`.
    ///
    /// `history` is what [`pack_history`](Self::pack_history) made of `base`, and `seen_at` is where
    /// those who use the new directory will find it. Git there ignores the `excluded` paths.
    pub fn make_private_git(
        &self,
        top: &Path,
        base: ObjectId,
        tree: ObjectId,
        history: &Path,
        seen_at: &Path,
        excluded: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        let folder = top.join(".git");
        let write = |name: &str, text: &str| {
            let path = folder.join(name);
            make_folders(top, Path::new(".git").join(name).with_file_name(""))
                .and_then(|()| fs::write(&path, text))
                .map_err(RepoError::at(&path))
        };
        for name in ["shallow", "packed-refs"] {
            let text = fs::read_to_string(history.join(name)).map_err(RepoError::at(history))?;
            if !text.is_empty() {
                write(name, &text)?;
            }
        }
        write("HEAD", "ref: refs/heads/main\n")?;
        write("config", &config(self.format))?;
        write(
            "info/exclude",
            &excluded
                .iter()
                .filter_map(|path| exclusion(path))
                .collect::<String>(),
        )?;
        write(
            "objects/info/alternates",
            &format!("{}/objects\n", seen_at.display()),
        )?;
        self.fetch_whole(&[tree])?;
        let mut rules = FilterRules::of_tree(self, tree);
        let tree = self.tree(tree)?;
        let head = if tree.id() == self.tree(base)?.id() {
            base.oid()
        } else {
            let packs = folder.join("objects/pack");
            fs::create_dir(&packs).map_err(RepoError::at(&packs))?;
            self.pack_commit(&packs, base.oid(), tree.id())?
        };
        write("refs/heads/main", &format!("{head}\n"))?;
        let mut index = Index::open_ext(&folder.join("index"), self.format)?;
        index.read_tree(&tree)?;
        // Git in the jail has no filters, so it would call these files changed and put their stored form back.
        let mut filtered = Vec::new();
        for mut entry in index.iter() {
            if rules.filter_of(os_path(&entry.path))?.is_some() {
                entry.flags_extended |= IndexEntryExtendedFlag::SKIP_WORKTREE.bits();
                filtered.push(entry);
            }
        }
        filtered.iter().try_for_each(|entry| index.add(entry))?;
        Ok(index.write()?)
    }

    /// Packs a commit of `tree` with all that `base` lacks. The same two always make the same commit.
    fn pack_commit(&self, packs: &Path, base: Oid, tree: Oid) -> Result<Oid> {
        let git = self.handle_in_memory()?;
        let (parent, tree) = (git.find_commit(base)?, git.find_tree(tree)?);
        let author = Signature::new(NAME, EMAIL, &parent.time())?;
        let commit = git.commit(None, &author, &author, "Work so far\n", &tree, &[&parent])?;
        let mut pack = git.packbuilder()?;
        pack.insert_object(commit, None)?;
        pack_new_objects(&git, &mut pack, &tree, Some(parent.tree()?))?;
        pack.write(packs, 0o444)?;
        Ok(commit)
    }
}

fn config(format: ObjectFormat) -> String {
    format!(
        "[core]\n\trepositoryformatversion = 1\n\tfilemode = true\n\tbare = false\n\
         [extensions]\n\tobjectformat = {format}\n\
         [user]\n\tname = {NAME}\n\temail = {EMAIL}\n\
         [gc]\n\tauto = 0\n"
    )
}

/// The line that ignores exactly this path, if one can.
fn exclusion(path: &Path) -> Option<String> {
    let path = path.to_str().filter(|path| !path.contains(['\n', '\r']))?;
    let escaped = ["\\", "*", "?", "[", " "]
        .iter()
        .fold(path.to_owned(), |path, special| {
            path.replace(special, &format!("\\{special}"))
        });
    Some(format!("/{escaped}\n"))
}

fn pack_new_objects(
    git: &Repository,
    pack: &mut PackBuilder,
    tree: &Tree,
    before: Option<Tree>,
) -> Result<()> {
    pack.insert_object(tree.id(), None)?;
    for entry in tree {
        let old = before
            .as_ref()
            .and_then(|before| Some(before.get_name_bytes(entry.name_bytes())?.id()));
        match entry.kind() {
            _ if old == Some(entry.id()) => {}
            Some(ObjectType::Tree) => {
                let before = old.and_then(|id| git.find_tree(id).ok_or_trace());
                pack_new_objects(git, pack, &git.find_tree(entry.id())?, before)?;
            }
            Some(ObjectType::Blob) => pack.insert_object(entry.id(), None)?,
            _ => {}
        }
    }
    Ok(())
}
