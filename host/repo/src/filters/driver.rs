//! The filter programs in the user's git configuration. They run in the user's checkout, so a
//! script that one names is the user's own version.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use bstr::{BString, ByteSlice};
use ringfence_trace::OkOrTrace;

use super::process::Process;
use crate::users_git::run;
use crate::{Repo, RepoError, Result};

/// Bytes at the end of a failed filter's complaints that are shown.
const SHOWN: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Clean,
    Smudge,
}

/// One `[filter "NAME"]` section.
#[derive(Clone, Debug, Default)]
pub(super) struct Driver {
    clean: Option<BString>,
    smudge: Option<BString>,
    process: Option<BString>,
    pub(super) required: bool,
}

pub(super) struct Drivers<'a> {
    repo: &'a Repo,
    pub(super) all: BTreeMap<String, Driver>,
    /// Each with the file that takes its standard error.
    running: HashMap<(String, Direction), (Process, File)>,
}

impl Driver {
    pub(super) fn commands(&self) -> impl Iterator<Item = &BString> {
        (self.clean.iter().chain(&self.smudge)).chain(&self.process)
    }

    pub(super) fn cleans(&self) -> bool {
        self.clean.is_some() || self.process.is_some()
    }
}

impl<'a> Drivers<'a> {
    /// Asks git, since libgit2 reads neither `git -c` nor `GIT_CONFIG_COUNT`.
    pub(super) fn read(repo: &'a Repo) -> Result<Self> {
        let listed = run(repo.users_git().args(["config", "--list", "-z"]))?;
        let mut all = BTreeMap::<String, Driver>::new();
        for setting in listed.split_str("\0") {
            let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b"true"));
            let key = key.strip_prefix(b"filter.");
            let Some((name, key)) = key.and_then(|key| key.rsplit_once_str(".")) else {
                continue;
            };
            let driver = all.entry(name.to_str_lossy().into()).or_default();
            let command = (!value.is_empty()).then(|| value.into());
            match key {
                b"clean" => driver.clean = command,
                b"smudge" => driver.smudge = command,
                b"process" => driver.process = command,
                b"required" => driver.required = git2::Config::parse_bool(value)?,
                _ => {}
            }
        }
        Ok(Self {
            repo,
            all,
            running: HashMap::new(),
        })
    }

    /// Passes a file through a filter. One that has no program for this direction copies it, unless
    /// it is required.
    pub(super) fn apply(
        &mut self,
        (name, direction): (&str, Direction),
        path: &Path,
        content: &mut (dyn Read + Send),
        result: &mut dyn Write,
    ) -> Result<()> {
        let driver = self.all.get(name).cloned().unwrap_or_default();
        let (action, single) = match direction {
            Direction::Clean => ("clean", &driver.clean),
            Direction::Smudge => ("smudge", &driver.smudge),
        };
        let key = (name.to_owned(), direction);
        let (process, mut errors) = match self.running.remove(&key) {
            Some((process, errors)) => (Some(process), errors),
            None => (None, tempfile::tempfile().map_err(RepoError::at(path))?),
        };
        let shell = |script: &[u8]| self.shell(script, direction, &errors);
        let (path_bytes, mut kept) = (path.as_os_str().as_bytes(), None);
        let attempt = || {
            if let Some(script) = &driver.process {
                let mut process =
                    process.map_or_else(|| Process::start(&mut shell(script)?), Ok)?;
                if process.can(action) {
                    process.apply(action, path_bytes, content, result)?;
                    kept = Some(process);
                    return Ok(());
                }
            } else if let Some(script) = single {
                return run_once(shell(&with_path(script, path_bytes))?, content, result);
            }
            match driver.required {
                true => Err(io::Error::other(format!(
                    "it is required and cannot {action}"
                ))),
                false => io::copy(content, result).map(drop),
            }
        };
        let outcome = attempt().map_err(|error| RepoError::Filter {
            name: name.into(),
            path: path.into(),
            said: complaint(&mut errors).unwrap_or_else(|| error.to_string()),
        });
        self.running.extend(kept.map(|it| (key, (it, errors))));
        outcome
    }

    fn shell(&self, script: &[u8], direction: Direction, errors: &File) -> io::Result<Command> {
        let mut shell = self.repo.users_program("sh");
        shell.arg("-c").arg(OsStr::from_bytes(script));
        shell.stderr(errors.try_clone()?);
        // Ctrl-C must not cost the snapshot of interrupted work. A smudge may have to ask for a login.
        if direction == Direction::Clean {
            shell.process_group(0);
        }
        Ok(shell)
    }
}

fn run_once(
    mut shell: Command,
    content: &mut (dyn Read + Send),
    result: &mut dyn Write,
) -> io::Result<()> {
    let mut child = (shell.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
    let mut input = child.stdin.take().expect("it is piped");
    let mut output = child.stdout.take().expect("it is piped");
    let copied = std::thread::scope(|scope| {
        let writer = scope.spawn(move || io::copy(content, &mut input));
        let read = io::copy(&mut output, result);
        drop(output);
        match writer.join().expect("copying does not panic") {
            // A filter need not read all of its input.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => read,
        }
    });
    let status = child.wait()?;
    copied?;
    match status.success() {
        true => Ok(()),
        false => Err(io::Error::other(status.to_string())),
    }
}

/// Puts the path, quoted for the shell, in place of `%f`.
fn with_path(script: &[u8], path: &[u8]) -> Vec<u8> {
    let quoted = [b"'", &path.replace("'", r"'\''")[..], b"'"].concat();
    let parts = script.split_str("%%").map(|it| it.replace("%f", &quoted));
    bstr::join("%", parts)
}

fn complaint(errors: &mut File) -> Option<String> {
    let mut said = Vec::new();
    errors.rewind().ok_or_trace()?;
    errors.read_to_end(&mut said).ok_or_trace()?;
    let end = said[said.len().saturating_sub(SHOWN)..].to_str_lossy();
    Some(Vec::from_iter(end.split_whitespace()).join(" ")).filter(|it| !it.is_empty())
}
