//! The runner for C and C++ under CTest.

use ringfence_runners::junit::Case;
use ringfence_runners::layout::Language;
use ringfence_runners::{
    BuiltIn, Family, appended, extension, file_name, holds_any, score, sections,
};
use ringfence_sdk::runner::{self, Claim, Narrowing, Outcome, Project, Test};

const SCRIPT: &str = "CMakeLists.txt";

/// The commands of CMake that say which tests there are, and when one passes.
const TEST_COMMANDS: [&str; 7] = [
    "add_test",
    "catch_discover_tests",
    "doctest_discover_tests",
    "enable_testing",
    "gtest_add_tests",
    "gtest_discover_tests",
    "set_tests_properties",
];

struct Ctest;
runner::export!(BuiltIn<Ctest>);

impl Language for Ctest {
    /// A script counts too, since it may be all that names a test.
    fn is_code(path: &str) -> bool {
        matches!(
            extension(path),
            "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp"
        ) || Self::is_mixed(path)
    }

    fn is_test(path: &str) -> bool {
        let stem = file_name(path)
            .split('.')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let mut words = stem.split(['_', '-']);
        Self::is_code(path) && words.any(|it| matches!(it, "test" | "tests" | "unittest"))
    }

    fn is_config(path: &str) -> bool {
        file_name(path).starts_with("CTest")
    }

    fn is_mixed(path: &str) -> bool {
        file_name(path) == SCRIPT
    }
}

impl Family for Ctest {
    fn assess(project: &Project) -> Claim {
        Claim {
            reuses_outputs: true,
            ..Claim::new(score(project, &["ctest"], |_| false))
        }
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        // GoogleTest's are `SUITE.NAME/PARAMETER`.
        let name = case
            .name
            .split('.')
            .nth(1)
            .filter(|_| !case.name.contains(' '));
        test.name = name
            .and_then(|it| it.split('/').next())
            .unwrap_or(&case.name)
            .into();
        if case.outcome == Outcome::Failed
            && holds_any(&case.detail, &["SEGFAULT", "ILLEGAL", "NUMERICAL"])
        {
            test.outcome = Outcome::Crashed;
        }
        test
    }

    fn graft(_: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        let key = |line: &str| {
            let command = line.split_once('(')?.0.trim().to_lowercase();
            TEST_COMMANDS.contains(&&*command).then(|| line.into())
        };
        sections::graft(tests, &code, |text| sections::bracketed(text, key))
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let text = String::from_utf8_lossy(content);
        let tests = match () {
            () if Self::is_mixed(path) && text.to_lowercase().contains("add_test") => {
                format!("add_test(NAME {token} COMMAND ${{CMAKE_COMMAND}} -E false)\n")
            }
            () if !Self::is_test(path) => return None,
            () if text.contains("gtest") => {
                format!("TEST({token}, fails) {{ EXPECT_EQ(1, 2); }}\n")
            }
            () if text.contains("TEST_CASE(\"") => {
                format!("TEST_CASE(\"{token}\") {{ REQUIRE(1 == 2); }}\n")
            }
            () => return None,
        };
        Some(appended(content, &tests))
    }

    /// The build names each file.
    fn narrow(_: &[String], _: Vec<String>) -> Narrowing {
        Narrowing::removing([])
    }
}
