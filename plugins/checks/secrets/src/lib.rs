//! The `secrets` check: finds credentials by the shapes that their issuers give them.

mod checksum;
mod database;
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
use ringfence_sdk::Failure;
use ringfence_sdk::check::{
    self, Check, Encoding, Feature, File, Findings, Literal, Manifest, Place, Text, Wants,
};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Secrets {
    /// Report a credential even on a line whose comment allows it.
    ignore_allows: bool,
}
check::export!(Secrets);

impl Check for Secrets {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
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

    fn features(&self) -> Vec<Feature> {
        vec![Feature::Secrets]
    }

    fn file(&self, file: &File, findings: &mut Findings) {
        let content = &file.content;
        self.report(file, content, |it| Place::Bytes(it.into()), findings);
        if !has_wide_text(content) {
            return;
        }
        // Windows PowerShell appends UTF-16 even to a file that is marked as UTF-8.
        let content = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content);
        for encoding in [UTF_16LE, UTF_16BE] {
            let text = Text::assuming(encoding, content);
            self.report(file, text.as_bytes(), |it| text.place(it), findings);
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

impl Secrets {
    fn report(
        &self,
        file: &File,
        text: &[u8],
        place: impl Fn(Range<usize>) -> Place,
        to: &mut Findings,
    ) {
        for (kind, bytes) in scan::credentials(text, self.ignore_allows) {
            let message = format!("this looks like {}", kind.name);
            to.error(kind.rule, &file.path, message).conceal().place = place(bytes);
        }
    }
}
