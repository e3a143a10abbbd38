use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ringfence_sdk::check::{self, Text, tree};

use crate::Fault;
use crate::lines::Line;
use crate::mention::{Mention, mentions};
use crate::words::{Words, is_in};

check::rule! {
    /// Reports a reference to a file that is not there, or to a line beyond its end.
    ///
    /// It reads `src/a.py`, `a.py:12`, `a.py#L12` and "line 12 of a.py". A path may start at the
    /// root, at the document, or at any folder. Tests pass, since they need not exist yet, and so does
    /// a file that the document says is new, or is created, written, moved or removed.
    pub(crate) const STALE_REFERENCE = "stale-reference";
}

/// The most folders to search for a partial path. In a larger tree such a path passes.
const MAX_FOLDERS: usize = 1_000;
const SOURCES: &str = "py rs go java kt js jsx mjs ts tsx c h cc cpp hpp cs rb php swift sh md";
const MAKING: &str = "new create creates created creating add adds added adding write writes written writing \
    generate generates generated introduce introduces produce produces emit emits save saves saved output outputs \
    move moves moved rename renames renamed extract extracts extracted split remove removes removed \
    delete deletes deleted exist exists missing absent nonexistent gone will rollback";

pub(crate) fn check(document: &str, lines: &[Line]) -> Vec<Fault> {
    let mut cited = Vec::new();
    let mut made = BTreeSet::new();
    for line in lines {
        let mentions = mentions(line.text);
        if mentions.is_empty() {
            continue;
        }
        let words = Words::of(&prose(line.text));
        let (is_making, is_example) = (words.has(MAKING), words.speak_of_output());
        for mention in mentions {
            if is_making && !mention.is_cited && mention.line.is_none() {
                made.insert(name(mention.path));
            }
            let may_be_absent = is_example && !mention.is_cited;
            cited.push((line, mention, may_be_absent));
        }
    }
    let index = Index::new(index);
    let mut lengths = BTreeMap::new();
    let mut faults = Vec::new();
    for (line, mention, may_be_absent) in cited {
        let path = mention.path;
        let message = match (locate(document, path, &index), mention.line) {
            (Some(files), _) if files.is_empty() => {
                if may_be_absent || made.contains(name(path)) || !must_exist(&mention) {
                    continue;
                }
                format!("there is no `{path}`; correct it, or say that the file is new")
            }
            (Some(files), Some(wanted)) => {
                let length =
                    |file: String| *lengths.entry(file).or_insert_with_key(|file| length(file));
                match files.into_iter().map(length).max() {
                    Some(last) if last < wanted => {
                        format!("`{path}` ends at line {last}, before line {wanted}")
                    }
                    _ => continue,
                }
            }
            _ => continue,
        };
        faults.push(line.fault(STALE_REFERENCE, message));
    }
    faults
}

/// Less its paths, whose names say nothing of what happens to them.
fn prose(line: &str) -> String {
    let tokens = line.split_whitespace().filter(|it| mentions(it).is_empty());
    tokens.collect::<Vec<_>>().join(" ")
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn length(file: &str) -> usize {
    tree::read(file).map_or(usize::MAX, |it| Text::new(&it).lines().count())
}

/// Much else has a dot or a slash: `Node.js`, `example.com/a.html`, a program's `out.csv`.
fn must_exist(mention: &Mention) -> bool {
    let path = mention.path;
    let is_source = path.rsplit('.').next().is_some_and(|it| is_in(it, SOURCES));
    let folder = path.split_once('/').map(|(folder, _)| folder);
    let is_of_tree = folder.is_some_and(|it| tree::kind_of(it).is_some());
    let is_elsewhere = folder
        .is_some_and(|it| it.contains('.') || is_in(it, "dist build target out node_modules"));
    let is_product = path.ends_with(".js") && folder.is_none();
    let is_test = Words::of(path).has("test tests spec specs conftest fixtures testdata");
    match mention.line {
        Some(_) => is_of_tree || is_source,
        None => !is_test && (is_of_tree || is_source && !is_elsewhere && !is_product),
    }
}

/// The files that a path may mean. `None` if the tree is too large to tell.
fn locate(document: &str, path: &str, index: &Index) -> Option<Vec<String>> {
    let beside = format!(
        "{}{path}",
        &document[..document.len() - name(document).len()]
    );
    if let Some(exact) = [path.to_owned(), beside]
        .into_iter()
        .find(|it| tree::kind_of(it).is_some())
    {
        return Some(vec![exact]);
    }
    // A path that starts at a folder of the root was meant as written.
    let is_whole = path
        .split_once('/')
        .is_some_and(|(folder, _)| tree::kind_of(folder).is_some());
    let Some(index) = index.as_ref() else {
        return is_whole.then(Vec::new);
    };
    let namesakes = index.get(name(path)).into_iter().flatten();
    let ending = format!("/{path}");
    Some(
        namesakes
            .filter(|it| it.ends_with(&ending))
            .cloned()
            .collect(),
    )
}

/// The tree's paths by their last part, read only if some path is not found as written.
type Index = LazyCell<Option<BTreeMap<String, Vec<String>>>>;

fn index() -> Option<BTreeMap<String, Vec<String>>> {
    let mut paths = BTreeMap::<_, Vec<_>>::new();
    let mut folders = VecDeque::from([String::new()]);
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = folders.pop_front() else {
            return Some(paths);
        };
        for name in tree::children(folder.trim_end_matches('/')) {
            let path = format!("{folder}{name}");
            // Asking the tree about every file would cost more than the rest of the check.
            if name.trim_start_matches('.').contains('.') {
                paths.entry(name).or_default().push(path);
            } else {
                folders.push_back(path + "/");
            }
        }
    }
    None
}
