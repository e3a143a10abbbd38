//! The `maven` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/maven"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Maven>>(data));
