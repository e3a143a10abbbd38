//! What an instance writes to standard output and standard error.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::limits::{LOG_BYTES, WRITE_BYTES};

/// The last [`LOG_BYTES`] that were written. It never fills up, since a failed write makes
/// `println!` panic, and a panic's own message comes last.
#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<VecDeque<u8>>>);

impl Log {
    pub(crate) fn append(&self, bytes: &[u8]) {
        let mut kept = self.0.lock().expect("no holder panics");
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(LOG_BYTES);
        kept.drain(..excess);
    }

    /// Empties it.
    pub(crate) fn take(&self) -> String {
        let kept = std::mem::take(&mut *self.0.lock().expect("no holder panics"));
        String::from_utf8_lossy(&Vec::from(kept)).into()
    }
}

/// A full log begins in the middle of a line, and so perhaps of a secret that nothing would then know as one.
pub(crate) fn whole_lines(log: &str) -> &str {
    match log.len() < LOG_BYTES {
        true => log,
        false => log.split_once('\n').map_or("", |(_, rest)| rest),
    }
}

impl OutputStream for Log {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > WRITE_BYTES {
            return Err(StreamError::trap(
                "it wrote more at once than it was permitted",
            ));
        }
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 would use this, and that is not linked.
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}
