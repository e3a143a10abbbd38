//! The `references` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/references"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::files::<References>(data));
