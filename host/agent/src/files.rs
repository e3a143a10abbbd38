//! The files that pass between an agent and the host.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use ringfence_jail::JailError;
use ringfence_runtime::agent::{Event, NewFile};
use ringfence_workspace::Workspace;

/// Bytes in an answer. A larger one is a breakdown.
pub(crate) const ANSWER_BYTES: u64 = 1 << 20;

/// Bytes in a file that an agent component reads. A larger one is refused.
const FILE_BYTES: u64 = 16 << 20;

const ANSWER: &str = "answer.json";

/// Takes away any answer of an earlier turn, and returns where commands find this one's task.
pub(crate) fn begin(workspace: &Workspace, prompt: &str) -> io::Result<PathBuf> {
    workspace.out().remove(ANSWER)?;
    workspace
        .share("prompt.md", prompt)
        .map_err(io::Error::other)
}

/// An answer that is there but cannot be read must not pass for none, which may mean "done".
pub(crate) fn answer(workspace: &Workspace) -> Result<Option<String>, String> {
    match workspace.out().read(ANSWER, ANSWER_BYTES) {
        Ok(bytes) => Ok(Some(
            String::from_utf8_lossy(&bytes)
                .trim_start_matches('\u{feff}')
                .into(),
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(format!("cannot read {ANSWER}: {error}")),
    }
}

pub(crate) fn read(workspace: &Workspace, path: &str) -> Event {
    match workspace.tree().read(path, FILE_BYTES) {
        Ok(content) => Event::Content(content),
        Err(error) => Event::Refused(format!("cannot read {path}: {error}")),
    }
}

/// A full disk is the host's trouble, and not the agent's.
pub(crate) fn write(
    workspace: &Workspace,
    NewFile { path, content }: &NewFile,
) -> Result<Event, JailError> {
    match workspace.tree().write(path, content) {
        Ok(()) => Ok(Event::Written),
        Err(error) => (workspace.require_room())
            .map(|()| Event::Refused(format!("cannot write {path}: {error}"))),
    }
}
