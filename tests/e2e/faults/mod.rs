//! What ringfence survives: its own death, a full or read-only disk, a clock that jumps, and a hostile worker.

#![cfg(target_os = "linux")]

#[path = "../../../host/jail/tests/jail/users.rs"]
mod users;

mod alone;
mod cut_short;
mod disk;
mod isolation;
mod kills;
mod machine;
mod scene;
mod tracer;
