//! End-to-end tests: each runs the binary in a repository and a home of its own.

mod support;

mod agents;
mod backlog;
mod brief;
mod check;
mod evidence;
mod faults;
mod gate;
mod gateway;
mod hook;
mod init;
mod jail;
mod run;
mod runtime;
mod trust;
