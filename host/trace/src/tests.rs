use std::ops::Range;
use std::{fs, thread};

use ringfence_mask::Scanner;

use super::*;

/// Finds `tok_` and 8 more bytes, and traces while it looks.
struct Tokens;

impl Scanner for Tokens {
    fn scan(&self, text: &[u8]) -> Option<Vec<Range<usize>>> {
        tracing::debug!("scanning");
        let starts = str::from_utf8(text).ok()?.match_indices("tok_");
        Some(starts.map(|(at, _)| at..text.len().min(at + 12)).collect())
    }
}

/// What `work` leaves in the log file of a run, with no times, and less the run's own first and last line.
fn logged(work: impl FnOnce()) -> Vec<String> {
    scan_with(Tokens);
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("logs/a.log");
    run_span("a", log.clone()).in_scope(work);
    let text = fs::read_to_string(log).unwrap();
    let lines = Vec::from_iter(text.lines().map(|it| it.split_once(' ').unwrap().1.into()));
    lines[1..lines.len() - 1].into()
}

#[test]
fn a_log_follows_its_run_across_threads_and_holds_no_other() {
    let lines = logged(|| {
        let _turn = tracing::debug_span!("turn", round = 2).entered();
        let own = thread::spawn(in_current_span(|| tracing::warn!(count = 1, "mine")));
        own.join().unwrap();
        assert_eq!(logged(|| tracing::info!("theirs")).len(), 1);
        tracing::error!(target: "hyper::proto", "authorization: anything");
        tracing::trace!("detail");
    });
    assert_eq!(lines.len(), 3, "{lines:?}");
    assert_eq!(lines[1], "WARN  run{id=a}: turn{round=2}: mine count=1");
    assert!(lines[2].contains("turn{round=2}: ended after"));
}

#[test]
fn messages_and_fields_are_masked_and_forge_no_line() {
    let value = "a\"Zq81LmWx04PbTn7c";
    conceal("LICENCE", value);
    let lines = logged(|| {
        let _job = tracing::debug_span!("job", name = "tok_12345678").entered();
        tracing::info!(?value, "{value}\x1b[2J\nERROR forged");
    });
    assert_eq!(
        lines[1..3],
        [
            "INFO  run{id=a}: job{name=[secret]}: [secret]\\u{1b}[2J",
            "INFO  | ERROR forged value=\"[secret]\""
        ]
    );
}

#[test]
fn an_ignored_error_is_traced_with_its_place() {
    let lines = logged(|| {
        assert_eq!("x".parse::<u8>().ok_or_trace(), None);
        assert_eq!("1".parse::<u8>().ok_or_trace(), Some(1));
        fs::read("no such file").ok_or_trace();
    });
    let [line] = &lines[..] else {
        panic!("{lines:?}")
    };
    assert!(line.contains(file!()) && line.contains("invalid digit"));
}

#[test]
fn a_log_keeps_its_latest_lines_within_its_bound() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("a.log");
    run_span("a", log.clone()).in_scope(|| {
        (0..40).for_each(|_| tracing::info!("{}", "\n".repeat(1 << 15)));
        tracing::info!("the last");
    });
    let files = fs::read_dir(folder.path()).unwrap();
    let sizes = Vec::from_iter(files.map(|file| file.unwrap().metadata().unwrap().len()));
    assert!(sizes.len() == 2 && sizes.iter().all(|size| *size <= log_file::MAX_BYTES));
    assert!(fs::read_to_string(log).unwrap().contains("the last"));
}
