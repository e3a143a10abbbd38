use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::limits::{MEMORY_BYTES, RETURN_BYTES};

/// Why a call into a component gave no result. Each reads on from the component's name.
///
/// After any but [`Settings`](Self::Settings) and [`Input`](Self::Input), the instance is spent.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, thiserror::Error)]
pub enum Fault {
    /// It used all of this much fuel.
    #[error("ran out of fuel (limit {0})")]
    OutOfFuel(u64),
    /// It grew past the memory limit.
    #[error("ran out of memory (limit {} MiB)", MEMORY_BYTES >> 20)]
    OutOfMemory,
    /// Its result is past the size limit.
    #[error("returned too much (limit {} MiB)", RETURN_BYTES >> 20)]
    ReturnedTooMuch,
    /// It used a capability that it was not granted.
    #[error("used the {0}, which it was not granted")]
    Denied(String),
    /// It needs this, which a later version of the interface may have.
    #[error(
        "needs {0}, which this ringfence lacks; upgrade ringfence, or build it with this version's SDK"
    )]
    Unsupported(String),
    /// It trapped or panicked, with this reason.
    #[error("crashed: {0}")]
    Crashed(String),
    /// It says that its `settings` are wrong, which is a configuration error.
    #[error("refused its settings: {0}")]
    Settings(String),
    /// It says that it cannot make sense of its input.
    #[error("refused its input: {0}")]
    Input(String),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Settings(reason) => Self::Settings(reason),
            Failure::Input(reason) => Self::Input(reason),
        }
    }
}

impl Fault {
    /// Sorts wasmtime's error. A panic's message is in the `log` of the call.
    pub(crate) fn classify(error: &wasmtime::Error, fuel: u64, log: &str) -> Self {
        if let Some(fault) = error.downcast_ref::<Self>() {
            return fault.clone();
        }
        if error.downcast_ref() == Some(&wasmtime::Trap::OutOfFuel) {
            return Self::OutOfFuel(fuel);
        }
        let cause = error.root_cause().to_string();
        // wasmtime keeps this error's type private.
        if cause.starts_with("too much data is being copied") {
            return Self::ReturnedTooMuch;
        }
        Self::Crashed(match (last_panic(log), log.trim_end().lines().last()) {
            (Some(panic), _) => panic,
            (None, Some(line)) => format!("{cause}; the last line of its log is: {line}"),
            (None, None) => cause,
        })
    }
}

/// `panicked at FILE:LINE:COLUMN: MESSAGE`, on one line. Rust words a panic so, and the SDKs for
/// other languages follow it.
fn last_panic(log: &str) -> Option<String> {
    let lines = log[log.rfind("panicked at ")?..].lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("note: run with"));
    Some(Vec::from_iter(lines).join(" "))
}
