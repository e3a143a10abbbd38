//! The `anthropic` provider.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/anthropic"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::provider::<Anthropic>(data));
