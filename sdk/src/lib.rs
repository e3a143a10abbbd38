//! Write plugins for ringfence.
//!
//! A plugin is a WebAssembly component of one kind: a [`check`], [`runner`], [`provider`],
//! [`agent`] or [`policy`]. Each kind's module has a trait to implement, an `export!` macro and a
//! `testing` module. The same code builds natively, so plain `cargo test` tests it.
//!
//! `ringfence plugin new NAME` makes a project around a check like this one:
//!
//! ```
//! use ringfence_sdk::check::{self, File, Findings, testing};
//!
//! check::rule! {
//!     /// Reports a tab. Indent with spaces instead.
//!     const TAB = "tab";
//! }
//!
//! ringfence_sdk::settings! {
//!     struct Tabs { width: usize = 4 }
//! }
//!
//! check::per_file!(Tabs, "Finds tabs.", [TAB], judge, fixes: true);
//!
//! fn judge(tabs: &Tabs, file: &File, findings: &mut Findings) {
//!     for span in file.find("\t") {
//!         let finding = findings.error(TAB, &file.path, "this is a tab");
//!         finding.span(span.clone()).replace(span, " ".repeat(tabs.width));
//!     }
//! }
//!
//! let file = testing::file("a.txt", "\tx\n");
//! assert_eq!(testing::fixed(&Tabs { width: 2 }, file), b"  x\n");
//! ```
//!
//! A plugin has no files, network, clock or variables: it sees what it is handed. A panic stops it,
//! and ringfence shows the message and the source line.

pub mod agent;
pub mod check;
pub mod policy;
pub mod provider;
pub mod runner;

#[doc(hidden)]
pub mod bindings;
mod settings;

pub use bindings::shared::ringfence::plugin::chat;
pub use bindings::shared::ringfence::plugin::types::{Failure, Role, Verdict};
#[doc(hidden)]
pub use serde as __serde;
pub use settings::{NoSettings, parse_settings};

/// Writes a line to the plugin's log, behind its place in the source.
///
/// `ringfence plugin test` and `cargo test` show the log, which also takes whatever `println!`,
/// `eprintln!` and `dbg!` write. Other commands drop it, though writing it still costs fuel.
///
/// ```
/// let path = "src/main.rs";
/// ringfence_sdk::log!("looking at {path}");
/// ```
#[macro_export]
macro_rules! log {
    ($($message:tt)+) => {
        ::std::eprintln!("{}:{}: {}", ::std::file!(), ::std::line!(), ::std::format_args!($($message)+))
    };
}
