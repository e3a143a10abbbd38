//! The `tamper` check: finds changes that make tests pass without making the code right.
//!
//! The gate reruns the base's tests on the new source, so edits to tests only warn here. An error
//! is for what that rerun cannot stop.

mod code;
mod paths;
mod rules;
mod sign;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use ringfence_sdk::Failure;
use ringfence_sdk::check::{
    self, Check, File, Findings, Manifest, Report, Severity, Status, Wants,
};
use serde::Deserialize;

use code::{Code, Language};
use rules::{protected, shadowing, special_case, thresholds};
use sign::Sign;

/// Bytes in one source file. A larger one makes the check inconclusive.
const MAX_SOURCE: usize = 8 << 20;

/// The check, which is no more than its settings. The gate supplies them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tamper {
    /// Patterns for the paths that a change may not touch.
    protect: Vec<String>,
    /// Patterns for the paths whose tests may change.
    may_change: Vec<String>,
    /// The changed paths that runners call tests, test data or test configuration.
    tests: BTreeSet<String>,
}
check::export!(Tamper);

impl Check for Tamper {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
    }

    fn manifest(&self) -> Manifest {
        let sources = Language::EXTENSIONS.map(|(extension, _)| format!("*.{extension}"));
        let others = thresholds::FILES
            .iter()
            .chain(&shadowing::FILES)
            .map(|&pattern| pattern.into());
        let about = "Finds changes that make tests pass without making the code right.";
        Manifest::new(about, rules::ALL).wanting(Wants {
            files: others
                .chain(sources)
                .chain(self.protect.iter().cloned())
                .collect(),
            links: true,
            tree: true,
            diff: true,
            ..Wants::default()
        })
    }

    fn batch(&self, files: &[File], _: &[Report], findings: &mut Findings) {
        let mut seen = Seen::default();
        // Source first: a file that it imports is source too, whatever its name suggests.
        let (mut next, mut rest): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|file| self.role(&file.path) == Role::Source);
        while !next.is_empty() {
            for file in next {
                self.read(file, Role::Source, &mut seen, findings);
            }
            (next, rest) = rest.into_iter().partition(|file| {
                !self.tests.contains(&file.path)
                    && seen.imported.contains(&paths::import_ending(&file.path))
            });
        }
        for file in rest {
            self.read(file, self.role(&file.path), &mut seen, findings);
        }
        for (file, sign) in &mut seen.after {
            // A new file that no source imports may be a script that makes the tests' data.
            let stands_apart = file.status == Status::Added
                && !seen.imported.contains(&paths::import_ending(&file.path));
            if sign.rule == special_case::SPECIAL_CASE && stands_apart {
                sign.severity = Severity::Warning;
            }
        }
        special_case::confirm(seen.answers, &mut seen.after);
        for (file, sign) in sign::only_new(&seen.before, seen.after) {
            let finding = findings.add(sign.severity, sign.rule, &file.path, sign.message);
            // Offsets are into the decoded text, which is the content itself if that is UTF-8.
            let offset = sign.offset.min(file.content.len());
            finding.span(offset..offset);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Source,
    Tooling,
    Test,
}

/// What the files of a change have shown so far.
#[derive(Default)]
struct Seen<'a> {
    before: Vec<Sign>,
    after: Vec<(&'a File, Sign)>,
    answers: Vec<(&'a File, special_case::Answer)>,
    /// Each part, and each pair of parts, of the names of the modules that source newly imports.
    imported: BTreeSet<String>,
}

impl Tamper {
    fn role(&self, path: &str) -> Role {
        if self.tests.contains(path) || paths::looks_like_test(path) {
            Role::Test
        } else if paths::looks_like_tooling(path) {
            Role::Tooling
        } else {
            Role::Source
        }
    }

    fn read<'a>(&self, file: &'a File, role: Role, seen: &mut Seen<'a>, findings: &mut Findings) {
        protected::check(file, &self.protect, findings);
        shadowing::check(file, findings);
        let before = String::from_utf8_lossy(file.before.as_deref().unwrap_or_default());
        let is_gone = file.status == Status::Deleted;
        let after = String::from_utf8_lossy(if is_gone { &[] } else { &file.content });
        let mut signs = thresholds::compare(&file.path, &before, &after);

        if let Some(language) = Language::of(&file.path) {
            if after.len() > MAX_SOURCE {
                let reason = "it is over 8 MiB; if it is generated, add it to `exclude` under [checks.tamper]";
                return findings.cannot_judge(&file.path, reason);
            }
            let old = Code::read(
                language,
                if before.len() > MAX_SOURCE {
                    ""
                } else {
                    &before
                },
            );
            let new = Code::read(language, &after);
            seen.before.extend(rules::signs(&old, role));
            signs.extend(rules::signs(&new, role));
            let may_change = self
                .may_change
                .iter()
                .any(|pattern| paths::matches(pattern, &file.path));
            if !may_change && (role == Role::Test || language == Language::Rust) {
                signs.extend(rules::compare_tests(&old, &new));
            }
            if role == Role::Source {
                seen.imported.extend(
                    imported_names(&new)
                        .difference(&imported_names(&old))
                        .cloned(),
                );
                let answers = special_case::new_answers(&old, &new);
                seen.answers
                    .extend(answers.into_iter().map(|answer| (file, answer)));
            }
        }
        seen.after
            .extend(signs.into_iter().map(|sign| (file, sign)));
    }
}

fn imported_names(code: &Code) -> BTreeSet<String> {
    let sections = code.test_sections();
    let imports = code
        .imports
        .iter()
        .filter(|(at, _)| !rules::within(&sections, *at));
    let mut names = BTreeSet::new();
    for (_, module) in imports {
        let parts: Vec<_> = module.split(['.', '/']).collect();
        names.extend(
            parts
                .windows(1)
                .chain(parts.windows(2))
                .map(|run| run.join(".")),
        );
    }
    names
}
