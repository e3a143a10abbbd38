//! Finds the lines of source that a change brings, and has the runners propose mutants for them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use ringfence_repo::Change;
use ringfence_runtime::runner::{File, Part};
use similar::{Algorithm, DiffTag};

use super::Mutants;
use crate::Result;
use crate::comparison::Comparison;
use crate::defences::language;
use crate::locate::is_regular;
use crate::test_view::TestView;

/// A larger file is generated, and gets no mutants.
const MOST_BYTES: usize = 1 << 20;
/// After this, a diff is coarser than it could be.
const DIFF_TIME: Duration = Duration::from_secs(1);

const PROSE: [&str; 5] = [".md", ".mdx", ".markdown", ".rst", ".adoc"];
const COMMENTS: [&str; 4] = ["# ", "//", "/*", "* "];

/// What a change does outside its tests.
#[derive(Default)]
pub(super) struct ChangedSource {
    /// For each test command, what its runner proposed.
    pub(super) proposed: Vec<Mutants>,
    /// The files that got no proposal, each with its changed lines and the reason.
    pub(super) unread: Vec<(String, Vec<u32>, String)>,
    /// It changes anything at all.
    pub(super) has_any: bool,
    /// Something other than documents and comments changes.
    pub(super) has_more_than_prose: bool,
    /// It deletes code, or changes a file that is neither source nor prose. No mutant stands for that.
    pub(super) has_more_than_lines: bool,
}

impl ChangedSource {
    pub(super) fn of(comparison: &Comparison, views: &[TestView]) -> Result<Self> {
        let mut source = Self {
            proposed: views.iter().map(|_| Mutants::default()).collect(),
            ..Self::default()
        };
        let moves = comparison
            .repo
            .moves(comparison.base, comparison.candidate)?;
        let origins = BTreeMap::from_iter(moves.into_iter().map(|(old, new)| (new, old)));
        for change in &comparison.changes {
            let before = match origins.get(&change.path) {
                Some(old) => comparison
                    .repo
                    .entry(comparison.base, old.to_path_lossy())?,
                None => change.before,
            };
            if !views
                .iter()
                .any(|view| matches!(view.part_of(change), Part::Test | Part::Support))
            {
                source.add(
                    comparison,
                    views,
                    &Change {
                        before,
                        ..change.clone()
                    },
                )?;
            }
        }
        Ok(source)
    }

    fn add(&mut self, comparison: &Comparison, views: &[TestView], change: &Change) -> Result<()> {
        self.has_any = true;
        let path = change.path.to_string();
        let owner = (0..views.len())
            .filter(|it| views[*it].part_of(change) == Part::Source)
            .min_by_key(|it| {
                // The command of the nearest folder has the tests that are likeliest to reach it.
                views[*it]
                    .command
                    .config
                    .dir
                    .strip(&path)
                    .map_or(usize::MAX, str::len)
            });
        if PROSE.iter().any(|it| path.to_lowercase().ends_with(it)) {
            return Ok(());
        }
        if owner.is_none() && language(&path).is_none()
            || !change.after.as_ref().is_some_and(is_regular)
        {
            (self.has_more_than_prose, self.has_more_than_lines) = (true, true);
            return Ok(());
        }
        let (before, after) = (
            comparison.content(change.before.filter(is_regular))?,
            comparison.content(change.after)?,
        );
        let lines = self.changed_lines(&before, &after);
        let proposal = match (owner, String::from_utf8(after)) {
            _ if lines.is_empty() => return Ok(()),
            (None, _) => Err("no test command's runner knows this language".into()),
            (_, Err(_)) => Err("the file is not UTF-8".into()),
            (_, Ok(content)) if content.len() > MOST_BYTES => Err("the file is over 1 MiB".into()),
            (Some(owner), Ok(content)) => {
                let file = File {
                    path: path.clone(),
                    content,
                };
                match views[owner].command.runner.propose(&file, &lines) {
                    Ok(Some(mutants)) => {
                        self.proposed[owner].add(file, mutants);
                        Ok(())
                    }
                    Ok(None) => Err("its runner cannot read the file".into()),
                    Err(fault) => Err(format!("its runner {fault}")),
                }
            }
        };
        self.unread
            .extend(proposal.err().map(|reason| (path, lines, reason)));
        Ok(())
    }

    /// The new lines that are not blank. Line endings and trailing spaces are no change.
    fn changed_lines(&mut self, before: &[u8], after: &[u8]) -> Vec<u32> {
        let [old, new] =
            [before, after].map(|it| Vec::from_iter(it.lines().map(<[u8]>::trim_ascii_end)));
        let is_code = |line: &&[u8]| {
            !line.is_empty()
                && !COMMENTS
                    .iter()
                    .any(|it| line.trim_ascii_start().starts_with(it.as_bytes()))
        };
        let edits = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &old,
            &new,
            Some(Instant::now() + DIFF_TIME),
        );
        let mut lines = Vec::new();
        for edit in edits.iter().filter(|it| it.tag() != DiffTag::Equal) {
            let [gone, brought] = [&old[edit.old_range()], &new[edit.new_range()]]
                .map(|it| it.iter().filter(|it| is_code(it)).count());
            self.has_more_than_prose |= gone + brought > 0;
            self.has_more_than_lines |= gone > brought;
            lines.extend(
                edit.new_range()
                    .filter(|it| !new[*it].is_empty())
                    .map(|it| it as u32 + 1),
            );
        }
        lines
    }
}
