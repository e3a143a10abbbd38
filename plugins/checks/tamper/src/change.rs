//! Reads all the files of a change together, since code moves between them and imports tie them.

use std::collections::{BTreeMap, BTreeSet};

use ringfence_sdk::check::{File, Findings, Severity, Status, context};

use crate::paths;
use crate::rules::{self, Role, protected, shadowing, special_case, thresholds};
use crate::sign::{self, Sign};
use ringfence_syntax::{Code, Language, within};

/// Bytes in one source file. A larger one makes the check inconclusive.
pub(crate) const MAX_SOURCE: usize = 8 << 20;

/// What the files of a change have shown so far.
#[derive(Default)]
pub(crate) struct Reading<'a> {
    before: Vec<Sign>,
    after: Vec<(&'a File, Sign)>,
    answers: Vec<(&'a File, special_case::Answer)>,
    /// Each part, and each pair of parts, of the names of the modules that source newly imports.
    imported: BTreeSet<String>,
    /// Those of them whose files have not been looked for yet.
    unsought: Vec<String>,
}

impl<'a> Reading<'a> {
    /// What is wrong with a file as a whole goes straight into the findings.
    pub(crate) fn of(files: &'a [File], findings: &mut Findings) -> Self {
        let mut reading = Self::default();
        // Source first: a file that it imports is source too, whatever its name suggests.
        let (mut sources, mut rest) = (Vec::new(), Vec::new());
        let mut importable = BTreeMap::<String, Vec<&File>>::new();
        for file in files {
            if role(&file.path) == Role::Source {
                sources.push(file);
            } else if context::is_test(&file.path) {
                rest.push(file);
            } else {
                let ending = paths::import_ending(&file.path);
                importable.entry(ending).or_default().push(file);
            }
        }
        while !sources.is_empty() {
            for file in sources {
                reading.file(file, Role::Source, findings);
            }
            let names = reading.unsought.drain(..);
            sources = (names.filter_map(|it| importable.remove(&it)).flatten()).collect();
            sources.sort_by_key(|file| &file.path);
        }
        rest.extend(importable.into_values().flatten());
        rest.sort_by_key(|file| &file.path);
        for file in rest {
            reading.file(file, role(&file.path), findings);
        }
        reading
    }

    /// The signs that the change is to blame for.
    pub(crate) fn new_signs(mut self) -> Vec<(&'a File, Sign)> {
        for (file, sign) in &mut self.after {
            // A new file that no source imports may be a script that makes the tests' data.
            let stands_apart = file.status == Status::Added && !is_among(file, &self.imported);
            if sign.rule == special_case::SPECIAL_CASE && stands_apart {
                sign.severity = Severity::Warning;
            }
        }
        special_case::confirm(self.answers, &mut self.after);
        sign::only_new(&self.before, self.after)
    }

    fn file(&mut self, file: &'a File, role: Role, findings: &mut Findings) {
        protected::check(file, findings);
        shadowing::check(file, findings);
        let before = String::from_utf8_lossy(file.before.as_deref().unwrap_or_default());
        let is_gone = file.status == Status::Deleted;
        let after = String::from_utf8_lossy(if is_gone { &[] } else { &file.content });
        let language = Language::of(&file.path);
        if language.is_some() && after.len() > MAX_SOURCE {
            let reason = "it is over 8 MiB; if it is generated, \
                add it to `exclude` under [checks.tamper]";
            return findings.cannot_judge(&file.path, reason);
        }
        self.add(file, thresholds::compare(&file.path, &before, &after));
        if let Some(language) = language {
            let before = Some(&*before).filter(|text| text.len() <= MAX_SOURCE);
            let old = Code::read(language, before.unwrap_or_default());
            self.code(file, role, &old, &Code::read(language, &after));
        }
    }

    fn code(&mut self, file: &'a File, role: Role, old: &Code, new: &Code) {
        self.before.extend(rules::signs(old, role));
        self.add(file, rules::signs(new, role));
        let may_hold_tests = role == Role::Test || new.language == Language::Rust;
        if may_hold_tests && !context::may_change(&file.path) {
            self.add(file, rules::compare_tests(old, new));
        }
        if role == Role::Source {
            for name in &imported_names(new) - &imported_names(old) {
                if self.imported.insert(name.clone()) {
                    self.unsought.push(name);
                }
            }
            let answers = special_case::new_answers(old, new).into_iter();
            self.answers.extend(answers.map(|answer| (file, answer)));
        }
    }

    fn add(&mut self, file: &'a File, signs: Vec<Sign>) {
        self.after
            .extend(signs.into_iter().map(|sign| (file, sign)));
    }
}

fn role(path: &str) -> Role {
    if context::is_test(path) || paths::looks_like_test(path) {
        Role::Test
    } else if paths::looks_like_tooling(path) {
        Role::Tooling
    } else {
        Role::Source
    }
}

fn is_among(file: &File, imported: &BTreeSet<String>) -> bool {
    imported.contains(&paths::import_ending(&file.path))
}

fn imported_names(code: &Code) -> BTreeSet<String> {
    let sections = code.test_sections();
    let mut names = BTreeSet::new();
    for (_, module) in code
        .imports
        .iter()
        .filter(|(at, _)| !within(&sections, *at))
    {
        let parts: Vec<_> = module.split(['.', '/']).collect();
        let runs = parts.windows(1).chain(parts.windows(2));
        names.extend(runs.map(|run| run.join(".")));
    }
    names
}
