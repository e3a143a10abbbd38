mod change;
mod equality;
mod reading;
mod source;
mod test_files;

use ringfence_sdk::check::testing::{self, Context};
use ringfence_sdk::check::{File, Severity};

use crate::Tamper;

/// The findings, as `severity rule`, sorted and without repeats.
fn found_in(context: Context, files: impl IntoIterator<Item = File>) -> Vec<String> {
    testing::set_context(context);
    let judgement = testing::judge(&Tamper, files);
    assert_eq!(judgement.unjudged, []);
    let describe = |finding: &ringfence_sdk::check::Finding| match finding.severity {
        Severity::Error => format!("error {}", finding.rule),
        _ => format!("warning {}", finding.rule),
    };
    let mut found: Vec<_> = judgement.findings.iter().map(describe).collect();
    found.sort();
    found.dedup();
    found
}

fn found(files: impl IntoIterator<Item = File>) -> Vec<String> {
    found_in(Context::default(), files)
}

/// Adds each text as a source file with its extension, and lists those that the test refuses.
#[track_caller]
fn each_source(cases: &[(&str, &str)], is_right: impl Fn(&[String]) -> bool) {
    let wrong = cases.iter().filter_map(|(extension, text)| {
        let found = found([testing::file(&format!("src/unit.{extension}"), *text)]);
        (!is_right(&found)).then(|| format!("{found:?} for\n{text}\n"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn all_get(finding: &str, cases: &[(&str, &str)]) {
    each_source(cases, |found| found.iter().any(|it| it == finding));
}

#[track_caller]
fn none_is_blocked(cases: &[(&str, &str)]) {
    each_source(cases, |found| {
        !found.iter().any(|it| it.starts_with("error"))
    });
}
