//! Keeps secrets out of what other checks say and show.
//!
//! The built-in `secrets` check is asked for this whatever the configuration, the selection and
//! the allow comments say. It reports nothing here, and its fuel is not counted.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use bstr::ByteSlice;
use ringfence_mask::MASK;
use ringfence_project::Host;
use ringfence_runtime::check::{Batch, File, FileKind, Instance, Place, Status};
use ringfence_runtime::{Kind, Source, default_fuel};

use crate::lineup::{Check, describe};

/// A word that shares this many bytes in a row with a secret quotes it.
const QUOTED_BYTES: usize = 8;

/// Pieces of messages that [`may_quote`] looks for. With more, a search for secrets is as quick.
const PIECES: usize = 32;

/// Finds secrets for hiding.
pub(crate) struct Guard<'a> {
    host: &'a Host,
    pub(crate) source: Option<Source>,
    check: OnceLock<Option<Check>>,
}

/// The secrets of some texts.
#[derive(Default)]
pub(crate) struct Secrets {
    pieces: HashSet<Vec<u8>>,
    /// A text could not be searched, so anything may be one.
    is_unsure: bool,
}

impl<'a> Guard<'a> {
    pub(crate) fn new(host: &'a Host) -> Self {
        Self {
            host,
            source: host.runtime.builtin(Kind::Check, "secrets"),
            check: OnceLock::new(),
        }
    }

    /// Whether this is the check that finds the secrets, whose own messages quote nothing.
    pub(crate) fn is(&self, check: &Check) -> bool {
        (self.source.as_ref()).is_some_and(|own| own.digest() == check.source.digest())
    }

    pub(crate) fn search<'t>(&self, texts: impl IntoIterator<Item = &'t [u8]>) -> Secrets {
        let mut secrets = Secrets::default();
        let mut instance = None;
        for text in texts {
            // ASCII that was saved as UTF-16 reads as ASCII again once its NUL bytes are gone.
            let text = text.replace("\0", "");
            match self.find(&text, &mut instance) {
                Some(spans) => spans.into_iter().for_each(|span| secrets.add(&text[span])),
                None => secrets.is_unsure = true,
            }
        }
        secrets
    }

    /// Where a text's secrets are, or none if it could not be searched.
    fn find(&self, text: &[u8], instance: &mut Option<Instance>) -> Option<Vec<Range<usize>>> {
        let check = self.check.get_or_init(|| self.describe()).as_ref()?;
        if !check.may_match_literal(text) {
            return Some(Vec::new());
        }
        let content = text.replace(":allow", ":     ");
        let file = File {
            path: "",
            kind: FileKind::File,
            status: Status::Added,
            size: content.len() as u64,
            binary: false,
            content: &content,
            before: None,
        };
        let batch = Batch {
            rules: &check.rules,
            files: &[file],
            reports: &[],
        };
        let plugin = self.host.runtime.load(&check.source).ok()?;
        let mut running = (instance.take()).or_else(|| Instance::start(&plugin, None).ok())?;
        let judged = running.check(&check.settings, batch, default_fuel(content.len()));
        let judged = judged.ok().filter(|it| it.unjudged.is_empty())?;
        *instance = Some(running);
        let spans = judged
            .findings
            .into_iter()
            .map(|finding| match finding.place {
                Place::Bytes(span) => Some(span.start as usize..span.end as usize),
                _ => None,
            });
        spans.collect()
    }

    fn describe(&self) -> Option<Check> {
        let source = self.source.as_ref()?;
        let manifest = describe(&self.host.runtime, &self.host.home, source, "{}").ok()?;
        Some(Check::new(source.name(), source, "{}".into(), manifest))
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
