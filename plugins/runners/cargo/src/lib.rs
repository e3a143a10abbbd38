//! The runner for Rust: the plain output of `cargo test`, and nextest's reports.

mod doc_comments;
mod harness;
mod items;
mod manifest;
mod mutants;
mod plain;

use ringfence_mutants::Sites;
use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{
    BuiltIn, Family, appended, doctests, extension, file_name, folder, holds_any, score, sections,
};
use ringfence_sdk::Failure;
use ringfence_sdk::runner::{self, Claim, Harness, Narrowing, Outcome, Project, Request, Test};

/// Each could be shadowed by a macro of the code under test.
const FAILING: [&str; 3] = [
    "assert!(1 + 1 == 3)",
    "assert_eq!(1, 2)",
    "assert_ne!(1, 1)",
];

struct Cargo;
runner::export!(BuiltIn<Cargo>);

impl Language for Cargo {
    fn is_code(path: &str) -> bool {
        extension(path) == "rs"
    }

    /// Only a target of its own. A module cannot be taken out of a tree.
    fn is_test(path: &str) -> bool {
        Self::is_code(path) && file_name(folder(path)) == "tests" && !path.contains("src/")
    }

    fn is_config(path: &str) -> bool {
        holds_any(
            path,
            &[".cargo/config", ".cargo/mutants.toml", "nextest.toml"],
        ) || matches!(file_name(path), "tests.rs" | "test.rs")
    }

    fn is_mixed(path: &str) -> bool {
        Self::is_code(path) || file_name(path) == "Cargo.toml"
    }
}

impl Family for Cargo {
    fn assess(project: &Project) -> Claim {
        let words = project
            .command
            .split_whitespace()
            .filter(|word| !word.starts_with(['+', '-']));
        let words: Vec<_> = words.map(file_name).collect();
        let builds_only = project.command.contains("--no-run");
        Claim {
            score: score(project, &["cargo", "cargo-nextest"], |path| {
                Self::is_test(path) || path == "Cargo.toml"
            }),
            reads_output: !builds_only
                && words
                    .windows(2)
                    .any(|pair| matches!(pair, ["cargo", "test" | "t"])),
            reuses_outputs: true,
            env: Vec::new(),
        }
    }

    /// A case of nextest's, whose class name is the crate and, after `::`, any other target.
    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        test.name = last_segment(&case.name).into();
        test.file = case
            .classname
            .split_once("::")
            .map_or(String::new(), |(_, target)| format!("tests/{target}"));
        if case.is_red() && case.detail.contains("test abort") {
            test.outcome = Outcome::Crashed;
        }
        test
    }

    fn read(reports: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure> {
        match reports {
            [] => plain::read(&String::from_utf8_lossy(output)).map_err(Failure::Input),
            _ => junit::read(reports, Self::interpret),
        }
    }

    fn graft(name: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        match extension(name) {
            "rs" => {
                let code = sections::graft(tests, &code, items::for_tests);
                doctests::graft(tests, code, doc_comments::with_examples)
            }
            _ => manifest::graft(tests, code),
        }
    }

    fn dependencies(name: &str, content: &[u8]) -> Option<Vec<u8>> {
        manifest::dependencies(name, content)
    }

    fn mutate(_: &str, sites: &mut Sites) -> Option<()> {
        mutants::find(sites).map(drop)
    }

    fn instrument(request: &Request) -> Option<Harness> {
        harness::build(request)
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let test = |(number, body)| format!("#[test]\nfn {token}_{number}() {{\n    {body};\n}}\n");
        let tests: String = FAILING.into_iter().enumerate().map(test).collect();
        let has_tests = holds_any(
            &String::from_utf8_lossy(content),
            &["#[test]", "::test]", "::test("],
        );
        (Self::is_code(path) && has_tests).then(|| appended(content, &tests))
    }

    /// Doctests are compiled anew in every run, so they are spared too.
    fn narrow(_: &[String], others: Vec<String>) -> Narrowing {
        Narrowing {
            remove: others,
            env: vec![("CARGO_BUILD_RUSTDOC".into(), "true".into())],
        }
    }
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
