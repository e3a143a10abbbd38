//! `eval`, and the worker under another harness.

mod comparing;
mod harbor;
