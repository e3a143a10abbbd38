//! The `pytest` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/pytest"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Pytest>>(data));
