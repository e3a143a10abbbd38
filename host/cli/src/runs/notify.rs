//! Runs the `--notify` command, which may take as long as it likes and holds up nothing.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::progress::Progress;
use crate::error::CliError;
use crate::terminal;

/// How long commands are waited for before ringfence exits. A slower one goes on by itself.
const GRACE: Duration = Duration::from_secs(5);

const POLL: Duration = Duration::from_millis(5);

pub(super) struct Notifier {
    command: String,
    started: Mutex<Vec<JoinHandle<()>>>,
}

impl Notifier {
    pub(super) fn new(command: &str) -> Self {
        Self {
            command: command.into(),
            started: Mutex::default(),
        }
    }

    /// Starts the command with this on its standard input.
    pub(super) fn send(&self, input: &str) {
        let waiting = self.start(input).and_then(|(child, output)| {
            thread::Builder::new().spawn(move || finish(child, output).unwrap_or_else(report))
        });
        let mut started = self.started.lock().unwrap_or_else(PoisonError::into_inner);
        started.retain(|it| !it.is_finished());
        started.extend(waiting.map_err(report));
    }

    /// It gets files, since a pipe that it kept open would hold up whoever reads ringfence's output.
    fn start(&self, input: &str) -> io::Result<(Child, File)> {
        let (mut stdin, output) = (tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.command]).stdin(stdin);
        shell
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        Ok((shell.spawn()?, output))
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        let started = self
            .started
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let end = Instant::now() + GRACE;
        while !started.iter().all(JoinHandle::is_finished) {
            if Instant::now() >= end {
                return terminal::tell("The `--notify` command is left to finish by itself.\n");
            }
            thread::sleep(POLL);
        }
    }
}

fn finish(mut child: Child, mut output: File) -> io::Result<()> {
    let status = child.wait()?;
    output.rewind()?;
    Progress::around(|| io::copy(&mut output, &mut io::stderr()))?;
    match status.success() {
        true => Ok(()),
        false => Err(io::Error::other(status.to_string())),
    }
}

/// The run's own exit code matters more.
fn report(error: io::Error) {
    let error = CliError::inconclusive("the `--notify` command failed").because(&error);
    Progress::around(|| error.report());
}
