//! Prepared bases and workspaces, over real repositories and in real jails.

#![cfg(target_os = "linux")]

mod copies;
mod files;
mod git;
#[path = "../../../jail/tests/jail/other_user.rs"]
mod other_user;
mod preparing;
mod real_toolchains;
mod snapshots;
mod support;
#[path = "../../../jail/tests/jail/users.rs"]
mod users;
mod working_tree;
