//! The runner for any tool that writes JUnit XML, in any language.
//!
//! It finds tests by the usual names and folders. Knowing no language, it has no canary, and calls
//! no file source.

use ringfence_runners::junit::Case;
use ringfence_runners::layout::Language;
use ringfence_runners::{BuiltIn, Family, file_name};
use ringfence_sdk::runner::{self, Claim, Narrowing, Project, Test};

struct Junit;
runner::export!(BuiltIn<Junit>);

impl Language for Junit {
    fn is_code(_: &str) -> bool {
        false
    }

    fn is_test(path: &str) -> bool {
        let Some((stem, extension)) = file_name(path).rsplit_once('.') else {
            return false;
        };
        let is_prose = matches!(extension, "md" | "rst" | "yml" | "yaml");
        let mut words = stem.split(['_', '-', '.']);
        let (first, last) = (words.next(), words.next_back());
        let is_named_so = matches!(first, Some("test" | "tests"))
            || matches!(last, Some("test" | "tests" | "spec"))
            || stem.ends_with("Test")
            || stem.ends_with("Tests");
        matches!(extension, "bats" | "t") || (is_named_so && !is_prose)
    }

    fn is_config(path: &str) -> bool {
        matches!(
            file_name(path),
            ".rspec" | ".shellspec" | "phpunit.xml" | "phpunit.xml.dist"
        )
    }
}

impl Family for Junit {
    fn assess(_: &Project) -> Claim {
        Claim::new(0)
    }

    fn interpret(case: &Case) -> Test {
        case.test()
    }

    /// A script may list its test files, so none can be taken out.
    fn narrow(_: &[String], _: Vec<String>) -> Narrowing {
        Narrowing::removing([])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_their_names() {
        for path in [
            "test_a.sh",
            "lib/a_spec.rb",
            "run-tests.sh",
            "ATest.php",
            "a.bats",
            "test.sh",
        ] {
            assert!(Junit::is_test(path), "{path}");
        }
        for path in ["contest.sh", "latest.c", "spec.c", "test-plan.md", "attest"] {
            assert!(!Junit::is_test(path), "{path}");
        }
    }
}
