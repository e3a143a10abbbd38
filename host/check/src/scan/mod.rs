//! Runs checks over a list of files, in batches and on all cores.
//!
//! A batch's borders depend on paths alone, and each check starts afresh in each batch. So the
//! result, fuel included, is the same whichever thread takes a batch, and can be cached by batch.

mod batch;
mod cache;
mod caller;
mod handed;
mod locate;
mod plan;
mod validate;
mod view;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use ringfence_repo::{Attributes, Listed};

use crate::error::Result;
use crate::lineup::Check;
use crate::outcome::{Outcome, Outcomes};
use crate::session::Session;

pub(crate) use cache::Cache;
pub(crate) use caller::Caller;
pub(crate) use handed::Handed;
pub(crate) use view::View;

/// After this many calls that gave no result, a check is handed no more files. It is enough to
/// single out one or two files that break a check, and keeps a check that always loops cheap.
const FAULTS: usize = 4;

/// Instances that a scan may keep alive at once, which is below what the runtime's pool holds.
const INSTANCES: usize = 120;

/// Some checks, and the tree in which they judge files.
#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub(crate) session: &'a Session<'a>,
    pub(crate) checks: &'a [&'a Check],
    pub(crate) view: &'a Arc<View>,
    pub(crate) attributes: &'a Attributes,
    /// Whether the files are versions that did not last.
    pub(crate) is_history: bool,
}

/// The batches of one scan.
struct Queue {
    batches: Vec<Range<usize>>,
    order: Vec<usize>,
    next: AtomicUsize,
    /// For each batch, an outcome for each check.
    done: Vec<OnceLock<Vec<Outcome>>>,
    /// The batches in which a call faulted.
    faulted: Mutex<Vec<usize>>,
}

impl<'a> Scan<'a> {
    /// The same tree, under other checks.
    pub(crate) fn with(self, checks: &'a [&'a Check]) -> Self {
        Self { checks, ..self }
    }

    pub(crate) fn find(&self, path: &[u8]) -> Option<&'a Listed> {
        self.view.listing.find(path)
    }

    /// Judges files that are sorted by path. Findings refer to them by their place in this list.
    pub(crate) fn run(&self, files: &[&Listed], cache: Option<&Cache>) -> Result<Outcomes> {
        let queue = Queue::new(
            if self.checks.is_empty() { &[] } else { files },
            self.checks,
        );
        let cache = cache.map(|cache| cache.for_scan(self));
        let work = || {
            let mut worker = batch::Worker::new(self);
            while let Some(at) = queue.take().filter(|_| !self.session.is_over()) {
                let files = &files[queue.batches[at].clone()];
                let mut judge = || worker.judge(files, &queue.given_up_before(at, self));
                let outcomes = match &cache {
                    Some(cache) => cache.get_or_judge(files, judge),
                    None => judge().outcomes,
                };
                queue.finish(at, outcomes);
            }
        };
        self.on_cores(queue.batches.len(), work);
        self.session.go_on()?;
        Ok(queue.gather(self.checks))
    }

    fn on_cores(&self, batches: usize, work: impl Fn() + Sync) {
        if batches < 2 {
            return work();
        }
        let room = INSTANCES / (self.checks.len() + 1);
        rayon::in_place_scope(|scope| {
            for _ in 1..rayon::current_num_threads().min(batches).min(room) {
                scope.spawn(|_| work());
            }
            work();
        });
    }
}

impl Queue {
    fn new(files: &[&Listed], checks: &[&Check]) -> Self {
        let batches = plan::borders(files);
        Self {
            order: plan::order(&batches, files, checks),
            next: AtomicUsize::new(0),
            done: batches.iter().map(|_| OnceLock::new()).collect(),
            faulted: Mutex::default(),
            batches,
        }
    }

    fn take(&self) -> Option<usize> {
        self.order
            .get(self.next.fetch_add(1, Ordering::Relaxed))
            .copied()
    }

    fn finish(&self, at: usize, outcomes: Vec<Outcome>) {
        let has_faults = outcomes.iter().any(|outcome| !outcome.faults.is_empty());
        self.done[at].get_or_init(|| outcomes);
        if has_faults {
            self.faulted.lock().expect("no holder panics").push(at);
        }
    }

    /// For each check, whether it is sure that [`gather`](Self::gather) will drop its outcome.
    fn given_up_before(&self, batch: usize, scan: &Scan) -> Vec<bool> {
        let faulted = self.faulted.lock().expect("no holder panics");
        let earlier = faulted.iter().filter(|&&at| at < batch);
        let earlier = earlier.filter_map(|&at| self.done[at].get());
        let faults = |check: usize| {
            earlier
                .clone()
                .map(|it| it[check].faults.len())
                .sum::<usize>()
        };
        (0..scan.checks.len())
            .map(|it| faults(it) >= FAULTS)
            .collect()
    }

    fn gather(self, checks: &[&Check]) -> Outcomes {
        let mut totals: Vec<_> = checks.iter().map(|_| Outcome::default()).collect();
        for (batch, outcomes) in self.batches.iter().zip(self.done) {
            for (total, mut outcome) in totals
                .iter_mut()
                .zip(outcomes.into_inner().unwrap_or_default())
            {
                for found in &mut outcome.findings {
                    found.file = found.file.map(|at| batch.start + at);
                }
                if total.faults.len() < FAULTS {
                    total.absorb(outcome);
                }
            }
        }
        for total in &mut totals {
            if let Some(last) = total.faults.get(FAULTS - 1) {
                let cause = (!total.unjudged.contains(last)).then(|| last.clone());
                let reason = format!("it was handed no more files after {FAULTS} faults");
                total
                    .unjudged
                    .splice(..0, [reason].into_iter().chain(cause));
            }
        }
        checks.iter().map(|it| it.id.clone()).zip(totals).collect()
    }
}
