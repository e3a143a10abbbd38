//! Clean and smudge filters, such as those of Git LFS and git-crypt.
//!
//! Attributes only name a filter. What runs under that name is in the user's own configuration,
//! which is read once some path has a filter, and not before.

mod changes;
mod driver;
mod lfs;
mod process;
mod rules;

use std::collections::BTreeSet;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;

use self::driver::{Direction, Drivers};
use crate::listing::os_path;
use crate::{Mode, ObjectId, Repo, RepoError, Result};

pub use changes::FilterChange;
pub(crate) use lfs::LFS;
pub(crate) use rules::FilterRules;

/// Bytes of a smudged file that are held in memory. The rest waits on the disk.
const IN_MEMORY: usize = 16 << 20;

pub(crate) struct Filters<'a> {
    repo: &'a Repo,
    drivers: Option<Drivers<'a>>,
}

/// Whether a filter's name says that it encrypts, as those of git-crypt and transcrypt do.
pub(crate) fn encrypts(name: &str) -> bool {
    name.contains("crypt")
}

impl<'a> Filters<'a> {
    pub(crate) fn new(repo: &'a Repo) -> Self {
        Self {
            repo,
            drivers: None,
        }
    }

    fn drivers(&mut self) -> Result<&mut Drivers<'a>> {
        let drivers = self.drivers.take();
        let drivers = drivers.map_or_else(|| Drivers::read(self.repo), Ok)?;
        Ok(self.drivers.insert(drivers))
    }

    /// The names of the filters that have a program to clean with.
    pub(crate) fn set_up(&mut self) -> Result<Vec<String>> {
        let cleaning = self.drivers()?.all.iter().filter(|(_, it)| it.cleans());
        Ok(cleaning.map(|(name, _)| name.clone()).collect())
    }

    /// A blob as it is checked out.
    pub(crate) fn smudge(
        &mut self,
        name: &str,
        path: &Path,
        blob: Vec<u8>,
    ) -> Result<Box<dyn Read>> {
        if name == LFS && self.repo.skips_download(path, &blob) {
            return Ok(Box::new(Cursor::new(blob)));
        }
        let mut file = tempfile::spooled_tempfile_in(IN_MEMORY, self.repo.common_dir());
        let drivers = self.drivers()?;
        match drivers.apply((name, Direction::Smudge), path, &mut &blob[..], &mut file) {
            Ok(()) => {
                file.rewind().map_err(RepoError::at(path))?;
                Ok(Box::new(file))
            }
            Err(_) if !drivers.all.get(name).is_some_and(|it| it.required) => {
                Ok(Box::new(Cursor::new(blob)))
            }
            Err(error) => Err(error),
        }
    }

    /// A file as it is stored.
    ///
    /// Git would store it as it is if the filter fails and is not required, or is not set up. Here
    /// the first is an error, and so is the second where that would store plaintext or LFS content.
    pub(crate) fn clean(
        &mut self,
        name: &str,
        path: &Path,
        content: &mut (dyn Read + Send),
    ) -> Result<Vec<u8>> {
        let (drivers, mut stored) = (self.drivers()?, Vec::new());
        drivers.apply((name, Direction::Clean), path, content, &mut stored)?;
        let is_unfit = match name {
            _ if stored.is_empty() || drivers.all.get(name).is_some_and(|it| it.cleans()) => false,
            LFS => lfs::pointee(&stored).is_none(),
            _ => encrypts(name) && !stored.starts_with(b"\0GITCRYPT\0"),
        };
        if is_unfit {
            return Err(RepoError::Filter {
                name: name.into(),
                path: path.into(),
                said: "it is not set up in this clone, or the clone is locked".into(),
            });
        }
        Ok(stored)
    }

    /// Whether a file is just what checking this blob out gives. Some filters never store the same
    /// content in the same way twice.
    pub(crate) fn checks_out_as(
        &mut self,
        name: &str,
        path: &Path,
        blob: ObjectId,
        content: &[u8],
    ) -> Result<bool> {
        let smudged = self.smudge(name, path, self.repo.blob(blob)?)?;
        let mut before = Vec::new();
        io::copy(&mut smudged.take(content.len() as u64 + 1), &mut before)
            .map_err(RepoError::at(path))?;
        Ok(before == content)
    }
}

impl Repo {
    /// Each of a tree's encrypted files, in the clear as far as this clone is unlocked.
    pub fn decrypted(&self, tree: ObjectId) -> Result<Vec<Vec<u8>>> {
        let (mut rules, mut filters) = (FilterRules::of_tree(self, tree), Filters::new(self));
        let mut files = Vec::new();
        for (path, entry) in self.files(tree)? {
            let path = os_path(&path);
            let filter = rules.filter_of(path)?.filter(|name| encrypts(name));
            if let Some(name) = filter.filter(|_| entry.mode.is_regular()) {
                let mut smudged = filters.smudge(&name, path, self.blob(entry.id)?)?;
                io::copy(&mut smudged, files.push_mut(Vec::new())).map_err(RepoError::at(path))?;
            }
        }
        Ok(files)
    }

    /// The ids that those would have, less the ones that are stored anyway.
    pub fn plaintexts(&self, tree: ObjectId) -> Result<BTreeSet<ObjectId>> {
        let mut ids = BTreeSet::new();
        for plain in self.decrypted(tree)? {
            let id = self.id_of(&plain)?;
            ids.extend((!plain.is_empty() && !self.has(id)?).then_some(id));
        }
        Ok(ids)
    }

    /// All but the tree itself that decides what its checkout holds: the filters' programs, the LFS
    /// files that stay pointers, and the submodules that stay empty. For most trees it is empty.
    pub fn checkout_facts(&self, tree: ObjectId) -> Result<Vec<String>> {
        let (mut rules, mut filters) = (FilterRules::of_tree(self, tree), Filters::new(self));
        let (mut facts, mut names) = (Vec::new(), BTreeSet::new());
        self.fetch_whole(&[tree])?;
        for (path, entry) in self.files(tree)? {
            let path = os_path(&path);
            if entry.mode == Mode::Submodule {
                match self.submodule_with(path, entry.id) {
                    Some(module) => facts.extend(module.checkout_facts(entry.id)?),
                    None => facts.push(format!("empty {path:?}")),
                }
            } else if let Some(name) = rules.filter_of(path)? {
                if name == LFS && self.skips_download(path, &self.blob(entry.id)?) {
                    facts.push(format!("pointer {path:?}"));
                }
                names.insert(name);
            }
        }
        for name in names {
            facts.push(format!("{name} {:?}", filters.drivers()?.all.get(&name)));
        }
        Ok(facts)
    }
}
