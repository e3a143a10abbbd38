// Says whether a mutant is on, and notes which test reaches it. It has to build in every edition.

extern crate std;

use self::std::cell::RefCell;
use self::std::io::Write;
use self::std::prelude::v1::*;
use self::std::sync::OnceLock;
use self::std::{env, format, fs, path, thread, thread_local};

thread_local!(static NOTED: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) });

fn active() -> Option<u32> {
    static ACTIVE: OnceLock<Option<u32>> = OnceLock::new();
    *ACTIVE.get_or_init(|| env::var("RINGFENCE_MUTANT").ok()?.parse().ok())
}

pub fn on(number: u32) -> bool {
    match active() {
        Some(active) => active == number,
        None => {
            append(number, "fault");
            false
        }
    }
}

pub fn note(number: u32) {
    if active().is_none() {
        append(number, "probe");
    }
}

fn append(number: u32, kind: &str) {
    let is_new = NOTED.try_with(|noted| match noted.try_borrow_mut() {
        Ok(ref mut noted) if !noted.contains(&number) => {
            noted.push(number);
            true
        }
        _ => false,
    });
    if is_new == Ok(false) {
        return;
    }
    // Each test runs in a thread of its own name. Without the variable, no driver is above this process.
    let (file, line) = match env::var_os("RINGFENCE_REACH") {
        Some(file) => (
            file.into(),
            format!(
                "{} {} {}\n",
                number,
                kind,
                thread::current().name().unwrap_or("-")
            ),
        ),
        None => (
            path::Path::new(file!()).with_file_name("log"),
            format!("reached {}\n", number),
        ),
    };
    let file = fs::OpenOptions::new().create(true).append(true).open(file);
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}
