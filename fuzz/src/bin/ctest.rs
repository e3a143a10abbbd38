//! The `ctest` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/ctest"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Ctest>>(data));
