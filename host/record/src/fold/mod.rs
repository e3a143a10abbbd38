//! How events make a [`Run`], and what a run needs next.

mod amended;
mod apply;
mod base;
mod candidate;
mod import;
mod mail;
mod next;
mod run;
mod stage;
mod steering;
mod turn;

pub use apply::*;
pub use base::*;
pub use next::*;
pub use run::*;
pub use stage::*;
pub use turn::*;
