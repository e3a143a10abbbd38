//! The `cargo` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/cargo"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Cargo>>(data));
