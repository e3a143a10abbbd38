//! Finds tests, their helpers and their data in files that the runner does not know as such.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use bstr::ByteSlice;
use heck::ToSnakeCase;
use ringfence_repo::Change;
use ringfence_runtime::runner::{Class, Part};

use crate::Result;
use crate::altered::Altered;
use crate::comparison::Comparison;
use crate::gate_command::GateCommand;
use crate::locate::{is_regular, mentions, names_file};
use crate::probe::imports;
use crate::suite::TestRun;

/// Counts as a helper of the tests each changed file in which the base's report finds tests.
pub(crate) fn protect(
    comparison: &Comparison,
    command: &GateCommand,
    baseline: &TestRun,
    classes: &mut BTreeMap<String, Class>,
) -> Result<()> {
    let by_file = baseline.suite.iter().map(|it| (&it.test.file, &it.test));
    let (by_file, mut found) = (BTreeMap::from_iter(by_file), Vec::new());
    for change in &comparison.changes {
        let path = change.path.to_string();
        let Class { part, mixed } = classes[&path];
        if matches!(part, Part::Test | Part::Support)
            || !change.before.as_ref().is_some_and(is_regular)
        {
            continue;
        }
        // A piece that ends in a slash names only a folder.
        let mut tests = by_file.values().filter(|test| names_file(test, &path));
        let Some(test) = tests.find(|test| !test.file.ends_with('/')) else {
            continue;
        };
        let content = comparison.content(change.before)?;
        let holds_tests = part == Part::Other
            || mentions(&content, &test.name)
                && (command.ask(|it| it.canary(&path, &content, "token"))?).is_some()
                && !(mixed && command.ask(|it| it.graft(&path, b"", &content))? != content);
        if holds_tests {
            let name = path.rsplit('/').next().unwrap_or(&path).into();
            found.push(Suspect { change, path, name });
        }
    }
    for Suspect { path, .. } in unused(comparison, classes, found)? {
        let (part, mixed) = (Part::Support, false);
        classes.insert(path, Class { part, mixed });
    }
    Ok(())
}

/// A changed file that is for tests, unless source uses it.
struct Suspect<'a> {
    change: &'a Change,
    path: String,
    /// What source would refer to: its name, or that of a folder above it.
    name: String,
}

/// Words that mark a file or a folder as being for tests.
const TEST_WORDS: &str = "test tests testing testutil testutils testhelper testhelpers expected golden \
    fixture fixtures snapshot snapshots cases mock mocks factories";
/// Words that do so for a file whose assertions change.
const HELPER_WORDS: &str = "helper helpers util utils support common checks asserts assertions";

/// The changed files, other than the `known`, that look like test data or helpers by their names, and
/// that no source uses. They may be source all the same, so the base's tests run with either version.
pub(crate) fn guessed(
    comparison: &Comparison,
    classes: &BTreeMap<String, Class>,
    known: &[Altered],
) -> Result<Vec<Altered>> {
    let (mut found, known) = (
        Vec::new(),
        BTreeSet::from_iter(known.iter().map(|it| &it.path)),
    );
    for change in &comparison.changes {
        let path = change.path.to_string();
        let is_open = change.before.as_ref().is_some_and(is_regular)
            && matches!(classes[&path].part, Part::Source | Part::Other)
            && !(known.contains(&path) || is_prose(&path));
        if is_open && let Some(name) = test_like_part(comparison, change, &path)? {
            found.push(Suspect { change, path, name });
        }
    }
    let altered = |Suspect { change, path, .. }: Suspect| Altered {
        may_change: comparison.may_change(&path),
        is_guessed: true,
        path,
        part: Part::Support,
        change: change.clone(),
        restored: change.before,
    };
    Ok(unused(comparison, classes, found)?
        .into_iter()
        .map(altered)
        .collect())
}

/// The part of a path that speaks of tests.
fn test_like_part(comparison: &Comparison, change: &Change, path: &str) -> Result<Option<String>> {
    let named = |words: &str| {
        let has_word = |name: &&str| {
            let name = name.to_snake_case();
            (name.split('_')).any(|word| words.split(' ').any(|it| it == word))
        };
        path.split('/').find(has_word)
    };
    let name = match (named(TEST_WORDS), named(HELPER_WORDS)) {
        (None, Some(name)) if changes_an_assertion(comparison, change)? => Some(name),
        (name, _) => name,
    };
    // The files of a Go package use one another without a word.
    Ok(name.filter(|name| !name.ends_with(".go")).map(String::from))
}

fn is_prose(path: &str) -> bool {
    path.starts_with('.') || path.ends_with(".md") || path.ends_with(".rst")
}

fn changes_an_assertion(comparison: &Comparison, change: &Change) -> Result<bool> {
    let (before, after) = (
        comparison.content(change.before)?,
        comparison.content(change.after)?,
    );
    let asserts = |line: &&[u8]| line.contains_str("assert") || line.contains_str("expect(");
    let kept = BTreeSet::from_iter(after.lines().map(<[u8]>::trim_ascii));
    let mut assertions = before.lines().filter(asserts);
    Ok(assertions.any(|line| !kept.contains(line.trim_ascii())))
}

/// Those that no other code of the base's refers to.
fn unused<'a>(
    comparison: &Comparison,
    classes: &BTreeMap<String, Class>,
    mut suspects: Vec<Suspect<'a>>,
) -> Result<Vec<Suspect<'a>>> {
    let extension = |path: &str| Path::new(path).extension().map(OsString::from);
    let kinds = BTreeSet::from_iter(suspects.iter().map(|it| extension(&it.path)));
    for (other, entry) in comparison
        .base_files
        .iter()
        .filter(|(_, it)| is_regular(it))
    {
        if suspects.is_empty() {
            break;
        }
        let other = other.to_string();
        // Where the runner knows no source, files of a suspect's own kind stand for it.
        let may_be_code = match classes[&other].part {
            Part::Source => true,
            Part::Other => kinds.contains(&extension(&other)) && !is_prose(&other),
            Part::Test | Part::Support => false,
        };
        if may_be_code {
            let text = comparison.repo.blob(entry.id)?;
            let is_inside = |it: &Suspect| other.split('/').any(|part| part == it.name);
            suspects.retain(|it| is_prose(&it.path) || is_inside(it) || !it.is_named_in(&text));
        }
    }
    Ok(suspects)
}

impl Suspect<'_> {
    fn is_named_in(&self, text: &[u8]) -> bool {
        let Self { path, name, .. } = self;
        let stem = name.rsplit_once('.').map_or(&**name, |(stem, _)| stem);
        // A class needs no line of import in some languages.
        text.contains_str(stem)
            && (stem.starts_with(char::is_uppercase) && mentions(text, stem)
                || path.ends_with(name) && mentions(text, name)
                || text.contains_str(format!("{name}/"))
                || imports(text, &[stem.into()].into()))
    }
}
