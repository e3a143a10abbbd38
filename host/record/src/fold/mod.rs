//! How events make a [`Run`], and what a run needs next.

mod amended;
mod apply;
mod base;
mod candidate;
mod import;
mod installed;
mod mail;
mod more_tests;
mod next;
mod phase;
mod run;
mod stage;
mod steering;
mod turn;

pub use amended::*;
pub use base::*;
pub use mail::*;
pub use next::*;
pub use phase::*;
pub use run::*;
pub use stage::*;
pub use turn::*;
