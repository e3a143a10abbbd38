//! The `coverage` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/coverage"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::reports::<Coverage>(data));
