//! The `mutation` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/mutation"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::reports::<Mutation>(data));
