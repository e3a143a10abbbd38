//! The `plan` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/plan"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::files::<Plan>(data));
