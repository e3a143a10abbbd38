//! Each test restricts a process of its own, as a machine's policy would.

use std::os::unix::process::CommandExt;
use std::{fs, io};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::other_host;
use crate::users::as_root_of_a_namespace;

fn printed(mut host: std::process::Command) -> String {
    String::from_utf8(host.output().unwrap().stdout).unwrap()
}

#[test]
fn with_user_namespaces_off_nothing_runs_and_the_setting_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = other_host(folder.path(), "echo ran");
    as_root_of_a_namespace(&mut host);
    // SAFETY: one system call. The setting is that of the namespace just made.
    unsafe { host.pre_exec(|| fs::write("/proc/sys/user/max_user_namespaces", "0")) };
    assert!(printed(host).starts_with("run `sudo sysctl -w user.max_user_namespaces=15000`"));
}

#[test]
fn under_a_containers_filter_nothing_runs_and_the_options_are_named() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(printed(other_host(folder.path(), "echo ran")), "ran\nok\n");

    let (calls, refused) = (
        [(libc::SYS_unshare, vec![])].into(),
        SeccompAction::Errno(libc::EPERM as u32),
    );
    let filter = SeccompFilter::new(
        calls,
        SeccompAction::Allow,
        refused,
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    let mut host = other_host(folder.path(), "echo ran");
    // SAFETY: two system calls.
    unsafe { host.pre_exec(move || seccompiler::apply_filter(&filter).map_err(io::Error::other)) };
    assert!(
        printed(host).starts_with("start the container with\n  --security-opt seccomp=unconfined")
    );
}
