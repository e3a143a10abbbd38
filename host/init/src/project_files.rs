//! The project's files, as a fresh checkout would have them.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;

use crate::InitError;

/// Deep enough to find a project's tests.
const DEPTH: usize = 5;

pub(crate) struct ProjectFiles<'a> {
    root: &'a Path,
    /// Without what git ignores: a lock file that is never committed is of no use to a gate.
    paths: BTreeSet<String>,
}

impl<'a> ProjectFiles<'a> {
    pub(crate) fn of(root: &'a Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.hidden(false).ignore(false).max_depth(Some(DEPTH));
        walk.filter_entry(|entry| {
            !matches!(
                entry.file_name().to_str(),
                Some(".git" | ".venv" | "node_modules")
            )
        });
        let files = walk
            .build()
            .flatten()
            .filter(|entry| entry.path().is_file());
        let paths =
            files.filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.into()));
        Self {
            root,
            paths: paths.collect(),
        }
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str)
    }

    /// The file's text, or an empty one if it is not there.
    pub(crate) fn text(&self, path: &str) -> Result<String, InitError> {
        if !self.has(path) {
            return Ok(String::new());
        }
        let bytes = fs::read(self.root.join(path)).map_err(fault_in(path))?;
        Ok(String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .into())
    }

    pub(crate) fn parse<T, E: Error + Send + Sync + 'static>(
        &self,
        path: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, InitError> {
        let text = self.text(path)?;
        self.has(path)
            .then(|| parse(&text).map_err(fault_in(path)))
            .transpose()
    }
}

fn fault_in<E: Error + Send + Sync + 'static>(path: &str) -> impl FnOnce(E) -> InitError {
    move |cause| InitError {
        file: path.into(),
        cause: cause.into(),
    }
}
