//! Servers, such as databases, that run on a cell's loopback beside its commands.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use ringfence_config::ServiceConfig;
use ringfence_record::last_lines;
use serde::{Deserialize, Serialize};

use crate::{Cell, Command, End, Outcome, Process, Result};

const POLL: Duration = Duration::from_millis(50);
/// A service ends with those who need it, and has no limit of its own.
const LIFETIME: Duration = Duration::from_hours(24 * 365);
const SHOWN_LINES: usize = 30;

/// What a cell's commands know of its services.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Served {
    /// Their names, which lead to the loopback as a container's name leads to it under Compose.
    pub(crate) hosts: Vec<String>,
    pub(crate) variables: BTreeMap<String, String>,
}

/// Running services. Dropping this ends them.
pub struct Services<'a> {
    cell: &'a Cell,
    running: Vec<(&'a str, Process)>,
}

impl Cell {
    /// Starts these services, and waits until each is ready. Commands get their variables from now on.
    ///
    /// If one does not get ready, the inner error stands for a command that needed it.
    pub fn serve<'a>(
        &'a self,
        configs: &'a BTreeMap<String, ServiceConfig>,
        cancel: &AtomicBool,
    ) -> Result<Result<Services<'a>, Outcome>> {
        let started = Instant::now();
        let is_a_host = |name: &&String| {
            name.chars()
                .all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
        };
        *self.served() = Served {
            hosts: configs.keys().filter(is_a_host).cloned().collect(),
            variables: configs.values().flat_map(|it| it.env.clone()).collect(),
        };
        let mut services = Services {
            cell: self,
            running: Vec::new(),
        };
        for (name, config) in configs {
            // All of a command's processes end with it, also those of a server that went into the background.
            let script = format!("(\n{}\n) && exec sleep {}", config.run, LIFETIME.as_secs());
            let process = self.start_offline(&Command::new(script, LIFETIME))?;
            services.running.push((name, process));
        }
        for (at, config) in configs.values().enumerate() {
            if let Some(report) = services.wait_for(at, config, started, cancel)? {
                return Ok(Err(Outcome {
                    end: match cancel.load(Ordering::Relaxed) {
                        true => End::Cancelled,
                        false => End::NoService,
                    },
                    output: report.into(),
                    elapsed: started.elapsed(),
                }));
            }
        }
        Ok(Ok(services))
    }
}

impl Services<'_> {
    /// Returns what went wrong, if it does not get ready.
    fn wait_for(
        &mut self,
        at: usize,
        config: &ServiceConfig,
        started: Instant,
        cancel: &AtomicBool,
    ) -> Result<Option<String>> {
        loop {
            let left = config.timeout.saturating_sub(started.elapsed());
            let asked = self
                .cell
                .run(&Command::new(&config.ready, left.max(POLL)), cancel)?;
            let ended = self.ended()?;
            if !ended.is_empty() {
                return Ok(Some(ended));
            } else if asked.end.is_success() {
                return Ok(None);
            } else if left.is_zero() || cancel.load(Ordering::Relaxed) {
                let (name, process) = self.running.remove(at);
                let seconds = config.timeout.as_secs_f32();
                let what = format!(
                    "was not ready after {seconds} s; check its `ready`, or raise its `timeout`"
                );
                let output = [process.stop()?.output, asked.output].concat();
                return Ok(Some(self.report(name, &what, &output)));
            }
            thread::sleep(POLL);
        }
    }

    /// What there is to tell of those that have ended since the last call.
    pub fn ended(&self) -> Result<String> {
        let mut text = String::new();
        for (name, process) in &self.running {
            if let Some(outcome) = process.ended().transpose()? {
                text += &self.report(name, &outcome.end.to_string(), &outcome.output);
            }
        }
        Ok(text)
    }

    fn report(&self, name: &str, what: &str, output: &[u8]) -> String {
        let output = self.cell.masker().output(output);
        let output = last_lines(&output, SHOWN_LINES);
        let heading = format!("ringfence: the service `{name}` {what}");
        format!("{output}\n{}\n", self.cell.masker().text(&heading))
    }
}
