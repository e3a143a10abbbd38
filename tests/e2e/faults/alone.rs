//! Gives a test a process of its own, so that it can mount file systems and sees every orphan.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, thread};

use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::users::as_root_of_a_namespace;
use crate::support::wait_until;

const MARK: &str = "RINGFENCE_TEST_IS_ALONE";

/// Starts the calling test again in new user and mount namespaces, and does `test` there.
pub(super) fn alone(test: impl FnOnce()) {
    if env::var_os(MARK).is_some() {
        set_child_subreaper(Some(getpid())).unwrap();
        return test();
    }
    let (this, folder) = (thread::current(), tempfile::tempdir().unwrap());
    let mut again = Command::new(env::current_exe().unwrap());
    again.args([
        this.name().unwrap(),
        "--exact",
        "--include-ignored",
        "--nocapture",
    ]);
    as_root_of_a_namespace(again.env(MARK, "1").env("TMPDIR", folder.path()));
    // SAFETY: one system call, in a process with one thread.
    unsafe { again.pre_exec(|| Ok(unshare_unsafe(UnshareFlags::NEWNS)?)) };
    let done = again.output().unwrap();
    eprint!("{}", String::from_utf8_lossy(&done.stderr));
    assert!(String::from_utf8_lossy(&done.stdout).contains("ok. 1 passed"));
}

/// Fails the test unless all that it ever started ends by itself.
pub(super) fn no_process_is_left() {
    wait_until(|| {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => return false,
                Err(_) => return true,
            }
        }
    });
}
