//! The components under `plugins/`, embedded as WebAssembly and as machine code.
//!
//! The build script makes both, so the first run after installing compiles nothing.

use ringfence_runtime::{Builtin, Kind, Pages};

/// Every built-in, sorted by kind and id.
// SAFETY: the build script pairs each component with what wasmtime made of it.
pub static ALL: &[Builtin] = unsafe { &include!(concat!(env!("OUT_DIR"), "/builtins.rs")) };
