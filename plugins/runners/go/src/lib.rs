//! The runner for `go test`, as gotestsum reports it.

use ringfence_mutants::{Sites, by_tokens};
use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{
    BuiltIn, Family, appended, extension, file_name, folder, holds_any, score,
};
use ringfence_sdk::runner::{self, Claim, Narrowing, Outcome, Project, Test};

struct Go;
runner::export!(BuiltIn<Go>);

impl Language for Go {
    fn is_code(path: &str) -> bool {
        extension(path) == "go"
    }

    fn is_test(path: &str) -> bool {
        path.ends_with("_test.go")
    }
}

impl Family for Go {
    fn assess(project: &Project) -> Claim {
        Claim {
            reuses_outputs: true,
            ..Claim::new(score(project, &["go", "gotestsum"], Self::is_test))
        }
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        test.name
            .truncate(case.name.find('/').unwrap_or(case.name.len()));
        test.file = format!("{}/", file_name(&case.classname));
        // gotestsum's name for a package that failed outside its tests.
        test.whole_file = case.name == "TestMain";
        if case.is_red() {
            let is_gos_own =
                |line: &&str| line.starts_with(['=', '-']) || ["", "Failed"].contains(line);
            let cause = case
                .detail
                .lines()
                .map(str::trim)
                .find(|line| !is_gos_own(line));
            test.message = junit::summary(cause.unwrap_or_default());
            test.outcome = match () {
                () if holds_any(&case.detail, &["[build failed]", "[setup failed]"]) => {
                    Outcome::Unbuilt
                }
                () if test.whole_file || case.detail.contains("\npanic: ") => Outcome::Crashed,
                () => Outcome::Failed,
            };
        }
        test
    }

    fn mutate(path: &str, sites: &mut Sites) -> Option<()> {
        ringfence_syntax::Language::of(path).map(|language| by_tokens(language, sites))
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let test = format!("func Test_{token}(t *testing.T) {{\n\tt.Errorf(\"1 != 2\")\n}}\n");
        (Self::is_test(path) && String::from_utf8_lossy(content).contains("*testing.T"))
            .then(|| appended(content, &test))
    }

    /// The test files of one package share their helpers, so they stay together.
    fn narrow(keep: &[String], others: Vec<String>) -> Narrowing {
        let is_apart = |other: &String| keep.iter().all(|kept| folder(kept) != folder(other));
        Narrowing::removing(others.into_iter().filter(is_apart))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_no_assertion() {
        let report = r#"<testsuites><testsuite>
<testcase classname="ex.com/m/a" name="TestBad/one"><failure message="Failed" type="">=== RUN   TestBad&#xA;    a_test.go:4: no&#xA;--- FAIL: TestBad (0.00s)&#xA;</failure></testcase>
<testcase classname="ex.com/m/a" name="TestPanic"><failure message="Failed" type="">--- FAIL: TestPanic (0.00s)&#xA;panic: runtime error</failure></testcase>
</testsuite></testsuites>"#;
        let tests = Go::read(&[report.into()], b"").unwrap();
        assert_eq!(
            (tests[0].outcome, &*tests[0].name, &*tests[0].message),
            (Outcome::Failed, "TestBad", "a_test.go:4: no")
        );
        assert_eq!(tests[1].outcome, Outcome::Crashed);
    }
}
