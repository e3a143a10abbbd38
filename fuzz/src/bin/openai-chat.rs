//! The `openai-chat` provider.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/openai-chat"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::provider::<OpenAiChat>(data));
