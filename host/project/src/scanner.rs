//! The built-in `secrets` check as the masker's scanner. No setting or allow comment reaches it.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use ringfence_mask::Scanner;
use ringfence_runtime::check::{Batch, File, FileKind, Instance, Place, Status};
use ringfence_runtime::{Kind, Runtime, default_fuel};

const SETTINGS: &str = r#"{"ignore-allows": true}"#;

/// Bytes that the check gets at a time, and how many more, for a credential that begins in them.
const CHUNK: usize = 4 << 20;
const OVERLAP: usize = 64 << 10;

pub(crate) struct SecretsCheck {
    runtime: Arc<Runtime>,
    /// Started on first use, with its rules. It is kept, so masking never waits for a free instance.
    running: Mutex<Option<(Instance, Vec<String>)>>,
}

impl SecretsCheck {
    pub(crate) fn new(runtime: Arc<Runtime>) -> Self {
        let running = Mutex::default();
        Self { runtime, running }
    }

    fn start(&self) -> Option<(Instance, Vec<String>)> {
        let source = self.runtime.builtin(Kind::Check, "secrets")?;
        let mut instance = Instance::start(&self.runtime.load(&source).ok()?, None).ok()?;
        let rules = instance.describe(SETTINGS).ok()?.rules;
        Some((instance, rules.into_iter().map(|rule| rule.id).collect()))
    }

    fn scan_chunk(&self, content: &[u8]) -> Option<Vec<Range<usize>>> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut instance, rules) = running.take().or_else(|| self.start())?;
        let file = File {
            path: "",
            kind: FileKind::File,
            status: Status::Added,
            size: content.len() as u64,
            binary: false,
            content,
            before: None,
        };
        let batch = Batch {
            rules: &rules,
            files: &[file],
            reports: &[],
        };
        let judged = instance.check(SETTINGS, batch, default_fuel(content.len()));
        let judged = judged.ok().filter(|it| it.unjudged.is_empty())?;
        *running = Some((instance, rules));
        // Other places are in UTF-16, which the masker hands over again without its NUL bytes.
        let spans = judged.findings.into_iter().filter_map(|it| match it.place {
            Place::Bytes(span) => Some(span.start as usize..span.end as usize),
            _ => None,
        });
        Some(spans.collect())
    }
}

impl Scanner for SecretsCheck {
    fn scan(&self, text: &[u8]) -> Option<Vec<Range<usize>>> {
        let mut spans = Vec::new();
        for start in (0..text.len()).step_by(CHUNK) {
            let found = self.scan_chunk(&text[start..text.len().min(start + CHUNK + OVERLAP)])?;
            spans.extend(found.iter().map(|it| start + it.start..start + it.end));
        }
        Some(spans)
    }
}
