//! The project's files, as a fresh checkout would have them.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use ignore::gitignore::Gitignore;

use crate::InitError;

/// Deep enough to find the tests of a package in a workspace.
const DEPTH: usize = 10;

/// The files at and below one folder, by their paths from there.
#[derive(Clone)]
pub(crate) struct ProjectFiles<'a> {
    root: &'a Path,
    /// From the repository's root, where it is empty.
    pub dir: String,
    /// The whole repository's, without what git ignores: a lock file that is never committed is of no use to a gate.
    paths: Rc<BTreeSet<String>>,
}

impl<'a> ProjectFiles<'a> {
    pub(crate) fn of(root: &'a Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.hidden(false).ignore(false).max_depth(Some(DEPTH));
        walk.filter_entry(|entry| {
            let is_another_repository = entry.depth() > 0 && entry.path().join(".git").exists();
            !is_another_repository
                && !matches!(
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
            dir: String::new(),
            paths: Rc::new(paths.collect()),
        }
    }

    /// Those of another folder, named from the repository's root.
    pub(crate) fn at(&self, dir: &str) -> Self {
        let dir = dir.into();
        Self {
            dir,
            ..self.clone()
        }
    }

    /// This folder and each above it, the nearest first.
    pub(crate) fn upwards(&self) -> impl Iterator<Item = Self> {
        (Path::new(&self.dir).ancestors()).map(|it| self.at(&it.to_string_lossy()))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.paths.contains(&join(&self.dir, path))
    }

    /// Whether a file in this very folder has a name that starts so.
    pub(crate) fn has_any(&self, starts: &[&str]) -> bool {
        self.first_named(starts).is_some()
    }

    pub(crate) fn first_named(&self, starts: &[&str]) -> Option<&str> {
        let mut own = self.paths().filter(|it| !it.contains('/'));
        own.find(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// Whether the user has this file and git ignores it.
    pub(crate) fn ignores(&self, path: &str) -> bool {
        !self.has(path) && self.root.join(&self.dir).join(path).is_file()
    }

    /// Whether the nearest `.gitignore` that speaks of such a file ignores it.
    pub(crate) fn would_ignore(&self, name: &str) -> bool {
        let path = self.root.join(join(&self.dir, name));
        let verdict = self.upwards().find_map(|folder| {
            let (rules, _) = Gitignore::new(self.root.join(&folder.dir).join(".gitignore"));
            let found = rules.matched(&path, false);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict.unwrap_or(false)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        let start = if self.dir.is_empty() {
            String::new()
        } else {
            format!("{}/", self.dir)
        };
        (self.paths.range(start.clone()..)).map_while(move |path| path.strip_prefix(&start))
    }

    /// The file's text, or an empty one if it is not there.
    pub(crate) fn text(&self, path: &str) -> Result<String, InitError> {
        if !self.has(path) {
            return Ok(String::new());
        }
        let path = join(&self.dir, path);
        let bytes = fs::read(self.root.join(&path)).map_err(fault_in(&path))?;
        Ok(String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n"))
    }

    /// Whether a file holds any of these texts. One that cannot be read holds none.
    pub(crate) fn mentions(&self, path: &str, texts: &[&str]) -> bool {
        self.text(path)
            .is_ok_and(|text| texts.iter().any(|it| text.contains(it)))
    }

    pub(crate) fn parse<T, E: Error + Send + Sync + 'static>(
        &self,
        path: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, InitError> {
        let text = self.text(path)?;
        self.has(path)
            .then(|| parse(&text).map_err(fault_in(&join(&self.dir, path))))
            .transpose()
    }
}

fn fault_in<E: Error + Send + Sync + 'static>(path: &str) -> impl FnOnce(E) -> InitError {
    move |cause| InitError {
        file: path.into(),
        cause: cause.into(),
    }
}

/// A path from the repository's root, for one from `dir`.
pub(crate) fn join(dir: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether `path` is `dir`, or lies below it.
pub(crate) fn is_within(path: &str, dir: &str) -> bool {
    Path::new(path).starts_with(dir)
}

/// The way from one folder to another, ending in `/` unless they are the same.
pub(crate) fn way(from: &str, to: &str) -> String {
    let [from, to] = [from, to].map(|it| Vec::from_iter(it.split_terminator('/')));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let down = to[shared..].iter().map(|it| format!("{it}/"));
    "../".repeat(from.len() - shared) + &String::from_iter(down)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
