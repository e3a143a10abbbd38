//! The `go` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/go"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Go>>(data));
