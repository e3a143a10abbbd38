//! Takes secrets and control characters out of text, where that text enters the host.
//!
//! It enters in three places: the jail hands over what a command printed and wrote, a run records
//! an event, and the journal reads what an earlier release or another machine stored. Whatever
//! comes after those may show the text as it is.

mod escapes;
mod fields;
mod inert;
mod masker;
mod values;

pub use fields::is_masked_form;
pub use inert::{inert, is_active, make_inert};
pub use masker::{MASK, Masker, Scanner};
pub use values::{is_secret_name, logins};
