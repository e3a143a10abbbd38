//! Exchanging lines with a running command.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use ringfence_jail::Pipes;
use ringfence_trace::OkOrTrace;

use crate::Cut;
use crate::watch::{POLL, Watch};

/// Bytes that may pass, both ways together, over a command's life. Past it, the command is ended.
pub(crate) const TALK_BYTES: u64 = 256 << 20;

/// Bytes after which no more lines join an event.
const EVENT_BYTES: usize = 1 << 20;

/// Bytes in one line. A longer one arrives in pieces.
const LINE_BYTES: u64 = 16 << 20;

/// How long more lines may join the first. Agents print one for each token, and each event is recorded.
const GATHER: Duration = Duration::from_millis(100);

/// Both pipes have a thread, so that a command that does not read or write cannot hold up the host.
pub(crate) struct Lines {
    input: Sender<String>,
    output: Receiver<String>,
    bytes: u64,
}

impl Lines {
    pub(crate) fn new(Pipes { stdin, stdout }: Pipes) -> io::Result<Self> {
        let (input, to_write) = mpsc::channel();
        let (was_read, output) = mpsc::sync_channel(16);
        thread::Builder::new().spawn(move || write_lines(stdin, to_write))?;
        thread::Builder::new().spawn(move || read_lines(stdout, was_read))?;
        Ok(Self {
            input,
            output,
            bytes: 0,
        })
    }

    /// Sends lines, and waits for some. There are none once the command has closed its output.
    pub(crate) fn exchange(
        &mut self,
        lines: &[String],
        watch: &mut Watch,
    ) -> Result<Vec<String>, Cut> {
        for line in lines {
            self.bytes += line.len() as u64 + 1;
            // One that no longer reads may still have something to say.
            self.input.send(format!("{line}\n")).ok_or_trace();
        }
        let (mut heard, mut size, mut first) = (Vec::new(), 0, None::<Instant>);
        while size < EVENT_BYTES && first.is_none_or(|first| first.elapsed() < GATHER) {
            watch.check()?;
            match self.output.recv_timeout(POLL) {
                Ok(line) => {
                    first.get_or_insert_with(Instant::now);
                    size += line.len() + 1;
                    heard.push(line);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.bytes += size as u64;
        Ok(heard)
    }

    pub(crate) fn is_over_limit(&self) -> bool {
        self.bytes > TALK_BYTES
    }
}

fn write_lines(mut pipe: PipeWriter, lines: Receiver<String>) -> io::Result<()> {
    lines
        .iter()
        .try_for_each(|line| pipe.write_all(line.as_bytes()))
}

fn read_lines(pipe: PipeReader, lines: SyncSender<String>) -> io::Result<()> {
    let mut pipe = BufReader::new(pipe);
    let mut line = Vec::new();
    while pipe
        .by_ref()
        .take(LINE_BYTES)
        .read_until(b'\n', &mut line)?
        > 0
    {
        let text = String::from_utf8_lossy(&line);
        if lines
            .send(text.trim_end_matches(['\r', '\n']).into())
            .is_err()
        {
            break;
        }
        line.clear();
    }
    Ok(())
}
