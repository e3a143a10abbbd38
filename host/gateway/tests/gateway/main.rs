//! The gateway with its real provider components, against servers on loopback.

mod bad_input;
mod budget;
mod endpoint;
mod hosted;
mod keys;
mod llama;
mod long_turns;
mod outages;
mod prepare;
mod reading;
mod schedules;
mod sharing;
mod support;
mod vetting;
mod waiting;
mod writing;
