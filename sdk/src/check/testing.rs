//! Runs a check natively, under plain `cargo test`.
//!
//! The check is handed exactly the files that a test names. To see which the host would pick, and
//! what it costs in fuel, use `ringfence plugin test`.

use super::context::{RunPlan, TestResult};
use super::{Check, File, Finding, Findings, Judgement, Kind, Report, Rule, Status, api};

/// A new regular file with this content.
///
/// ```
/// # use ringfence_sdk::check::testing;
/// assert_eq!(testing::file("a.txt", "hello").size, 5);
/// ```
pub fn file(path: &str, content: impl Into<Vec<u8>>) -> File {
    let content = content.into();
    File {
        path: path.into(),
        kind: Kind::File,
        status: Status::Added,
        size: content.len() as u64,
        binary: content.contains(&0),
        content,
        before: None,
    }
}

/// A file that a change takes from one content to another.
///
/// ```
/// # use ringfence_sdk::check::testing;
/// assert_eq!(testing::changed("a.txt", "old", "new").before.unwrap(), b"old");
/// ```
pub fn changed(path: &str, before: impl Into<Vec<u8>>, after: impl Into<Vec<u8>>) -> File {
    File {
        status: Status::Existing,
        before: Some(before.into()),
        ..file(path, after)
    }
}

/// A report of this kind, which the command `test` wrote on the candidate, in `/work`.
///
/// ```
/// # use ringfence_sdk::check::testing;
/// assert!(!testing::report("lcov", "SF:a.c\nend_of_record\n").on_base);
/// ```
pub fn report(kind: &str, content: impl Into<Vec<u8>>) -> Report {
    Report {
        kind: kind.into(),
        command: "test".into(),
        root: "/work".into(),
        on_base: false,
        content: content.into(),
    }
}

/// Makes these files the tree that this thread sees.
///
/// ```
/// # use ringfence_sdk::check::{testing, tree};
/// testing::set_tree([testing::file("a.txt", "")]);
/// assert!(tree::read("a.txt").is_some());
/// ```
pub fn set_tree(files: impl IntoIterator<Item = File>) {
    let present = files.into_iter().filter(|it| it.status != Status::Deleted);
    tree::FILES.set(present.collect());
}

/// What [`context`](super::context) answers. Its lists hold paths, not patterns.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// The paths that no change may touch.
    pub protected: Vec<String>,
    /// The tests, test data and test configuration.
    pub tests: Vec<String>,
    /// The files whose tests may change.
    pub may_change: Vec<String>,
    /// On both sides.
    pub test_results: Vec<TestResult>,
    /// The run's plan.
    pub plan: Option<RunPlan>,
    /// No comment may allow a finding, as in a gate.
    pub ignores_comments: bool,
}

/// Makes this the context that this thread sees. [Its module](super::context) has an example.
pub fn set_context(given: Context) {
    context::GIVEN.set(given);
}

/// What a function reports with these rules on, for testing one part of a check.
///
/// ```
/// # use ringfence_sdk::check::testing;
/// assert!(testing::collect([], |_findings| {}).findings.is_empty());
/// ```
pub fn collect(
    rules: impl IntoIterator<Item = Rule>,
    part: impl FnOnce(&mut Findings),
) -> Judgement {
    let mut findings = Findings::new(rules.into_iter().map(|rule| rule.id.into()).collect());
    part(&mut findings);
    findings.finish(Vec::new)
}

/// The file's content after one pass of the check's fixes, which must not overlap.
/// The [crate's example](crate) uses it.
pub fn fixed(check: &impl Check, file: File) -> Vec<u8> {
    let mut content = file.content.clone();
    let findings = judge(check, [file]).findings.into_iter();
    let mut edits = Vec::from_iter(findings.flat_map(|finding| finding.fix));
    edits.sort_by_key(|edit| edit.span.start);
    let apart = edits
        .windows(2)
        .all(|it| it[0].span.end <= it[1].span.start);
    assert!(apart, "these edits overlap: {edits:?}");
    for edit in edits.into_iter().rev() {
        content.splice(
            edit.span.start as usize..edit.span.end as usize,
            edit.replacement,
        );
    }
    content
}

