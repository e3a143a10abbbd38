//! The `syntax` check.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/syntax"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::files::<Syntax>(data));
