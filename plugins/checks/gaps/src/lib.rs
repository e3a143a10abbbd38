//! The `gaps` check: finds what a change leaves undone, where no test and no mutant shows it.
//!
//! Each rule lists what one version of a file has. What the base has too, in any changed file, is
//! not the change's doing, since code moves.

mod arguments;
mod raises;
mod skips;
mod surroundings;
#[cfg(test)]
mod tests;
mod todos;

use std::collections::{BTreeMap, BTreeSet};

use ringfence_changes::hunks;
use ringfence_changes::layout::{looks_like_test, looks_like_tooling};
use ringfence_sdk::check::{
    self, Check, Feature, File, Findings, Manifest, Report, Rule, Status, Wants, context,
};
use ringfence_sdk::{Failure, NoSettings};
use ringfence_syntax::{Code, Language, same_length_text, within};

/// A larger file is generated.
const MAX_BYTES: usize = 1 << 20;

const RULES: [Rule; 5] = [
    todos::TODO,
    skips::SKIPPED_NEW_TEST,
    raises::REMOVED_RAISE,
    arguments::IGNORED_ARGUMENTS,
    surroundings::TEST_SURROUNDINGS,
];

/// Something that a rule saw in one version of a file.
struct Gap {
    rule: Rule,
    /// A byte of the file.
    offset: usize,
    /// Empty if it is only there to be matched.
    message: String,
    /// The name of the function that it is in, where that matters.
    function: Option<String>,
    /// If another version has a gap with one of these, that is the same gap.
    keys: Vec<String>,
}

struct Gaps;
check::export!(Gaps);

impl Check for Gaps {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Result<Self, Failure> {
        Ok(Self)
    }

    fn manifest(&self) -> Manifest {
        let about = "Finds what a change leaves undone, where no test and no mutant shows it.";
        Manifest::new(about, RULES).wanting(Wants {
            files: Language::EXTENSIONS
                .map(|(extension, _)| format!("*.{extension}"))
                .into(),
            diff: true,
            ..Wants::default()
        })
    }

    fn features(&self) -> Vec<Feature> {
        vec![Feature::Context]
    }

    fn batch(&self, files: &[File], _: &[Report], findings: &mut Findings) {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for file in files
            .iter()
            .filter(|it| it.content.len() <= MAX_BYTES && !looks_like_tooling(&it.path))
        {
            let Some(language) = Language::of(&file.path) else {
                continue;
            };
            let old = file
                .before
                .as_deref()
                .filter(|it| it.len() <= MAX_BYTES)
                .unwrap_or_default();
            let new = if file.status == Status::Deleted {
                &[][..]
            } else {
                &file.content
            };
            let texts = [old, new].map(same_length_text);
            let [old, new] = [0, 1].map(|it| Code::read(language, &texts[it]));
            let is_test = context::is_test(&file.path) || looks_like_test(&file.path);
            before.extend(gaps(&old, &new, is_test).into_iter().map(|it| (file, it)));
            after.extend(gaps(&new, &old, is_test).into_iter().map(|it| (file, it)));
        }
        for (file, gap) in
            unmatched(&after, &before).filter(|it| it.1.rule != raises::REMOVED_RAISE)
        {
            findings
                .warning(gap.rule, &file.path, &gap.message)
                .span(gap.offset..gap.offset);
        }
        let added = unmatched(&after, &before).filter(|it| it.1.rule == raises::REMOVED_RAISE);
        let gainers = BTreeSet::from_iter(added.map(|it| &it.1.function));
        let is_removal = |gap: &Gap| {
            gap.rule == raises::REMOVED_RAISE
                && !gap.message.is_empty()
                && gainers.iter().all(|it| **it == gap.function)
        };
        for (file, gap) in unmatched(&before, &after).filter(|it| is_removal(&it.1)) {
            findings
                .warning(gap.rule, &file.path, &gap.message)
                .at(line_in_new(file, gap.offset), 1);
        }
    }
}

/// `other` is the file's other version.
fn gaps(code: &Code, other: &Code, is_test: bool) -> Vec<Gap> {
    let mut gaps = Vec::new();
    if !is_test {
        gaps.extend(todos::find(code));
        gaps.extend(raises::find(code, other));
        gaps.extend(arguments::find(code));
        gaps.extend(surroundings::find(code));
        let spans = Vec::from_iter(code.test_sections().iter().map(|it| code.span(it)));
        gaps.retain(|it| !within(&spans, it.offset));
    }
    if is_test || code.language == Language::Rust {
        gaps.extend(skips::find(code, other));
    }
    gaps
}

/// Those of `ours` that `theirs` lack. Each of theirs stands for one.
fn unmatched<'a>(
    ours: &'a [(&'a File, Gap)],
    theirs: &'a [(&'a File, Gap)],
) -> impl Iterator<Item = &'a (&'a File, Gap)> {
    let mut by_key = BTreeMap::<_, usize>::new();
    for (_, gap) in theirs {
        gap.keys
            .iter()
            .for_each(|key| *by_key.entry((gap.rule.id, key)).or_default() += 1);
    }
    ours.iter().filter(move |(_, gap)| {
        !gap.keys
            .iter()
            .any(|key| match by_key.get_mut(&(gap.rule.id, key)) {
                Some(left @ 1..) => {
                    *left -= 1;
                    true
                }
                _ => false,
            })
    })
}

/// The line of the new version at which this byte of the old one was.
fn line_in_new(file: &File, offset: usize) -> u32 {
    let before = file.before.as_deref().unwrap_or_default();
    let line = before[..offset].iter().filter(|it| **it == b'\n').count() + 1;
    let hunk = hunks(file).into_iter().rfind(|it| it.old.start <= line);
    hunk.map_or(line, |it| it.new.start) as u32
}
