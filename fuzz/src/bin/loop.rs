//! The `loop` agent.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/loop"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::agent::<Loop>(None, data));
