//! Finds the files in which a tree's tests are written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use bstr::{BString, ByteSlice};
use ringfence_repo::{Entry, Repo};
use ringfence_runtime::runner::{Class, Part, Test};

use crate::suite::TestResult;

/// With more tests than this, running all is quicker than finding their files.
pub(crate) const MOST_LOCATED: usize = 200;

/// The files of one tree that may hold tests, the likeliest first.
pub(crate) struct TestFiles<'a>(Vec<TestFile<'a>>);

pub(crate) struct TestFile<'a> {
    pub(crate) path: String,
    pub(crate) part: Part,
    entry: Entry,
    repo: &'a Repo,
    content: OnceLock<Vec<u8>>,
}

impl<'a> TestFiles<'a> {
    pub(crate) fn new(
        repo: &'a Repo,
        files: &[(BString, Entry)],
        classes: &BTreeMap<String, Class>,
    ) -> Self {
        let regular = files.iter().filter(|(_, entry)| is_regular(entry));
        let candidates = regular.filter_map(|(path, entry)| {
            let (path, class) = classes.get_key_value(path.to_str().ok()?)?;
            let may_hold_tests = matches!(class.part, Part::Test | Part::Support)
                || (class.mixed && class.part == Part::Source);
            may_hold_tests.then(|| TestFile {
                path: path.clone(),
                part: class.part,
                entry: *entry,
                repo,
                content: OnceLock::new(),
            })
        });
        let mut found: Vec<_> = candidates.collect();
        found.sort_by_key(|file| (file.part == Part::Support, file.part == Part::Source));
        Self(found)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &TestFile<'a>> {
        self.0.iter()
    }

    /// The files that a test may be in. Reports often do not say, so there can be several, or none.
    pub(crate) fn locate(&self, test: &Test) -> Vec<&TestFile<'a>> {
        let mut suspects: Vec<_> = self.iter().filter(|file| file.is_named_by(test)).collect();
        if suspects.len() == 1 {
            return suspects;
        }
        if suspects.is_empty() {
            suspects = self.iter().collect();
        }
        let (support, tests): (Vec<_>, Vec<_>) = suspects
            .into_iter()
            .partition(|file| file.part == Part::Support);
        let mut found = [tests, support].into_iter().map(|mut files| {
            files.retain(|file| mentions(file.content(), &test.name));
            files
        });
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }

    /// The files that any of these tests may be in, each once.
    pub(crate) fn files_of<'t>(&self, tests: impl IntoIterator<Item = &'t Test>) -> Vec<String> {
        let files = tests.into_iter().flat_map(|test| self.locate(test));
        let paths: BTreeSet<_> = files.map(|file| &file.path).collect();
        paths.into_iter().cloned().collect()
    }

    /// As [`files_of`](Self::files_of), or none if some test's file is not known.
    pub(crate) fn files_of_all(&self, results: &[&TestResult]) -> Vec<String> {
        let tests = || results.iter().map(|result| &result.test);
        let are_found =
            results.len() <= MOST_LOCATED && tests().all(|it| !self.locate(it).is_empty());
        if are_found {
            self.files_of(tests())
        } else {
            Vec::new()
        }
    }

    /// The file to point a finding at; empty if that is not certain.
    pub(crate) fn path_of(&self, test: &Test) -> &str {
        match self.locate(test)[..] {
            [only] => &only.path,
            _ => "",
        }
    }
}

impl TestFile<'_> {
    /// A blob that cannot be read is empty here. Checking its tree out reports that.
    pub(crate) fn content(&self) -> &[u8] {
        self.content
            .get_or_init(|| self.repo.blob(self.entry.id).unwrap_or_default())
    }

    /// Whether this test may well be in it.
    pub(crate) fn holds(&self, test: &Test) -> bool {
        (test.file.is_empty() || self.is_named_by(test)) && mentions(self.content(), &test.name)
    }

    fn is_named_by(&self, test: &Test) -> bool {
        names_file(test, &self.path)
    }
}

/// Whether the piece of a path that the report gives for a test is a piece of this one.
pub(crate) fn names_file(test: &Test, path: &str) -> bool {
    let starts_a_name = |at: usize| at == 0 || path[..at].ends_with('/');
    !test.file.is_empty() && (path.match_indices(&test.file)).any(|(at, _)| starts_a_name(at))
}

pub(crate) fn is_regular(entry: &Entry) -> bool {
    entry.mode.is_regular()
}

/// Whether the text holds a name, other than as part of a longer one.
pub(crate) fn mentions(text: &[u8], name: &str) -> bool {
    let stands_alone = |at: usize| {
        let neighbours = [text[..at].last(), text.get(at + name.len())];
        !neighbours.into_iter().flatten().any(is_of_word)
    };
    !name.is_empty() && text.find_iter(name).any(stands_alone)
}

/// A text that [`mentions`] a name has all of that name's words.
pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_of_word(byte))
}

fn is_of_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// What other files call a source file.
pub(crate) fn module_name(path: &str) -> String {
    let path = Path::new(path);
    let stems = [path.file_stem(), path.parent().and_then(Path::file_name)];
    let mut names = stems
        .into_iter()
        .flatten()
        .map(|stem| stem.to_string_lossy());
    names
        .find(|name| !["__init__", "index", "mod"].contains(&&**name))
        .unwrap_or_default()
        .into()
}
