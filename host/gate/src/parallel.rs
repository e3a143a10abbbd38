//! Doing things side by side.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread::{self, ScopedJoinHandle};

use ringfence_trace::in_current_span;

use crate::{Purpose, Result};

/// Lets as many commands run at once as there are cores, those whose purpose comes first before the others.
#[derive(Default)]
pub(crate) struct Cores {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    taken: usize,
    /// Sorted, so that the first is served next.
    waiting: Vec<Purpose>,
}

/// The right to run one command.
pub(crate) struct CorePermit<'a>(&'a Cores);

impl Cores {
    pub(crate) fn take(&self, purpose: Purpose) -> CorePermit<'_> {
        let all = cores();
        let mut state = lock(&self.state);
        state.waiting.push(purpose);
        state.waiting.sort();
        let must_wait = |state: &mut State| state.taken >= all || state.waiting[0] < purpose;
        let mut state = self
            .changed
            .wait_while(state, must_wait)
            .expect("no holder panics");
        state.taken += 1;
        state.waiting.remove(0);
        self.changed.notify_all();
        CorePermit(self)
    }
}

impl Drop for CorePermit<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).taken -= 1;
        self.0.changed.notify_all();
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Does the same to each item, in order, with one thread for each core.
pub(crate) fn in_turns<I: Send>(
    items: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> Result<()> + Sync,
) -> Result<()> {
    let items = Mutex::new(items);
    let next = || lock(&items).next();
    each(0..cores(), |_| std::iter::from_fn(next).try_for_each(&work)).map(drop)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// A thread's result. Its panic goes on in this one.
pub(crate) fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does the same to each item, all at once. The job runner limits how many commands that starts.
pub(crate) fn each<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let threads: Vec<_> = items
            .into_iter()
            .map(|item| scope.spawn(in_current_span(|| work(item))))
            .collect();
        threads.into_iter().map(joined).collect()
    })
}
