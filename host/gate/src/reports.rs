//! Gathers the files that a command's `reports` names, and only those that it wrote just now.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ringfence_trace::OkOrTrace;
use ringfence_workspace::{Files, Workspace};

use crate::ReportFile;

/// The most bytes in one run's reports of one kind. A report past it is not read.
const MOST_BYTES: u64 = 128 << 20;

/// The reports that one run is expected to write.
pub(crate) struct Expected<'a> {
    globs: Vec<(&'a str, &'a str)>,
    /// The project's own files that a glob matches, and their times before the run.
    older: BTreeMap<PathBuf, Option<SystemTime>>,
}

impl<'a> Expected<'a> {
    /// Deletes the reports that earlier runs left. A tracked file may be needed, so it is only noted as old.
    pub(crate) fn clear(
        reports: &'a BTreeMap<String, String>,
        tree: &Files,
        is_tracked: impl Fn(&Path) -> bool,
    ) -> io::Result<Self> {
        let globs = reports
            .iter()
            .map(|(kind, glob)| (&**kind, glob.trim_start_matches("$RINGFENCE_OUT/")));
        let mut expected = Self {
            globs: globs.collect(),
            older: BTreeMap::new(),
        };
        for (_, glob) in &expected.globs {
            for path in tree.glob(glob)? {
                if is_tracked(&path) {
                    expected.older.insert(path.clone(), modified(tree, &path));
                } else {
                    tree.remove(path)?;
                }
            }
        }
        Ok(expected)
    }

    /// What each glob matches under `$RINGFENCE_OUT`, else in the tree, without its secrets.
    pub(crate) fn gather(&self, copy: &Workspace) -> io::Result<Vec<ReportFile>> {
        let mut reports = Vec::new();
        for &(kind, glob) in &self.globs {
            let (mut folder, mut found) = (copy.out(), copy.out().glob(glob)?);
            if found.is_empty() {
                (folder, found) = (copy.tree(), copy.tree().glob(glob)?);
                found.retain(|path| self.older.get(path) != Some(&modified(folder, path)));
            }
            let mut room = MOST_BYTES;
            for path in found {
                let content = match folder.read(&path, room) {
                    Ok(content) if content.is_empty() => Err("it is empty".into()),
                    read => read.map_err(|error| format!("it cannot be read: {error}")),
                };
                room -= content.as_ref().map_or(0, |content| content.len() as u64);
                let masker = copy.cell().masker();
                reports.push(ReportFile {
                    kind: kind.into(),
                    path: masker.text(&path.to_string_lossy()).into(),
                    content: content.map(|content| masker.file(&content).into()),
                });
            }
        }
        Ok(reports)
    }
}

fn modified(folder: &Files, path: &Path) -> Option<SystemTime> {
    folder
        .open(path)
        .and_then(|file| file.metadata()?.modified())
        .ok_or_trace()
}
