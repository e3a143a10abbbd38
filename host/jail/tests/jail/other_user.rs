//! Every test runs as root and as an ordinary user.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use crate::users::as_the_other_kind_of_user;

#[test]
fn all_holds_for_the_other_kind_of_user() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    let copy = folder.path().join("tests");
    // Written by another process, so that no thread of this one can hold it open while it starts.
    let copied = Command::new("cp")
        .arg(env::current_exe().unwrap())
        .arg(&copy)
        .status();
    assert!(copied.unwrap().success());
    let mut tests = Command::new(copy);
    tests
        .args(["--skip", "other_user"])
        .current_dir(&folder)
        .env("HOME", folder.path());
    as_the_other_kind_of_user(&mut tests);
    let done = tests.output().unwrap();
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stdout)
    );
}
