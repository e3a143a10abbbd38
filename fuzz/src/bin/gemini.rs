//! The `gemini` provider.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/gemini"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::provider::<Gemini>(data));
