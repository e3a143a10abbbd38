//! What a caller asks of a candidate, beyond the configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use globset::{Glob, GlobSet};
use ringfence_config::{Activation, CounterProbe, Order, OrderKind, Patterns};
use ringfence_project::Project;
use serde::{Deserialize, Serialize};

use crate::GateError;

/// The most bytes of held-out files, which are kept in memory.
const HELD_OUT_BYTES: u64 = 256 << 20;

/// What is asked of a candidate.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Options {
    /// Globs for the ids of tests that must be present and pass.
    pub proves: Vec<String>,
    /// By its id, each test that proved an accepted order, and that order. `may_change` does not let it go.
    pub accepted: BTreeMap<String, String>,
    /// Patterns for paths whose tests may change, move or go.
    pub may_change: Vec<String>,
    /// A folder of tests, outside the repository.
    pub held_out: Option<PathBuf>,
    /// What shows that the change does something.
    pub proof: Proof,
    /// Patches that the tests must notice, or must let pass.
    pub counter_probes: Vec<CounterProbe>,
    /// Switches that must make a difference.
    pub activations: Vec<Activation>,
    /// A person lets setup run for changed dependencies, whatever the mandate says.
    pub allow_dependencies: bool,
}

/// What shows that a change does something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    /// Nothing has to.
    None,
    /// Nothing has to, but a new test that `proves` offers must fail on the base's code.
    #[default]
    IfOffered,
    /// A test that fails on the base's code and passes on the candidate.
    Red,
    /// The same, and a new test must fail at an assertion.
    Assertion,
}

impl From<OrderKind> for Proof {
    fn from(kind: OrderKind) -> Self {
        match kind {
            OrderKind::Patch => Self::None,
            OrderKind::Feature | OrderKind::Hotfix => Self::Red,
            OrderKind::Bug => Self::Assertion,
        }
    }
}

impl From<&Order> for Options {
    fn from(order: &Order) -> Self {
        Self {
            proves: order.proves.clone(),
            accepted: BTreeMap::new(),
            may_change: order.may_change.clone(),
            held_out: order.held_out.clone(),
            proof: order.kind.into(),
            counter_probes: order.counter_probes.clone(),
            activations: order.activations.clone(),
            allow_dependencies: false,
        }
    }
}

impl Options {
    /// Finds what is wrong with them, before anything has run or been spent.
    pub fn validate(&self, project: &Project) -> Result<(), GateError> {
        Demands::read(self, project).map(drop)
    }
}

/// [`Options`] with their patterns compiled and their files read.
pub(crate) struct Demands<'a> {
    pub(crate) options: &'a Options,
    pub(crate) proves: Vec<TestGlob>,
    pub(crate) may_change: Patterns,
    pub(crate) held_out: Vec<HeldOutFile>,
    pub(crate) patches: Vec<(&'a CounterProbe, Vec<u8>)>,
    pub(crate) activations: Vec<(&'a Activation, Vec<u8>)>,
}

pub(crate) struct HeldOutFile {
    pub(crate) path: String,
    pub(crate) content: Vec<u8>,
    pub(crate) executable: bool,
}

impl<'a> Demands<'a> {
    pub(crate) fn read(options: &'a Options, project: &Project) -> Result<Self, GateError> {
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
        Ok(Self {
            options,
            proves: options
                .proves
                .iter()
                .map(|glob| TestGlob::new(glob))
                .collect(),
            may_change: options.may_change.clone().try_into()?,
            held_out: options
                .held_out
                .as_deref()
                .map_or(Ok(Vec::new()), |folder| held_out(folder, project))?,
            patches: patches.collect::<Result<_, GateError>>()?,
            activations: activations.collect::<Result<_, GateError>>()?,
        })
    }

    pub(crate) fn is_proved(&self, id: &str) -> bool {
        self.proves.iter().any(|glob| glob.matches(id))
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

fn held_out(named: &Path, project: &Project) -> Result<Vec<HeldOutFile>, GateError> {
    use std::os::unix::fs::PermissionsExt;

    let refuse = |reason| Err(GateError::input(named)(io::Error::other(reason)));
    let folder = named.canonicalize().map_err(GateError::input(named))?;
    let root = project
        .host
        .repo
        .root()
        .canonicalize()
        .map_err(GateError::input(named))?;
    if folder.starts_with(&root) || root.starts_with(&folder) {
        return refuse(
            "held-out tests belong in a folder outside the repository, where no worker sees them",
        );
    }
    let (mut files, mut bytes) = (Vec::new(), 0);
    let walk = walkdir::WalkDir::new(&folder)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name();
    for entry in walk
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
    {
        let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
        let (about, path) = found.map_err(|error| GateError::input(named)(error.into()))?;
        bytes += about.len();
        if bytes > HELD_OUT_BYTES {
            return refuse("it holds over 256 MiB");
        }
        if about.is_file() {
            files.push(HeldOutFile {
                content: fs::read(&path).map_err(GateError::input(&path))?,
                path: path
                    .strip_prefix(&folder)
                    .unwrap_or(&path)
                    .to_string_lossy()
                    .into(),
                executable: about.permissions().mode() & 0o100 != 0,
            });
        }
    }
    if files.is_empty() {
        return refuse("it is no folder with files in it");
    }
    Ok(files)
}

/// A glob for tests' ids. Ids are full of brackets, so those also stand for themselves.
pub struct TestGlob {
    pub(crate) written: String,
    readings: GlobSet,
}

impl TestGlob {
    /// Any text is a glob.
    pub fn new(written: &str) -> Self {
        let pieces: Vec<_> = written
            .split('*')
            .map(|piece| globset::escape(piece).replace('\\', "\\\\"))
            .collect();
        let readings = [Glob::new(written), Glob::new(&pieces.join("*"))];
        Self {
            written: written.into(),
            readings: GlobSet::new(readings.into_iter().flatten()).unwrap_or_default(),
        }
    }

    /// Whether it names the test with this id.
    pub fn matches(&self, id: &str) -> bool {
        id == self.written || self.readings.is_match(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_and_brackets_may_be_literal() {
        for (glob, id) in [
            ("*::b", "src/a.js::b"),
            ("*::t[1-2]", "a::t[1-2]"),
            ("*::t[12]", "a::t2"),
            ("*::a {", "x::a {"),
        ] {
            assert!(TestGlob::new(glob).matches(id), "{glob}");
        }
        assert!(!TestGlob::new("*::b").matches("a::bc"));
    }
}
