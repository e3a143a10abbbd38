//! The `acp` agent.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/acp"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::agent::<Client>(Some("acp"), data));
