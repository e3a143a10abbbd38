//! `ringfence plugin`, the examples, and files that are no fit component.

mod components;
mod examples;
mod features;
mod inspect;
mod projects;
mod trials;
mod versions;
