//! The host's side of a helper process.

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use ringfence_trace::OkOrTrace;

use super::{MARK, refusal, wire};
use crate::disk::Measurement;
use crate::job::{Job, Reply};
use crate::{End, JailError, Result};

pub(crate) struct Helper {
    socket: UnixStream,
    child: Child,
}

impl Helper {
    pub(crate) fn start(job: &Job, descriptors: &[BorrowedFd]) -> Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        // In a group of its own, Ctrl-C reaches the host alone, which then ends things in order.
        let child = Command::new("/proc/self/exe")
            .arg0("ringfence-jail")
            .env_clear()
            .env(MARK, "1")
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let helper = Self { socket, child };
        wire::send(&helper.socket, job, descriptors)?;
        Ok(helper)
    }

    /// Waits for the first reply, and returns what it carries.
    pub(crate) fn ready<const N: usize>(&self) -> Result<[OwnedFd; N]> {
        let (_, descriptors) = self.reply()?;
        Ok(descriptors
            .try_into()
            .map_err(|_| io::Error::other("too many files are open"))?)
    }

    /// Waits until every process of the command is gone.
    pub(crate) fn ended(&self) -> Result<(End, Option<Measurement>)> {
        match self.reply()? {
            (Reply::Ended(end, measured), _) => Ok((end, measured)),
            (Reply::OverDisk(excess), _) => Err(JailError::Disk(excess)),
            _ => Err(io::Error::other("its helper answered out of turn").into()),
        }
    }

    /// To the helper this looks just as the host's death does.
    pub(crate) fn stop(&self) {
        self.socket.shutdown(Shutdown::Write).ok_or_trace();
    }

    fn reply(&self) -> Result<(Reply, Vec<OwnedFd>)> {
        match wire::receive(&self.socket)? {
            (Reply::Failed(failure), _) => Err(refusal::explain(failure)),
            reply => Ok(reply),
        }
    }
}

impl AsFd for Helper {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.stop();
        self.child.wait().ok_or_trace();
    }
}
