//! What can be told of a stranger's file without compiling it, and so at once.

use wasmparser::{Parser, Payload};

use crate::Kind;
use crate::bindings::COMPATIBLE;

/// The largest component, in bytes. One that embeds Python has about 20 MB.
pub const MAX_WASM_BYTES: usize = 128 << 20;

/// How ELF, Mach-O and PE files start. wasmtime's precompiled components are ELF files.
const MACHINE_CODE: [&[u8]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ"];

/// The outline of a component.
#[derive(Default)]
pub(crate) struct Shape<'a> {
    exports: Vec<&'a str>,
    /// The size of all its functions, which is what compiling spends its time on.
    pub(crate) code_bytes: u64,
}

impl<'a> Shape<'a> {
    /// Reads the outline, or says what the file is instead of a component.
    pub(crate) fn read(wasm: &'a [u8]) -> Result<Self, String> {
        let reason = match wasm {
            _ if wasm.len() > MAX_WASM_BYTES => "it is over 128 MiB",
            _ if Parser::is_component(wasm) => {
                return Self::parse(wasm).map_err(|error| format!("it is damaged: {error}"));
            }
            _ if Parser::is_core_wasm(wasm) => "it is a core WebAssembly module, not a component",
            _ if wasm.starts_with(b"version https://git-lfs") => "it is a Git LFS pointer",
            _ if MACHINE_CODE.iter().any(|start| wasm.starts_with(start)) => {
                "it is not WebAssembly but precompiled machine code, which no sandbox could hold"
            }
            _ => "it is not WebAssembly",
        };
        Err(reason.into())
    }

    fn parse(wasm: &'a [u8]) -> wasmparser::Result<Self> {
        let (mut shape, mut depth) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                Payload::CodeSectionStart { size, .. } => shape.code_bytes += u64::from(size),
                Payload::ComponentExportSection(exports) if depth == 1 => {
                    for export in exports {
                        shape.exports.push(export?.name.name);
                    }
                }
                _ => {}
            }
        }
        Ok(shape)
    }

    /// The kind whose interface it exports, in any version.
    pub(crate) fn kind(&self) -> Result<Kind, String> {
        let is_exported = |kind: &Kind| {
            let mut names = self.exports.iter().map(|name| name.split('@').next());
            names.any(|name| name == Some(&kind.interface()))
        };
        let kind = Kind::ALL.into_iter().find(is_exported);
        kind.ok_or_else(|| self.lacks("ringfence:plugin/KIND-api"))
    }

    /// This kind's interface, in whichever compatible version it has, or what it exports instead.
    pub(crate) fn require(&self, kind: Kind) -> Result<&'a str, String> {
        let wanted = format!("{}@{COMPATIBLE}", kind.interface());
        let patch = |name: &str| name.strip_prefix(&wanted)?.parse::<u64>().ok();
        let found = self.exports.iter().find(|name| patch(name).is_some());
        found.copied().ok_or_else(|| self.lacks(&kind.interface()))
    }

    fn lacks(&self, wanted: &str) -> String {
        let exports = match self.exports.len() {
            0 => "nothing".into(),
            1..=8 => self.exports.join(", "),
            count => format!("{count} things"),
        };
        format!("it exports {exports}, and this ringfence needs {wanted}@{COMPATIBLE}x")
    }
}
