//! The checks with the feature `secrets`, as scanners for masking. No allow comment reaches them.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ringfence_config::Home;
use ringfence_mask::Scanner;
use ringfence_runtime::check::{
    Access, Batch, Feature, File, FileKind, Instance, Manifest, Place, Status,
};
use ringfence_runtime::{Kind, Runtime, Source, default_fuel};
use ringfence_trace::OkOrTrace;

use crate::describe;

/// Bytes that the check gets at a time, and how many more, for a credential that begins in them.
const CHUNK: usize = 4 << 20;
const OVERLAP: usize = 64 << 10;

/// One check that finds secrets in any text.
pub struct SecretScanner {
    runtime: Arc<Runtime>,
    home: Home,
    /// It is the first of these that has the feature.
    sources: Vec<Source>,
    settings: String,
    check: OnceLock<(Source, Manifest)>,
    /// Started on first use. It is kept, so masking never waits for a free instance.
    running: Mutex<Option<Instance>>,
}

impl SecretScanner {
    /// The built-in one, which no configuration turns off. Nothing is loaded until it is used.
    pub(crate) fn builtin(runtime: &Arc<Runtime>, home: &Home) -> Self {
        Self::new(
            runtime,
            home,
            runtime.builtins(Kind::Check).collect(),
            "{}".into(),
        )
    }

    pub(crate) fn new(
        runtime: &Arc<Runtime>,
        home: &Home,
        sources: Vec<Source>,
        settings: String,
    ) -> Self {
        Self {
            runtime: runtime.clone(),
            home: home.clone(),
            sources,
            settings,
            check: OnceLock::new(),
            running: Mutex::default(),
        }
    }

    /// All that decides what it finds, for a cache's key.
    pub fn identity(&self) -> Vec<&str> {
        let digests = self.sources.iter().map(Source::digest);
        digests.chain([&*self.settings]).collect()
    }

    /// What its check says about itself, unless that cannot be loaded.
    pub fn manifest(&self) -> Option<&Manifest> {
        self.check().map(|(_, manifest)| manifest)
    }

    fn check(&self) -> Option<&(Source, Manifest)> {
        let with_feature = |source: &Source| {
            let manifest =
                describe(&self.runtime, &self.home, source, &self.settings).ok_or_trace()?;
            (manifest.has(Feature::Secrets)).then(|| (source.clone(), manifest))
        };
        self.check.get().or_else(|| {
            let found = self.sources.iter().find_map(with_feature)?;
            Some(self.check.get_or_init(|| found))
        })
    }

    fn scan_chunk(&self, content: &[u8]) -> Option<Vec<Range<usize>>> {
        let (source, manifest) = self.check()?;
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let start = || {
            Instance::start(&self.runtime.load(source).ok_or_trace()?, Access::default())
                .ok_or_trace()
        };
        let mut instance = running.take().or_else(start)?;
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
            rules: &Vec::from_iter(manifest.rules.iter().map(|rule| rule.id.clone())),
            files: &[file],
            reports: &[],
        };
        let judged = instance.check(&self.settings, batch, default_fuel(content.len()));
        let judged = judged.ok_or_trace().filter(|it| it.unjudged.is_empty())?;
        *running = Some(instance);
        // Other places are in UTF-16, which the masker hands over again without its NUL bytes.
        let spans = judged.findings.into_iter().filter_map(|it| match it.place {
            Place::Bytes(span) if it.secret => Some(span.start as usize..span.end as usize),
            _ => None,
        });
        let spans = spans.filter(|span| span.start != span.end);
        spans
            .map(|span| content.get(span.clone()).map(|_| span))
            .collect()
    }
}

impl Scanner for SecretScanner {
    fn scan(&self, text: &[u8]) -> Option<Vec<Range<usize>>> {
        let mut spans = Vec::new();
        for start in (0..text.len()).step_by(CHUNK) {
            let found = self.scan_chunk(&text[start..text.len().min(start + CHUNK + OVERLAP)])?;
            spans.extend(found.iter().map(|it| start + it.start..start + it.end));
        }
        Some(spans)
    }
}
