//! For the runners' tests of their mutants.

use ringfence_sdk::runner::{File, Harness, Mutant, Request, Runner, Source};

use crate::helper;

fn all(runner: &impl Runner, file: &File) -> Vec<Mutant> {
    let lines = Vec::from_iter(1..=file.content.lines().count() as u32);
    runner.propose(file, &lines).expect("the file parses")
}

/// Each mutant of a file as `LINE: FAULT`.
pub fn faults(runner: &impl Runner, path: &str, content: &str) -> Vec<String> {
    let mutants = all(runner, &helper(path, content)).into_iter();
    mutants
        .map(|it| format!("{}: {}", it.line, it.fault))
        .collect()
}

/// The file with each of its mutants in turn and then, if the runner can, with all built in.
pub fn versions(runner: &impl Runner, path: &str, content: &str) -> Vec<String> {
    let file = helper(path, content);
    let mutants = all(runner, &file);
    let mutated = |it: &Mutant| {
        [
            &content[..it.start as usize],
            &it.replacement,
            &content[it.end as usize..],
        ]
        .concat()
    };
    let mut versions = Vec::from_iter(mutants.iter().map(mutated));
    let harness = runner.instrument(&Request {
        folder: "/out".into(),
        command: String::new(),
        sources: vec![Source {
            file,
            mutants: (1..).zip(mutants).collect(),
        }],
        tests: Vec::new(),
        only: Vec::new(),
    });
    versions.extend(harness.map(|Harness { mut files, .. }| files.remove(0).content));
    versions
}
