//! Root and an ordinary user meet different rules in the kernel.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io};

pub(crate) const NOBODY: u32 = 65534;

/// As an ordinary user if the tests run as root, and the other way round.
pub(crate) fn as_the_other_kind_of_user(command: &mut Command) {
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    } else {
        as_root_of_a_namespace(command);
    }
}

/// As near to root as an ordinary user gets.
pub(crate) fn as_root_of_a_namespace(command: &mut Command) {
    let user = format!("0 {} 1", rustix::process::geteuid().as_raw());
    let group = format!("0 {} 1", rustix::process::getegid().as_raw());
    let enter = move || -> io::Result<()> {
        // SAFETY: the new process has one thread.
        unsafe { rustix::thread::unshare_unsafe(rustix::thread::UnshareFlags::NEWUSER) }?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", &user)?;
        fs::write("/proc/self/gid_map", &group)
    };
    // SAFETY: it makes system calls only, and paths this short are not allocated.
    unsafe { command.pre_exec(enter) };
}
