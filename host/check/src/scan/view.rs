//! The `tree` interface over a listing, and the record of what a check has seen of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use bstr::{BString, ByteSlice};
use ringfence_repo::{Listed, Listing};
use ringfence_runtime::check::{FileKind, Tree};
use ringfence_trace::OkOrTrace;
use serde::{Deserialize, Serialize};

use super::loaded::kind;
use crate::FILE_BYTES;

/// The tree that is being judged.
pub(crate) struct View {
    pub(crate) listing: Listing,
    case_clashes: OnceLock<Vec<Vec<String>>>,
}

/// A question about the tree. It names only paths that exist, since a check may ask about any
/// text of a file, secrets included, and queries are cached.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(super) enum TreeQuery {
    Kind(String),
    Content(String),
    Children(String),
    CaseClashes,
}

type Answer = [u8; 16];
pub(super) type TreeQueries = BTreeMap<TreeQuery, Answer>;

impl View {
    pub(crate) fn new(listing: Listing) -> Arc<Self> {
        Arc::new(Self {
            listing,
            case_clashes: OnceLock::new(),
        })
    }

    /// Equal answers to one query mean that a check would see the same.
    pub(super) fn answer(&self, query: &TreeQuery) -> Option<Answer> {
        let bytes = match query {
            TreeQuery::Kind(path) => vec![self.kind_of(path)? as u8],
            TreeQuery::Content(path) => self.listing.stamp(self.find(path)?)?.into(),
            TreeQuery::Children(folder) => {
                bstr::join("\0", names(self.below(folder), folder.len()))
            }
            TreeQuery::CaseClashes => postcard::to_stdvec(self.case_clashes()).ok_or_trace()?,
        };
        blake3::hash(&bytes).as_bytes().first_chunk().copied()
    }

    /// Checks know a name that is not UTF-8 only with U+FFFD in it.
    fn find(&self, path: &str) -> Option<&Listed> {
        self.listing.find(path.as_bytes()).or_else(|| {
            let (folder, _) = path.split_once('\u{fffd}')?;
            let near = self.below(folder.rsplit_once('/').unwrap_or_default().0);
            near.iter().find(|file| file.path.to_str_lossy() == path)
        })
    }

    fn below(&self, folder: &str) -> &[Listed] {
        self.listing.below(folder.as_bytes())
    }

    fn kind_of(&self, path: &str) -> Option<FileKind> {
        match self.find(path) {
            Some(file) => Some(kind(self.listing.mode(file))),
            None => (path.is_empty() || !self.below(path).is_empty()).then_some(FileKind::Folder),
        }
    }

    /// The query that shows a path to be absent: at the nearest folder above it that exists.
    fn absence_of(&self, path: &str) -> TreeQuery {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        let nearest = folders.take_while(|it| !self.below(it).is_empty()).last();
        TreeQuery::Children(nearest.unwrap_or_default().into())
    }

    fn case_clashes(&self) -> &Vec<Vec<String>> {
        self.case_clashes
            .get_or_init(|| case_clashes(self.listing.files()))
    }
}

/// Each name in the folder that holds exactly these files, with a slash after a folder's, and all
/// the files that it stands for.
fn entries(mut files: &[Listed], folder_bytes: usize) -> impl Iterator<Item = (&[u8], &[Listed])> {
    let start = folder_bytes + usize::from(folder_bytes > 0);
    std::iter::from_fn(move || {
        let path = &files.first()?.path;
        let (end, count) = match path[start..].find_byte(b'/') {
            Some(slash) => {
                let prefix = &path[..=start + slash];
                (
                    prefix.len(),
                    files.partition_point(|it| it.path.starts_with(prefix)),
                )
            }
            None => (path.len(), 1),
        };
        Some((&path[start..end], files.split_off(..count)?))
    })
}

fn names(files: &[Listed], folder_bytes: usize) -> impl Iterator<Item = &[u8]> {
    entries(files, folder_bytes).map(|(name, _)| name)
}

