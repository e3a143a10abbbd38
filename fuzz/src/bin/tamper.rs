//! The `tamper` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/tamper"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::files::<Tamper>(data));
