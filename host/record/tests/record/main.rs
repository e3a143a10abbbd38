//! The fold, fed with events and nothing else.

mod more_tests;
mod phases;
mod properties;
mod simulation;
mod stored;
mod story;
mod transitions;
mod views;
