//! What shows a fault of ringfence's own: the trace on standard error, and the report of a panic.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use ringfence_trace::in_current_span;
use tracing::level_filters::LevelFilter;

use crate::error::CliError;
use crate::exit::Exit;

const VARIABLE: &str = "RINGFENCE_LOG";

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

/// Has the trace written to standard error, if the environment asks for that.
pub(crate) fn start_trace() -> Result<(), CliError> {
    let Some(value) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(());
    };
    let value = value.to_string_lossy();
    let level: LevelFilter = value.parse().map_err(|_| {
        CliError::usage(format_args!("{VARIABLE} is `{value}`, which is no level"))
            .hint("set it to error, warn, info, debug or trace, or unset it")
    })?;
    ringfence_trace::to_standard_error(level);
    Ok(())
}

/// Does a command's work. A panic in any thread is reported, and makes it inconclusive at best.
pub(crate) fn catching_panics(work: impl FnOnce() -> Exit) -> Exit {
    panic::set_hook(Box::new(report));
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(exit) if !has_panicked() => exit,
        Ok(Exit::Fail) => Exit::Fail,
        _ => Exit::Inconclusive,
    }
}

pub(crate) fn has_panicked() -> bool {
    HAS_PANICKED.load(Ordering::Relaxed)
}

fn report(panic: &PanicHookInfo) {
    // One panic brings on others in the threads that wait for its own.
    let is_first = !HAS_PANICKED.swap(true, Ordering::Relaxed);
    let place = (panic.location()).map_or("an unknown place".into(), ToString::to_string);
    let place = format!("version {} panicked at {place}", env!("CARGO_PKG_VERSION"));
    let mut words = format!("{place}: {}", panic.payload_as_str().unwrap_or_default());
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        words += &format!("\n{backtrace}");
    }
    let cause = trace_and_mask(words).unwrap_or(place);
    if is_first {
        CliError::inconclusive("ringfence crashed; this is a fault of ringfence, and none of yours")
            .cause(cause)
            .hint(
                "please report it, with what the command prints under `RINGFENCE_LOG=debug`, \
                 and a run's log from `ringfence/logs` in the git directory\n\
                 what was recorded is kept: `ringfence status` lists the runs, and `ringfence resume RUN` goes on",
            )
            .report();
    }
}

/// This takes another thread, as the one that panicked may hold what masking needs.
fn trace_and_mask(words: String) -> Option<String> {
    const STACK_BYTES: usize = 8 << 20;
    let (done, masked) = mpsc::channel();
    let work = in_current_span(move || {
        tracing::error!("{words}");
        done.send(ringfence_trace::masked(&words))
    });
    let thread = thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(work).ok()?;
    masked.recv_timeout(Duration::from_secs(5)).ok()
}
