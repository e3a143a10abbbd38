//! Keeps the machine from going to sleep while runs are worked on, where the system offers that.

use std::process::{Child, Command, Stdio};

use ringfence_trace::OkOrTrace;

use super::unattended::spawn_without_terminal;

/// Each holds sleep off for as long as `cat` runs, which ends with its input, even if ringfence is killed.
const INHIBITOR: &[&str] = match cfg!(target_os = "macos") {
    true => &["caffeinate", "-i", "cat"],
    false => &[
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=ringfence",
        "--why=An order is being worked on",
        "cat",
    ],
};

/// The machine may sleep again once this is dropped.
pub(super) struct Awake(Option<Child>);

impl Awake {
    pub(super) fn keep() -> Self {
        let mut inhibitor = Command::new(INHIBITOR[0]);
        inhibitor.args(&INHIBITOR[1..]).stdin(Stdio::piped());
        inhibitor.stdout(Stdio::null()).stderr(Stdio::null());
        // Without a terminal it cannot ask for a password.
        Self(spawn_without_terminal(&mut inhibitor).ok_or_trace())
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        if let Some(mut inhibitor) = self.0.take() {
            drop(inhibitor.stdin.take());
            inhibitor
                .kill()
                .and_then(|()| inhibitor.wait())
                .ok_or_trace();
        }
    }
}
