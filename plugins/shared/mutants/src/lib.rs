//! What the built-in runners share for proposing mutants and building them in.
//!
//! A runner walks a file's syntax tree and tells [`Sites`] what it meets. [`weave`] then puts many
//! mutants into the file at once, each behind a switch.

mod by_tokens;
mod operators;
mod sites;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod weave;
pub mod words;

pub use by_tokens::by_tokens;
pub use sites::{Form, Sites, Span};
pub use weave::{Insertion, Wrap, helper, insert, weave};
