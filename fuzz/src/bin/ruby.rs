//! The `ruby` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/ruby"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Ruby>>(data));
