//! Which filter `.gitattributes` gives a path. Only the files above that path are read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::settings::Settings;
use crate::{AttributeReader, Attributes, ObjectId, Repo, Result};

/// Reads a file of the tree or folder that the rules are in.
type Source<'a> = Box<dyn Fn(&Path) -> Result<Option<Vec<u8>>> + 'a>;

pub(crate) struct FilterRules<'a> {
    repo: &'a Repo,
    source: Source<'a>,
    /// By folder, its `.gitattributes`.
    files: HashMap<PathBuf, Option<Vec<u8>>>,
    /// By the deepest folder that has such a file. `None` where no rule speaks of filters.
    readers: HashMap<PathBuf, Option<AttributeReader>>,
    /// The folder that was last asked about, and its key in `readers`.
    last: Option<(PathBuf, PathBuf)>,
}

impl<'a> FilterRules<'a> {
    pub(crate) fn new(repo: &'a Repo, source: Source<'a>) -> Self {
        Self {
            repo,
            source,
            files: HashMap::new(),
            readers: HashMap::new(),
            last: None,
        }
    }

    pub(crate) fn of_tree(repo: &'a Repo, tree: ObjectId) -> Self {
        Self::new(repo, Box::new(move |path| repo.read(tree, path)))
    }

    /// The name of a path's filter. The user's own attribute files count, as they do for git.
    pub(crate) fn filter_of(&mut self, path: &Path) -> Result<Option<String>> {
        let folder = path.parent().unwrap_or(path);
        if self
            .last
            .as_ref()
            .is_none_or(|(last, _)| last.as_os_str() != folder)
        {
            self.last = Some((folder.into(), self.load(folder)?));
        }
        let reader = (self.last.as_ref()).and_then(|(_, key)| self.readers.get_mut(key)?.as_mut());
        Ok(reader.and_then(|it| it.value(path.as_os_str().as_encoded_bytes(), "filter")))
    }

    /// Makes the reader for the files in a folder, and returns its key.
    fn load(&mut self, folder: &Path) -> Result<PathBuf> {
        let mut folders = Vec::new();
        for folder in folder.ancestors() {
            if !self.files.contains_key(folder) {
                let found = (self.source)(&folder.join(".gitattributes"))?;
                self.files.insert(folder.into(), found);
            }
            folders.extend(self.files[folder].is_some().then_some(folder));
        }
        let deepest = folders.first().copied().unwrap_or(Path::new(""));
        if !self.readers.contains_key(deepest) {
            let file = |it: &&Path| (it.join(".gitattributes"), self.files[*it].clone());
            let settings = Settings::read(self.repo)?;
            let user = Some((self.repo, &settings));
            let rules = Attributes::new(user, folders.iter().rev().map(file));
            let reader = rules.mention("filter").then(|| rules.reader());
            self.readers.insert(deepest.into(), reader);
        }
        Ok(deepest.into())
    }
}
