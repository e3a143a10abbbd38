//! Makes a whole runner of what is particular to one family of test tools.

use std::marker::PhantomData;

use ringfence_mutants::Sites;
use ringfence_sdk::runner::{
    Claim, Class, File, Harness, Mutant, Narrowing, Outcome, Project, Request, Runner, Test,
};
use ringfence_sdk::{Failure, NoSettings};

use crate::junit::{self, Case};
use crate::layout::{self, Language};
use crate::{file_name, sections, trace};

/// What a built-in runner knows beyond the conventions that all share.
pub trait Family: Language {
    /// How well it fits a command.
    fn assess(project: &Project) -> Claim;

    /// The test that a case of a JUnit report stands for.
    fn interpret(case: &Case) -> Test;

    /// The `PATH:LINE` of each frame in a case's trace that may be the project's, the innermost first.
    fn frames(case: &Case) -> Vec<String> {
        let mut frames = trace::places(&case.detail);
        if case.detail.contains("most recent call last") {
            frames.reverse();
        }
        frames
    }

    /// As [`interpret`](Self::interpret). An error that arose outside the tests is a crash, and says where.
    fn test_of(case: &Case) -> Test {
        let mut test = Self::interpret(case);
        if matches!(test.outcome, Outcome::Crashed | Outcome::Unbuilt) && !test.whole_file {
            let is_in_tests = |path| {
                Self::is_test(path) || Self::is_config(path) || layout::is_in_a_test_folder(path)
            };
            let frames = Self::frames(case);
            if let Some(place) = frames.iter().find(|it| !is_in_tests(trace::path_of(it))) {
                test.outcome = Outcome::Crashed;
                test.message += &format!(" (at {place})");
            }
        }
        test
    }

    /// One run's results.
    fn read(reports: &[Vec<u8>], _output: &[u8]) -> Result<Vec<Test>, Failure> {
        junit::read(reports, Self::test_of)
    }

    /// The test parts of `tests` with all else of `code`, for a file that [`Language::is_mixed`].
    fn graft(_name: &str, _tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        code
    }

    /// What a file of this name says about dependencies. `None` where the whole file counts.
    fn dependencies(_name: &str, _content: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// The file with tests added that must fail.
    fn canary(_path: &str, _content: &[u8], _token: &str) -> Option<Vec<u8>> {
        None
    }

    /// How to run the tests of `keep` while sparing those of `others`.
    fn narrow(_keep: &[String], others: Vec<String>) -> Narrowing {
        Narrowing::removing(others)
    }

    /// Adds the mutants of a file to its sites. `None` if it cannot be parsed.
    fn mutate(_path: &str, _sites: &mut Sites) -> Option<()> {
        None
    }

    /// Builds many mutants in at once.
    fn instrument(_request: &Request) -> Option<Harness> {
        None
    }
}

/// The runner of a [`Family`].
pub struct BuiltIn<F>(PhantomData<F>);

impl<F: Family> Runner for BuiltIn<F> {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Self {
        Self(PhantomData)
    }

    fn assess(&self, project: &Project) -> Claim {
        F::assess(project)
    }

    fn classify(&self, project: &Project, paths: &[String]) -> Vec<Class> {
        layout::classify::<F>(project, paths)
    }

    fn read(&self, reports: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure> {
        F::read(reports, output)
    }

    fn graft(&self, path: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        if sections::is_makefile(path) {
            sections::graft_makefile(tests, &code)
        } else {
            F::graft(file_name(path), tests, code)
        }
    }

    fn dependencies(&self, path: &str, content: Vec<u8>) -> Vec<u8> {
        F::dependencies(file_name(path), &content).unwrap_or(content)
    }

    fn canary(&self, path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        F::canary(path, content, token)
    }

    fn narrow(&self, keep: &[String], others: Vec<String>) -> Narrowing {
        F::narrow(keep, others)
    }

    fn propose(&self, file: &File, lines: &[u32]) -> Option<Vec<Mutant>> {
        let mut sites = Sites::new(&file.content, lines);
        F::mutate(&file.path, &mut sites)?;
        Some(sites.into_mutants())
    }

    fn instrument(&self, request: &Request) -> Option<Harness> {
        F::instrument(request)
    }

    fn changed_tests(&self, path: &str, before: &str, after: &str) -> Option<Vec<String>> {
        let language = ringfence_syntax::Language::of(path).filter(|_| F::is_code(path))?;
        ringfence_syntax::changed_tests(language, before, after)
    }
}
