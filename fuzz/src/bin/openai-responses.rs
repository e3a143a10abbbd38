//! The `openai-responses` provider.

#![no_main]

include!(concat!(env!("OUT_DIR"), "/openai-responses"));

libfuzzer_sys::fuzz_target!(|data: &[u8]| ringfence_fuzz::provider::<OpenAiResponses>(data));