/// Judges these files with every rule on. They are also the tree that the check sees.
/// The [module's example](super) uses it.
pub fn judge(check: &impl Check, files: impl IntoIterator<Item = File>) -> Judgement {
    judge_reports(check, files, [])
}

/// As [`judge`], with [reports](report).
pub fn judge_reports(
    check: &impl Check,
    files: impl IntoIterator<Item = File>,
    reports: impl IntoIterator<Item = Report>,
) -> Judgement {
    let rules = super::rule_ids(check);
    let batch = api::Batch {
        rules: rules.clone(),
        files: files.into_iter().collect(),
        reports: reports.into_iter().collect(),
    };
    set_tree(batch.files.clone());
    let judgement = super::judge(check, batch);
    for Finding { rule, .. } in &judgement.findings {
        assert!(rules.contains(rule), "the manifest lacks the rule `{rule}`");
    }
    judgement
}

pub(super) mod context {
    use std::cell::RefCell;

    use super::{Context, RunPlan, TestResult};

    thread_local! {
        pub(super) static GIVEN: RefCell<Context> = RefCell::default();
    }

    pub(crate) fn is_protected(path: &str) -> bool {
        GIVEN.with_borrow(|given| given.protected.iter().any(|it| it == path))
    }

    pub(crate) fn is_test(path: &str) -> bool {
        GIVEN.with_borrow(|given| given.tests.iter().any(|it| it == path))
    }

    pub(crate) fn may_change(path: &str) -> bool {
        GIVEN.with_borrow(|given| given.may_change.iter().any(|it| it == path))
    }

    pub(crate) fn test_results() -> Vec<TestResult> {
        GIVEN.with_borrow(|given| given.test_results.clone())
    }

    pub(crate) fn plan() -> Option<RunPlan> {
        GIVEN.with_borrow(|given| given.plan.clone())
    }

    pub(crate) fn comments_count() -> bool {
        GIVEN.with_borrow(|given| !given.ignores_comments)
    }
}

pub(super) mod tree {
    use std::cell::RefCell;
    use std::collections::{BTreeMap, BTreeSet};

    use super::{File, Kind};

    thread_local! {
        pub(super) static FILES: RefCell<Vec<File>> = const { RefCell::new(Vec::new()) };
    }

    fn find(path: &str) -> Option<File> {
        FILES.with_borrow(|files| files.iter().find(|file| file.path == path).cloned())
    }

    pub(crate) fn kind_of(path: &str) -> Option<Kind> {
        let folder = || (!children(path).is_empty()).then_some(Kind::Folder);
        find(path).map(|file| file.kind).or_else(folder)
    }

    pub(crate) fn read(path: &str) -> Option<Vec<u8>> {
        find(path).map(|file| file.content)
    }

    pub(crate) fn same_but_for_case() -> Vec<Vec<String>> {
        let mut groups = BTreeMap::<_, BTreeSet<String>>::new();
        for file in FILES.with_borrow(Vec::clone) {
            let mut path = file.path.as_str();
            while !path.is_empty() {
                let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
                let group = groups.entry((folder.to_owned(), name.to_lowercase()));
                group.or_default().insert(path.into());
                path = folder;
            }
        }
        let clashing = groups.into_values().filter(|group| group.len() > 1);
        clashing.map(Vec::from_iter).collect()
    }

    pub(crate) fn children(folder: &str) -> Vec<String> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        FILES.with_borrow(|files| {
            let below = files
                .iter()
                .filter_map(|file| file.path.strip_prefix(&prefix));
            let names: BTreeSet<_> = below.filter_map(|rest| rest.split('/').next()).collect();
            names.into_iter().map(String::from).collect()
        })
    }
}
