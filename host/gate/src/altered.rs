//! Finds what a change does to the tests, also where they share a file with code.

use std::collections::BTreeMap;

use bstr::BString;
use ringfence_repo::{Change, Entry};
use ringfence_runtime::runner::{Class, Part};

use crate::Result;
use crate::comparison::Comparison;
use crate::gate_command::GateCommand;
use crate::locate::is_regular;

/// The most deleted files whose tests are compared with those of each new one.
const MOST_ORIGINS: usize = 32;

/// A changed file whose tests, test data or test configuration differ.
pub(crate) struct Altered {
    pub(crate) path: String,
    pub(crate) part: Part,
    pub(crate) change: Change,
    pub(crate) may_change: bool,
    /// Only its name says that it is for tests, so it may be the very code that a new test proves.
    pub(crate) is_guessed: bool,
    /// The file with the base's tests in it.
    pub(crate) restored: Option<Entry>,
}

/// Tells tests from code in the changed files, as one command's runner does.
pub(crate) struct Grafter<'a> {
    pub(crate) comparison: &'a Comparison<'a>,
    pub(crate) command: &'a GateCommand,
    /// Of every changed path, at least.
    pub(crate) classes: &'a BTreeMap<String, Class>,
}

impl Grafter<'_> {
    pub(crate) fn altered(&self) -> Result<Vec<Altered>> {
        let origins = self.origins()?;
        let mut altered = Vec::new();
        for change in &self.comparison.changes {
            let path = change.path.to_string();
            let Class { part, mixed } = self.classes[&path];
            let origin = origins.get(&change.path).copied().unwrap_or(change);
            let restored = match part {
                Part::Test | Part::Support => change.before,
                Part::Source if change.after.is_none() => None,
                _ if mixed => self.graft(&change.path, origin.before, change.after)?,
                _ => change.after,
            };
            if restored != change.after {
                let paths = [&path, &origin.path.to_string()];
                altered.push(Altered {
                    may_change: paths.iter().any(|path| self.comparison.may_change(path)),
                    is_guessed: false,
                    path,
                    part,
                    change: change.clone(),
                    restored,
                });
            }
        }
        Ok(altered)
    }

    /// By its new path, the deletion of each source file that took its tests along.
    fn origins(&self) -> Result<BTreeMap<BString, &Change>> {
        let Comparison {
            repo,
            base,
            candidate,
            changes,
            ..
        } = self.comparison;
        let sources = changes.iter().filter(|change| {
            let class = self.classes[&change.path.to_string()];
            class.mixed && class.part == Part::Source
        });
        let gone = sources.clone().filter(|change| change.after.is_none());
        let gone: BTreeMap<_, _> = gone.map(|change| (&change.path, change)).collect();
        let mut origins = BTreeMap::new();
        if gone.is_empty() {
            return Ok(origins);
        }
        for (old, new) in repo.moves(*base, *candidate)? {
            origins.extend(gone.get(&old).map(|change| (new, *change)));
        }
        // Git loses sight of a file whose code was rewritten, but the same tests give it away.
        for new in sources.filter(|change| change.before.is_none()) {
            let has_tests_of = |old| {
                self.graft(&new.path, old, new.after)
                    .map(|it| it == new.after)
            };
            if origins.contains_key(&new.path) || has_tests_of(None)? {
                continue;
            }
            for old in gone.values().take(MOST_ORIGINS) {
                if has_tests_of(old.before)? {
                    origins.insert(new.path.clone(), *old);
                }
            }
        }
        Ok(origins)
    }

    /// One version's test parts with the rest of another. An absent file counts as empty.
    pub(crate) fn graft(
        &self,
        path: &BString,
        tests: Option<Entry>,
        code: Option<Entry>,
    ) -> Result<Option<Entry>> {
        let are_regular = tests.iter().chain(&code).all(is_regular);
        let Some(shape) = code.or(tests).filter(|_| are_regular) else {
            return Ok(tests);
        };
        let (from_tests, from_code) = (
            self.comparison.content(tests)?,
            self.comparison.content(code)?,
        );
        let path = path.to_string();
        let joined = self
            .command
            .ask(|runner| runner.graft(&path, &from_tests, &from_code))?;
        if joined == from_code {
            return Ok(code);
        }
        let id = self.comparison.repo.store(&joined)?;
        Ok(Some(Entry { id, ..shape }))
    }
}
