//! The `secrets` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/secrets"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::files::<Secrets>(data));
