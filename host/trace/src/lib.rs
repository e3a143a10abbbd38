//! The host's trace: on standard error when that is asked for, and in a log file for each run.
//!
//! The other crates use `tracing`'s macros, and need not think of secrets: each line is masked as it
//! is written. Until [`to_standard_error`] or [`run_span`] is called, a macro costs one comparison.

mod layer;
mod log_file;
mod secrets;

use std::error::Error;
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::iter::successors;
use std::panic::Location;
use std::time::{Duration, Instant};

use tracing::{Level, Span};

pub use layer::{run_span, to_standard_error};
pub use secrets::{conceal, masked, scan_with};

/// For an error that the caller can go on without.
pub trait OkOrTrace<T> {
    /// As [`Result::ok`], but the trace gets the error and the place of this call.
    fn ok_or_trace(self) -> Option<T>;
}

impl<T, E: Into<Box<dyn Error>>> OkOrTrace<T> for Result<T, E> {
    #[track_caller]
    fn ok_or_trace(self) -> Option<T> {
        let at = Location::caller();
        self.map_err(|error| {
            if tracing::enabled!(Level::DEBUG) {
                trace_discarded(&*error.into(), at);
            }
        })
        .ok()
    }
}

fn trace_discarded(error: &(dyn Error + 'static), at: &Location) {
    let causes = || successors(Some(error), |&error| error.source());
    let text = Vec::from_iter(causes().map(ToString::to_string)).join(": ");
    let mut system = causes().filter_map(|cause| cause.downcast_ref::<io::Error>());
    // Looking for a file that need not be there is so common that it would bury the rest.
    if system.any(|cause| cause.kind() == ErrorKind::NotFound) {
        tracing::trace!("ignored at {at}: {text}");
    } else {
        tracing::debug!("ignored at {at}: {text}");
    }
}

/// Wraps work for another thread, so that its trace belongs to this thread's run and span.
pub fn in_current_span<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let span = Span::current();
    move || span.in_scope(work)
}

/// Takes a lock that others may hold, in a span that shows how long that took.
pub fn locking<T>(what: impl Display, take: impl FnOnce() -> T) -> T {
    let asked = Instant::now();
    let taken = tracing::trace_span!("lock", %what).in_scope(take);
    // Most take microseconds, and would bury the rest of a run's log.
    if asked.elapsed() > Duration::from_millis(10) {
        tracing::debug!("waited {:.1?} for the lock on {what}", asked.elapsed());
    }
    taken
}

#[cfg(test)]
mod tests;
