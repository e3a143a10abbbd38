//! The runner for PHP under PHPUnit.

use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{BuiltIn, Family, extension, file_name, holds_any, score, with_members};
use ringfence_sdk::runner::{self, Claim, Narrowing, Outcome, Project, Test};

/// PHPUnit's assertions, each with arguments that fail it.
const ASSERTIONS: [(&str, &str); 6] = [
    ("fail", "'1 != 2'"),
    ("assertSame", "1, 2"),
    ("assertEquals", "1, 2"),
    ("assertTrue", "false"),
    ("assertFalse", "true"),
    ("assertCount", "1, []"),
];

/// What PHP says of a name that is not there yet.
const MISSING: [&str; 3] = [
    "\" not found",
    "Call to undefined",
    "Failed opening required",
];

struct Phpunit;
runner::export!(BuiltIn<Phpunit>);

impl Language for Phpunit {
    fn is_code(path: &str) -> bool {
        extension(path) == "php"
    }

    fn is_test(path: &str) -> bool {
        path.ends_with("Test.php") || extension(path) == "phpt"
    }

    fn is_config(path: &str) -> bool {
        file_name(path).starts_with("phpunit.")
            || file_name(path) == ".env.testing"
            || path.starts_with("vendor/")
    }
}

impl Family for Phpunit {
    fn assess(project: &Project) -> Claim {
        Claim::new(score(project, &["phpunit", "paratest", "artisan"], |_| {
            false
        }))
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        // An inherited test has its parent's file.
        test.file = format!(
            "{}.php",
            case.classname.rsplit('.').next().unwrap_or_default()
        );
        test.name
            .truncate(case.name.find(" with data set").unwrap_or(case.name.len()));
        // The exception's class and the test's own name come first.
        let own_name = format!("::{}", case.name);
        let said = case
            .detail
            .split_once(&own_name)
            .and_then(|(_, rest)| rest.split_once('\n'));
        test.message = junit::summary(said.map_or(&case.detail, |(_, rest)| rest));
        if case.outcome == Outcome::Crashed && holds_any(&test.message, &MISSING) {
            test.outcome = Outcome::Unbuilt;
        }
        test
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let test = |(number, (name, arguments))| {
            format!(
                "\n    public function test{token}{number}(): void\n    {{\n        $this->{name}({arguments});\n    }}\n"
            )
        };
        let has_a_class =
            Self::is_test(path) && String::from_utf8_lossy(content).contains(" extends ");
        with_members(
            content,
            &String::from_iter(ASSERTIONS.into_iter().enumerate().map(test)),
        )
        .filter(|_| has_a_class)
    }

    /// Test classes extend one another, and `phpunit.xml` may list their files.
    fn narrow(_: &[String], _: Vec<String>) -> Narrowing {
        Narrowing::removing([])
    }
}
