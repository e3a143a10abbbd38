//! Keeps secrets out of what other checks say and show.
//!
//! The host's scanners are asked for this whatever the selection and the allow comments say. They
//! report nothing here, and their fuel is not counted.

use std::collections::HashSet;
use std::sync::Arc;

use bstr::ByteSlice;
use ringfence_mask::{MASK, Scanner};
use ringfence_project::{Host, SecretScanner};

use crate::check_set::Prefilter;

/// A word that shares this many bytes in a row with a secret quotes it.
const QUOTED_BYTES: usize = 8;

/// Pieces of messages that [`may_quote`] looks for. With more, a search for secrets is as quick.
const PIECES: usize = 32;

/// Finds secrets for hiding. A scanner is loaded only for a text that holds one of its literals.
pub(crate) struct SecretSearch(Vec<(Arc<SecretScanner>, Prefilter)>);

/// The secrets of some texts.
#[derive(Default)]
pub(crate) struct Secrets {
    pieces: HashSet<Vec<u8>>,
    /// A text could not be searched, so anything may be one.
    is_unsure: bool,
}

impl SecretSearch {
    pub(crate) fn new(host: &Host) -> Self {
        let scanners = host.scanners().into_iter();
        Self(scanners.map(|it| (it, Prefilter::default())).collect())
    }

    /// All that decides what it finds.
    pub(crate) fn identity(&self) -> Vec<Vec<&str>> {
        self.0.iter().map(|(it, _)| it.identity()).collect()
    }

    pub(crate) fn search<'t>(&self, texts: impl IntoIterator<Item = &'t [u8]>) -> Secrets {
        let mut secrets = Secrets::default();
        for text in texts {
            // ASCII that was saved as UTF-16 reads as ASCII again once its NUL bytes are gone.
            let text = text.replace("\0", "");
            for (scanner, prefilter) in &self.0 {
                let literals = scanner.manifest().map_or(&[][..], |it| &it.wants.literals);
                if !literals.is_empty() && !prefilter.matches(literals.iter(), &text) {
                    continue;
                }
                match scanner.scan(&text) {
                    Some(spans) => spans.into_iter().for_each(|span| secrets.add(&text[span])),
                    None => secrets.is_unsure = true,
                }
            }
        }
        secrets
    }
}

impl Secrets {
    pub(crate) fn add(&mut self, secret: &[u8]) {
        let pieces = secret.windows(secret.len().clamp(1, QUOTED_BYTES));
        self.pieces.extend(pieces.map(Vec::from));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pieces.is_empty() && !self.is_unsure
    }

    /// Replaces each word that quotes one.
    pub(crate) fn mask(&self, message: &mut String) {
        if self.is_empty() {
            return;
        }
        let quotes = |word: &str| {
            let mut pieces = (1..=QUOTED_BYTES).flat_map(|size| word.as_bytes().windows(size));
            (self.is_unsure && word.len() > QUOTED_BYTES && !word.bytes().all(is_prose))
                || pieces.any(|piece| self.pieces.contains(piece))
        };
        let words = message
            .split(' ')
            .map(|it| if quotes(it) { MASK } else { it });
        *message = words.collect::<Vec<_>>().join(" ");
    }
}

/// Whether a word of what was said may be a quote from the text. Few are, and then the text's
/// secrets need not be known.
pub(crate) fn may_quote(said: &str, text: &[u8]) -> bool {
    let words = said.split(' ').map(str::as_bytes);
    let mut pieces = words.flat_map(|word| word.windows(QUOTED_BYTES));
    text.find_byte(0).is_some()
        || pieces.clone().nth(PIECES).is_some()
        || pieces.any(|piece| text.contains_str(piece))
}

fn is_prose(byte: u8) -> bool {
    byte.is_ascii_lowercase() || matches!(byte, b',' | b':' | b';')
}
