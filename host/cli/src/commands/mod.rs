//! One module for each subcommand: its arguments, and a `run` that returns its exit code.

pub(crate) mod attest;
mod base;
pub(crate) mod bundle;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod decide;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod drive;
pub(crate) mod eval;
pub(crate) mod explain;
pub(crate) mod gate;
pub(crate) mod gc;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod mail;
pub(crate) mod plugin;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod stats;
pub(crate) mod status;
pub(crate) mod steer;
pub(crate) mod transfer;
pub(crate) mod trust;
pub(crate) mod watch;
