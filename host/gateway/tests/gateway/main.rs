//! The gateway with its real provider components, against servers on loopback.

mod bad_input;
mod budget;
mod endpoint;
mod keys;
mod llama;
mod outages;
mod prepare;
mod reading;
mod schedules;
mod sharing;
mod support;
mod vetting;
mod writing;
