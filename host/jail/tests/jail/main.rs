//! Real jails, tried only against files and servers that the tests set up.

#![cfg(target_os = "linux")]

mod commands;
mod isolation;
mod limits;
mod other_user;
mod probe;
mod refusals;
mod setup;
mod support;
mod toolchains;
mod trust;
mod users;
