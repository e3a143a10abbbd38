//! Reads what the [`Options`] name: patterns, patches, inputs and the held-out tests.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use ringfence_config::{Activation, CounterProbe, Patterns};
use ringfence_project::Project;
use ringfence_repo::{Change, Mode, Repo};
use walkdir::WalkDir;

use crate::{GateError, Options, Result, TestGlob};

/// The most bytes of held-out files, which are kept in memory.
const HELD_OUT_BYTES: u64 = 256 << 20;

/// Finds what is wrong with them, before anything has run or been spent.
pub fn validate_options(options: &Options, project: &Project) -> Result<()> {
    Requirements::read(options, project).map(drop)
}

/// [`Options`] with their patterns compiled and their files read.
pub(crate) struct Requirements<'a> {
    pub(crate) options: &'a Options,
    pub(crate) proves: Vec<TestGlob>,
    pub(crate) may_change: Patterns,
    pub(crate) held_out: Vec<HeldOutFile>,
    /// Each further folder once, with an accepted order that had it.
    pub(crate) accepted_held_out: Vec<(&'a str, Vec<HeldOutFile>)>,
    pub(crate) patches: Vec<(&'a CounterProbe, Vec<u8>)>,
    pub(crate) activations: Vec<(&'a Activation, Vec<u8>)>,
}

pub(crate) struct HeldOutFile {
    pub(crate) path: String,
    pub(crate) content: Vec<u8>,
    pub(crate) executable: bool,
}

impl HeldOutFile {
    /// The file that a change leaves, if it leaves one.
    pub(crate) fn after(repo: &Repo, change: &Change) -> Result<Option<Self>> {
        let Some(entry) = change.after.filter(|it| it.mode.is_regular()) else {
            return Ok(None);
        };
        Ok(Some(Self {
            path: change.path.to_string(),
            content: repo.blob(entry.id)?,
            executable: entry.mode == Mode::Executable,
        }))
    }
}

impl<'a> Requirements<'a> {
    pub(crate) fn read(options: &'a Options, project: &Project) -> Result<Self> {
        let read = |path: &Path| fs::read(path).map_err(GateError::input(path));
        let patches = options
            .counter_probes
            .iter()
            .map(|probe| Ok((probe, as_git_wrote(read(&probe.patch)?))));
        let input = |proof: &Activation| proof.input.as_deref().map_or(Ok(Vec::new()), read);
        let activations = options
            .activations
            .iter()
            .map(|proof| Ok((proof, input(proof)?)));
        let (repo, folder) = (&project.host.repo, options.held_out.as_deref());
        let mut hidden = folder.map_or(Ok(Vec::new()), |folder| held_out(folder, project))?;
        for tests in &options.given_held_out {
            for change in repo.changes(tests.parent, tests.commit)? {
                hidden.extend(HeldOutFile::after(repo, &change)?);
            }
        }
        let mut folders = BTreeSet::from_iter(&options.held_out);
        let accepted_held_out = (options.accepted_held_out.iter())
            .filter(|(_, folder)| folders.insert(folder))
            .map(|(order, folder)| Ok((order.as_str(), files_in(folder, project)?)));
        Ok(Self {
            options,
            accepted_held_out: accepted_held_out.collect::<Result<_>>()?,
            proves: options
                .proves
                .iter()
                .map(|glob| TestGlob::new(glob))
                .collect(),
            may_change: options.may_change.clone().try_into()?,
            held_out: hidden,
            patches: patches.collect::<Result<_>>()?,
            activations: activations.collect::<Result<_>>()?,
        })
    }

    /// Every file that no worker may learn of.
    pub(crate) fn hidden(&self) -> impl Iterator<Item = &HeldOutFile> {
        let accepted = self.accepted_held_out.iter().flat_map(|(_, files)| files);
        self.held_out.iter().chain(accepted)
    }
}

/// A patch less what an editor did to it. Git ends its first line with a bare line feed.
fn as_git_wrote(saved: Vec<u8>) -> Vec<u8> {
    let patch = saved
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&saved)
        .trim_ascii_start();
    let was_converted = patch
        .lines_with_terminator()
        .next()
        .is_some_and(|line| line.ends_with(b"\r\n"));
    let mut patch = if was_converted {
        patch.replace("\r\n", "\n")
    } else {
        patch.into()
    };
    if !patch.ends_with(b"\n") {
        patch.push(b'\n');
    }
    patch
}

fn held_out(named: &Path, project: &Project) -> Result<Vec<HeldOutFile>> {
    let files = files_in(named, project)?;
    if files.is_empty() {
        let reason = io::Error::other("it is no folder with files in it");
        return Err(GateError::input(named)(reason));
    }
    Ok(files)
}

fn files_in(named: &Path, project: &Project) -> Result<Vec<HeldOutFile>> {
    let unusable = |error| GateError::input(named)(error);
    let refuse = |reason| Err(unusable(io::Error::other(reason)));
    let folder = named.canonicalize().map_err(unusable)?;
    let root = project.host.repo.root().canonicalize().map_err(unusable)?;
    if folder.starts_with(&root) || root.starts_with(&folder) {
        return refuse(
            "held-out tests belong in a folder outside the repository, where no worker sees them",
        );
    }
    let (mut files, mut bytes) = (Vec::new(), 0);
    let walk = WalkDir::new(&folder).min_depth(1).follow_links(true);
    let walk = walk.sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
        let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
        let (about, path) = found.map_err(|error| unusable(error.into()))?;
        bytes += about.len();
        if bytes > HELD_OUT_BYTES {
            return refuse("it holds over 256 MiB");
        }
        if about.is_file() {
            let below = path.strip_prefix(&folder).unwrap_or(&path);
            files.push(HeldOutFile {
                path: below.to_string_lossy().into(),
                content: fs::read(&path).map_err(GateError::input(&path))?,
                executable: about.permissions().mode() & 0o100 != 0,
            });
        }
    }
    Ok(files)
}
