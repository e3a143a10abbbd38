//! The fold, fed with events and nothing else.

mod phases;
mod properties;
mod simulation;
mod stored;
mod story;
mod transitions;
mod views;
