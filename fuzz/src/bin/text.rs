//! The `text` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/text"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::files::<Text>(data));
