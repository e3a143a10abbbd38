//! What the trace masks: the values that it was told of, and whatever looks like a credential.

use std::collections::BTreeSet;
use std::env;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use ringfence_mask::{Masker, Scanner, is_secret_name, logins};

/// Variables and their values that are yet to be learnt. A process with no trace never pays for that.
static PENDING: Mutex<BTreeSet<(String, String)>> = Mutex::new(BTreeSet::new());

/// Starts with each variable whose name or URL shows that it is a secret.
static VALUES: LazyLock<Masker> = LazyLock::new(|| {
    let masker = Masker::default();
    for (name, value) in env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if is_secret_name(&name) || logins(&value).next().is_some() {
            masker.learn(&name, &value);
        }
    }
    masker
});

static SHAPES: OnceLock<Masker> = OnceLock::new();

/// Keeps a variable's value out of the trace from now on, as [`Masker::learn`] would.
pub fn conceal(variable: &str, value: &str) {
    let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    pending.insert((variable.into(), value.into()));
}

/// Keeps what this scanner finds out of the trace, unless there is one already. Nothing else may use
/// it, since a line may be traced while a scanner is at work.
pub fn scan_with(scanner: impl Scanner + 'static) {
    SHAPES.get_or_init(|| Masker::new(scanner));
    if tracing::dispatcher::has_been_set() {
        start_scanner();
    }
}

/// A scanner may take locks to start, which whoever traces the first line might hold.
pub(crate) fn start_scanner() {
    crate::layer::unless_writing(|| drop(masked("start")));
}

/// A text as the trace would show it.
pub fn masked(text: &str) -> String {
    let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    while let Some((variable, value)) = pending.pop_first() {
        VALUES.learn(&variable, &value);
    }
    drop(pending);
    let text = VALUES.text(text);
    match SHAPES.get() {
        Some(shapes) => shapes.text(&text).into(),
        None => text.into(),
    }
}
