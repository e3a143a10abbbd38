//! What `.gitattributes` says about a file. libgit2 would look at the disk again for each one.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use gix_attributes::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};
use ringfence_trace::OkOrTrace;

use super::{Listing, os_path};
use crate::Repo;
use crate::filters::{Filters, LFS, encrypts};
use crate::settings::Settings;

const FILE_NAME: &str = ".gitattributes";

/// All the attribute rules that hold in a [`Listing`].
pub struct Attributes {
    /// Where each file's rules apply, and its bytes. A later one overrides an earlier one.
    files: Vec<(PathBuf, Vec<u8>)>,
    case: Case,
    /// The filters that will encrypt a file before it is stored.
    encrypting: Vec<String>,
}

/// Looks up [`Attributes`] on one thread.
pub struct AttributeReader {
    search: Search,
    case: Case,
    outcome: Outcome,
    encrypting: Vec<String>,
}

/// The attributes of one file that checks care about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    /// Its bytes are not text to be tidied.
    pub is_binary: bool,
    /// Git converts its line endings.
    pub is_text: bool,
    /// Git stores a pointer in its place.
    pub is_in_lfs: bool,
    /// Git will encrypt it, so these bytes never enter the repository.
    pub is_encrypted: bool,
}

impl Listing {
    /// Reads the rules. A stored tree has only its own, so that it means the same on every machine.
    pub fn attributes(&self) -> Attributes {
        let named = self.files.iter().filter(|file| {
            let folder = file.path.strip_suffix(FILE_NAME.as_bytes());
            folder.is_some_and(|folder| folder.ends_with(b"/"))
        });
        let mut paths: Vec<_> = named.map(|file| &file.path[..]).collect();
        paths.push(FILE_NAME.as_bytes());
        paths.sort_by_key(|path| path.len());
        let files = paths.into_iter().map(|path| {
            // As `git add` does, prefer the working tree's.
            let on_disk = self.is_local.then(|| self.rules_on_disk(path)).flatten();
            let bytes = on_disk.or_else(|| self.rules(self.find(path)?));
            (os_path(path).into(), bytes)
        });
        let user = self.is_local.then_some((&*self.repo, &self.settings));
        let mut rules = Attributes::new(user, files);
        if self.is_on_disk && rules.mention("crypt") {
            rules.encrypting = Filters::new(&self.repo).set_up().unwrap_or_default();
            rules.encrypting.retain(|name| encrypts(name));
        }
        rules
    }
}

impl Attributes {
    /// The rules of these files, the topmost first, between the user's own if those are given.
    pub(crate) fn new(
        user: Option<(&Repo, &Settings)>,
        files: impl Iterator<Item = (PathBuf, Option<Vec<u8>>)>,
    ) -> Self {
        let top = |bytes: Option<Vec<u8>>| (PathBuf::from(FILE_NAME), bytes);
        let local = |file: Option<PathBuf>| top(file.and_then(|file| fs::read(file).ok_or_trace()));
        let first = [
            top(Some(b"[attr]binary -diff -merge -text".into())),
            local(user.and_then(|(_, settings)| settings.attributes_file.clone())),
        ];
        let last = local(user.map(|(repo, _)| repo.common_dir().join("info/attributes")));
        let all = first.into_iter().chain(files).chain([last]);
        Self {
            files: all
                .filter_map(|(path, bytes)| Some((path, bytes?)))
                .collect(),
            case: user.map_or(Case::Sensitive, |(_, settings)| settings.case),
            encrypting: Vec::new(),
        }
    }

    /// Whether any of the files has this word. It is a quick way to rule an attribute out.
    pub(crate) fn mention(&self, word: &str) -> bool {
        self.files.iter().any(|(_, bytes)| bytes.contains_str(word))
    }

    /// Values that are equal only where the rules are.
    pub fn identity(&self) -> impl serde::Serialize {
        let files = self.files.iter();
        let files = files.map(|(path, bytes)| (path.as_os_str().as_encoded_bytes(), bytes));
        (Vec::from_iter(files), self.case as u8, &self.encrypting)
    }

    /// For looking up many files.
    pub fn reader(&self) -> AttributeReader {
        let (mut search, mut names) = (Search::default(), MetadataCollection::default());
        for (file, bytes) in &self.files {
            let (root, is_top) = (Some(Path::new("")), file == Path::new(FILE_NAME));
            search
                .add_patterns_buffer(bytes, file.clone(), root, &mut names, is_top)
                .expect("a file's path has a parent");
        }
        let mut outcome = Outcome::default();
        outcome.initialize(&names);
        AttributeReader {
            search,
            case: self.case,
            outcome,
            encrypting: self.encrypting.clone(),
        }
    }
}

impl AttributeReader {
    /// The attributes of the file at this path.
    pub fn of(&mut self, path: &[u8]) -> Marks {
        let mut marks = Marks::default();
        self.look_up(path);
        for found in self.outcome.iter() {
            match (found.assignment.name.as_str(), found.assignment.state) {
                ("binary", StateRef::Set) => marks.is_binary = true,
                // `* -text` turns conversion off for a whole repository, and says nothing of its files.
                ("text", StateRef::Unset) => marks.is_binary |= found.pattern.text != "*",
                ("text" | "eol", StateRef::Set | StateRef::Value(_)) => marks.is_text = true,
                ("filter", StateRef::Value(name)) => {
                    marks.is_in_lfs = name.as_bstr() == LFS;
                    marks.is_encrypted = self
                        .encrypting
                        .iter()
                        .any(|it| name.as_bstr() == it.as_str());
                }
                _ => {}
            }
        }
        // `* binary` and then `*.txt text` is a way to name the text files.
        marks.is_binary &= !marks.is_text || marks.is_in_lfs;
        marks
    }

    /// The value that the file at this path has for an attribute.
    pub(crate) fn value(&mut self, path: &[u8], attribute: &str) -> Option<String> {
        self.look_up(path);
        let mut all = self.outcome.iter().map(|found| found.assignment);
        match all.find(|it| it.name.as_str() == attribute)?.state {
            StateRef::Value(value) => Some(value.as_bstr().to_string()),
            _ => None,
        }
    }

    fn look_up(&mut self, path: &[u8]) {
        let (path, outcome) = (path.as_bstr(), &mut self.outcome);
        outcome.reset();
        (self.search).pattern_matching_relative_path(path, self.case, Some(false), outcome);
    }
}
