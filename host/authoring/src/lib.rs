//! What a plugin's author does: start a [`Project`], build it, try it on its fixtures with a
//! [`CaseRunner`], and [`inspect`] the component that comes of it.

mod carried;
mod error;
mod inspect;
mod language;
mod project;
mod template;
mod trial;

pub use error::AuthoringError;
pub use inspect::{Inspection, inspect, read_component};
pub use language::Language;
pub use project::Project;
pub use trial::{CaseRunner, Mismatch, Tried, cases};
