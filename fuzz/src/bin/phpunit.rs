//! The `phpunit` runner.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/phpunit"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::runner::<BuiltIn<Phpunit>>(data));
