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
mod outline;
mod reading;
mod reset;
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

/// The first two numbers in a model's name: `(4, 5)` for `claude-haiku-4-5-20251001` or `gpt-4.5`.
pub fn version(name: &str) -> Option<(u8, u8)> {
    let words = name.split(|letter: char| !letter.is_ascii_digit());
    let mut numbers = words.filter(|word| !word.is_empty()).map(str::parse);
    let major = numbers.next()?.ok()?;
    // A date is too large to be taken for the second.
    Some((major, numbers.next().and_then(Result::ok).unwrap_or(0)))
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
