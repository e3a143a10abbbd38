//! What the built-in providers share: reading streams, sorting errors, vetting an outside agent's
//! request, and the two OpenAI formats, which more than one of them speaks.

pub mod chat;
pub mod echo;
pub mod json;
pub mod openai;
pub mod responses;
pub mod vet;

mod call;
mod errors;
mod extra;
mod reading;
mod sse;

pub use call::{Call, ParsedReply, Reader, Ready};
pub use extra::{Extra, WebSettings};

use ringfence_sdk::provider::{Class, Refusal, Trouble};

/// A failed call, with no wait of its own.
pub fn trouble(class: Class, message: impl Into<String>) -> Trouble {
    Trouble {
        class,
        message: message.into(),
        wait_milliseconds: None,
    }
}

/// A refusal's reason, worded so that whoever reads the agent's output knows who refused.
pub fn signed(refusal: &Refusal) -> String {
    format!("ringfence: {}", refusal.reason())
}

/// A count of reasoning tokens that leaves room for an answer under this cap.
pub fn thinking_under(wanted: u64, cap: u32) -> u64 {
    let cap = u64::from(cap);
    if wanted < cap { wanted } else { cap * 3 / 4 }
}

/// Joins messages of one role that follow each other and drops empty ones, as some APIs demand.
pub fn alternate<P>(
    messages: impl Iterator<Item = (&'static str, Vec<P>)>,
) -> Vec<(&'static str, Vec<P>)> {
    let mut turns: Vec<(&str, Vec<P>)> = Vec::new();
    for (role, parts) in messages.filter(|(_, parts)| !parts.is_empty()) {
        match turns.last_mut() {
            Some((last, so_far)) if *last == role => so_far.extend(parts),
            _ => turns.push((role, parts)),
        }
    }
    turns
}
