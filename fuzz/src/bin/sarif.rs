//! The `sarif` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/sarif"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::reports::<Sarif>(data));
