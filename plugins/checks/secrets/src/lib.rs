//! The `secrets` check: finds credentials by the shapes that their issuers give them.

mod checksum;
mod index;
mod kinds;
mod placeholder;
mod private_key;
mod scan;
mod shape;
#[cfg(test)]
mod tests;

use std::ops::Range;

use encoding_rs::{UTF_16BE, UTF_16LE};
use ringfence_sdk::check::{
    self, Check, Encoding, File, Findings, Literal, Manifest, Place, Text, Wants,
};
use ringfence_sdk::{Failure, NoSettings};

struct Secrets;
check::export!(Secrets);

impl Check for Secrets {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self, Failure> {
        Ok(Self)
    }

    fn manifest(&self) -> Manifest {
        let markers = kinds::shapes().map(|(kind, shape)| Literal::of(kind.rule, shape.marker));
        let mut literals = Vec::from_iter(markers);
        literals.dedup();
        let rules = kinds::all().map(|kind| kind.rule);
        Manifest::new("Finds credentials before they are shared.", rules).wanting(Wants {
            literals,
            history: true,
            ..Wants::default()
        })
    }

    fn file(&self, file: &File, findings: &mut Findings) {
        let content = &file.content;
        report(file, content, |it| Place::Bytes(it.into()), findings);
        if !has_wide_text(content) {
            return;
        }
        // Windows PowerShell appends UTF-16 even to a file that is marked as UTF-8.
        let content = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content);
        for encoding in [UTF_16LE, UTF_16BE] {
            let text = Text::assuming(encoding, content);
            report(file, text.as_bytes(), |it| text.place(it), findings);
            // A mark overrides the encoding, so a second reading would be the same.
            if Encoding::for_bom(content).is_some() {
                break;
            }
        }
    }
}

/// Whether there is ASCII in UTF-16, with or without a mark, in text or in a program.
/// Every credential is long enough to fill one of these blocks.
fn has_wide_text(content: &[u8]) -> bool {
    const EVERY_OTHER_BYTE: u64 = 0x00ff_00ff_00ff_00ff;
    let is_wide = |block: &[u8; 16]| {
        let both = u128::from_le_bytes(*block);
        let bits = both as u64 | (both >> 64) as u64;
        let alternates = (bits & EVERY_OTHER_BYTE == 0) != (bits & !EVERY_OTHER_BYTE == 0);
        alternates && block.iter().filter(|it| it.is_ascii_graphic()).count() == 8
    };
    content.as_chunks().0.iter().any(is_wide)
}

fn report(file: &File, text: &[u8], place: impl Fn(Range<usize>) -> Place, to: &mut Findings) {
    for (kind, bytes) in scan::credentials(text) {
        let message = format!("this looks like {}", kind.name);
        to.error(kind.rule, &file.path, message).conceal().place = place(bytes);
    }
}
