//! The settings that decide what machine code a component becomes.
//!
//! The host and the build script that precompiles the built-ins share them. They also share this
//! crate's dependencies, so that Cranelift is built once: see its `Cargo.toml`.

use wasmtime::Config;

/// Metered, and with the same results on every processor.
pub fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .wasm_memory64(false)
        // Faults are reported by kind, so tables for backtraces would only slow loading.
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false);
    config
}
