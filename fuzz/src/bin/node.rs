//! The `node` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/node"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Node>>(data));
