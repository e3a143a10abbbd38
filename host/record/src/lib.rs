//! What is stored of a run, and what follows from that.
//!
//! [`Event`]s fold into a [`Run`], which names the host's next [`Action`]. A [`RunView`] is the run
//! as people and programs see it. Nothing here touches a file, a lock, a clock or a process.

mod fold;
mod stored;
mod view;
mod words;

pub use fold::*;
pub use stored::*;
pub use view::*;
pub use words::*;