fn case_clashes(files: &[Listed]) -> Vec<Vec<String>> {
    let (mut groups, mut folders, mut names) = (Vec::new(), vec![(&[][..], files)], Vec::new());
    while let Some((folder, files)) = folders.pop() {
        let start = folder.len() + usize::from(!folder.is_empty());
        names.clear();
        for (key, below) in entries(files, folder.len()) {
            let name = key.strip_suffix(b"/").unwrap_or(key);
            let path = &below[0].path[..start + name.len()];
            folders.extend((name.len() < key.len()).then_some((path, below)));
            names.push(path);
        }
        // Of two names that clash, at least one is not in lower case.
        let is_lower = |name: &[u8]| {
            name.iter()
                .all(|it| it.is_ascii() && !it.is_ascii_uppercase())
        };
        if names.iter().all(|path| is_lower(&path[start..])) {
            continue;
        }
        let mut folded = Vec::from_iter(names.iter().map(|it| (it[start..].to_lowercase(), *it)));
        folded.sort();
        let clashing = folded.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1);
        groups.extend(clashing.map(|it| Vec::from_iter(it.iter().map(|it| lossy(it.1)))));
    }
    groups.sort();
    groups
}

fn lossy(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

/// One check's access to a [`View`].
pub(super) struct Recorder {
    view: Arc<View>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    queries: BTreeMap<TreeQuery, Option<Answer>>,
    unreadable: BTreeMap<BString, String>,
}

impl Recorder {
    pub(super) fn new(view: &Arc<View>) -> Self {
        Self {
            view: view.clone(),
            record: Mutex::default(),
        }
    }

    /// Adds the record to `queries`, and says which files the check could not be given.
    pub(super) fn finish(&self, queries: &mut Option<TreeQueries>) -> Vec<String> {
        let record = std::mem::take(&mut *self.record.lock().expect("no holder panics"));
        let answered = record
            .queries
            .into_iter()
            .map(|(query, it)| Some((query, it?)));
        match (answered.collect::<Option<TreeQueries>>(), &mut *queries) {
            (Some(own), Some(all)) if record.unreadable.is_empty() => all.extend(own),
            _ => *queries = None,
        }
        let unreadable = record.unreadable.into_iter();
        unreadable
            .map(|(path, why)| format!("{path} {why}"))
            .collect()
    }

    fn note(&self, query: TreeQuery) {
        let mut record = self.record.lock().expect("no holder panics");
        record
            .queries
            .entry(query)
            .or_insert_with_key(|query| self.view.answer(query));
    }
}

impl Tree for Recorder {
    fn kind_of(&self, path: &str) -> Option<FileKind> {
        let kind = self.view.kind_of(path);
        self.note(kind.map_or_else(
            || self.view.absence_of(path),
            |_| TreeQuery::Kind(path.into()),
        ));
        kind
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let Some(file) = self.view.find(path) else {
            self.kind_of(path);
            return None;
        };
        self.note(TreeQuery::Content(path.into()));
        let read = self.view.listing.read_whole(file, FILE_BYTES);
        read.inspect_err(|why| {
            let mut record = self.record.lock().expect("no holder panics");
            record.unreadable.insert(file.path.clone(), why.to_string());
        })
        .ok_or_trace()
    }

    fn children(&self, folder: &str) -> Vec<String> {
        let files = self.view.below(folder);
        self.note(match files {
            [] => self.view.absence_of(folder),
            _ => TreeQuery::Children(folder.into()),
        });
        let names = names(files, folder.len()).map(|it| lossy(it.strip_suffix(b"/").unwrap_or(it)));
        BTreeSet::from_iter(names).into_iter().collect()
    }

    fn same_but_for_case(&self) -> Vec<Vec<String>> {
        self.note(TreeQuery::CaseClashes);
        self.view.case_clashes().clone()
    }
}
