//! Git's protocol for a filter that stays running, as gitattributes(5) describes it.

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use ringfence_trace::OkOrTrace;

/// The most bytes of one packet, less its four digits of length.
const PAYLOAD: u64 = 65516;

pub(super) struct Process {
    // Closing it tells the filter to end, so it is dropped before `_child` is waited for.
    input: BufWriter<ChildStdin>,
    output: BufReader<ChildStdout>,
    _child: Waited,
    capabilities: Vec<Vec<u8>>,
}

struct Waited(Child);

impl Drop for Waited {
    fn drop(&mut self) {
        self.0.wait().ok_or_trace();
    }
}

impl Process {
    pub(super) fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = (command.stdin(Stdio::piped()).stdout(Stdio::piped())).spawn()?;
        let mut process = Self {
            input: BufWriter::new(child.stdin.take().expect("it is piped")),
            output: BufReader::new(child.stdout.take().expect("it is piped")),
            _child: Waited(child),
            capabilities: Vec::new(),
        };
        process.send_list(&[b"git-filter-client", b"version=2"])?;
        if process.list()? != [&b"git-filter-server"[..], b"version=2"] {
            return Err(io::Error::other("it does not speak git's filter protocol"));
        }
        process.send_list(&[b"capability=clean", b"capability=smudge"])?;
        process.capabilities = process.list()?;
        Ok(process)
    }

    pub(super) fn can(&self, action: &str) -> bool {
        let wanted = format!("capability={action}").into_bytes();
        self.capabilities.contains(&wanted)
    }

    /// Has it `clean` or `smudge` one file. After an error it must not be used again.
    pub(super) fn apply(
        &mut self,
        action: &str,
        path: &[u8],
        content: &mut dyn Read,
        result: &mut dyn Write,
    ) -> io::Result<()> {
        let command = format!("command={action}");
        self.send_list(&[command.as_bytes(), &[b"pathname=", path].concat()])?;
        let mut chunk = Vec::new();
        while content.take(PAYLOAD).read_to_end(&mut chunk)? > 0 {
            self.send(&chunk)?;
            chunk.clear();
        }
        self.send_list(&[])?;
        self.require_success(false)?;
        while let Some(chunk) = self.packet()? {
            result.write_all(&chunk)?;
        }
        self.require_success(true)
    }

    /// After the content, a list with no status leaves the first one standing.
    fn require_success(&mut self, by_default: bool) -> io::Result<()> {
        let list = self.list()?;
        let status = list.iter().rev().find_map(|it| it.strip_prefix(b"status="));
        match status.map_or(by_default, |status| status == b"success") {
            true => Ok(()),
            false => Err(io::Error::other("it refused the file")),
        }
    }

    fn send(&mut self, payload: &[u8]) -> io::Result<()> {
        write!(self.input, "{:04x}", payload.len() + 4)?;
        self.input.write_all(payload)
    }

    fn send_list(&mut self, lines: &[&[u8]]) -> io::Result<()> {
        for line in lines {
            self.send(&[line, &b"\n"[..]].concat())?;
        }
        self.input.write_all(b"0000")?;
        self.input.flush()
    }

    /// `None` for the flush packet that ends a list or a file.
    fn packet(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut digits = [0; 4];
        self.output.read_exact(&mut digits)?;
        match usize::from_str_radix(&String::from_utf8_lossy(&digits), 16) {
            Ok(0) => Ok(None),
            Ok(length @ 4..) => {
                let mut payload = vec![0; length - 4];
                self.output.read_exact(&mut payload).map(|()| Some(payload))
            }
            _ => Err(io::Error::other("it sent a malformed packet")),
        }
    }

    fn list(&mut self) -> io::Result<Vec<Vec<u8>>> {
        let mut lines = Vec::new();
        while let Some(mut line) = self.packet()? {
            line.pop_if(|last| *last == b'\n');
            lines.push(line);
        }
        Ok(lines)
    }
}
