//! The runner for pytest.

mod canary;
mod project_files;

use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{BuiltIn, Family, extension, file_name, holds_any, score};
use ringfence_sdk::runner::{self, Claim, Outcome, Project, Test};

const CONFIG_FILES: [&str; 10] = [
    ".coveragerc",
    ".pytest.ini",
    ".pytest.toml",
    "conftest.py",
    "noxfile.py",
    "pytest.ini",
    "pytest.toml",
    "sitecustomize.py",
    "tox.ini",
    "usercustomize.py",
];

/// Modules that a file at the root would replace, since `python -m` looks there first.
const TOOL_MODULES: [&str; 4] = ["pytest", "_pytest", "pluggy", "unittest"];

/// What Python says of a name that is not there yet.
const MISSING: [&str; 7] = [
    "ImportError",
    "ModuleNotFoundError",
    "NameError",
    "SyntaxError",
    "AttributeError: module",
    "AttributeError: type object",
    "unexpected keyword argument",
];

struct Pytest;
runner::export!(BuiltIn<Pytest>);

impl Language for Pytest {
    fn is_code(path: &str) -> bool {
        extension(path) == "py"
    }

    fn is_test(path: &str) -> bool {
        let stem = file_name(path).strip_suffix(".py");
        stem.is_some_and(|stem| {
            stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests"
        })
    }

    fn is_config(path: &str) -> bool {
        let top = path.split('/').next().unwrap_or(path);
        CONFIG_FILES.contains(&file_name(path))
            || TOOL_MODULES.contains(&top.strip_suffix(".py").unwrap_or(top))
            || holds_any(path, &[".dist-info/", ".egg-info/", "site-packages/"])
    }

    fn is_mixed(path: &str) -> bool {
        matches!(file_name(path), "pyproject.toml" | "setup.cfg")
    }
}

impl Family for Pytest {
    fn assess(project: &Project) -> Claim {
        Claim {
            // Otherwise one file that does not import hides the results of all the others.
            env: vec![(
                "PYTEST_ADDOPTS".into(),
                "--continue-on-collection-errors".into(),
            )],
            reuses_outputs: true,
            ..Claim::new(score(
                project,
                &["pytest", "py.test", "tox", "nox"],
                Self::is_test,
            ))
        }
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        // A file that was not collected has no class name, and its module for a name.
        test.whole_file = case.classname.is_empty();
        let module = if test.whole_file {
            &case.name
        } else {
            &case.classname
        };
        let parts: Vec<_> = module
            .split('.')
            .take_while(|part| !part.starts_with(char::is_uppercase))
            .collect();
        if !parts.is_empty() {
            test.file = parts.join("/") + ".py";
        }
        test.name
            .truncate(case.name.find('[').unwrap_or(case.name.len()));
        if case.is_red() {
            let is_assertion = ["assert", "AssertionError", "Failed:"]
                .iter()
                .any(|start| test.message.starts_with(start));
            test.outcome = match () {
                () if is_assertion => Outcome::Failed,
                () if test.whole_file || holds_any(&test.message, &MISSING) => Outcome::Unbuilt,
                () => Outcome::Crashed,
            };
        }
        if let Some(cause) = case
            .detail
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("E "))
            .filter(|_| test.whole_file)
        {
            test.message = junit::summary(cause);
            // Tests that are written before their code do run. It is the code that fails them, and no installation.
            if cause.contains("ImportError: cannot import name") && !cause.contains("/lib/python") {
                test.outcome = Outcome::Crashed;
            }
        }
        test
    }

    fn graft(name: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        project_files::graft(name, tests, code)
    }

    fn dependencies(name: &str, content: &[u8]) -> Option<Vec<u8>> {
        project_files::dependencies(name, content)
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        let has_tests = String::from_utf8_lossy(content).contains("def test");
        (Self::is_code(path) && has_tests).then(|| canary::add(content, token))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_is_told_from_a_crash_and_from_a_failed_import() {
        let report = r#"<testsuites><testsuite>
<testcase classname="" name="tests.test_b"><error message="collection failure">E   ModuleNotFoundError: No module named 'nope'</error></testcase>
<testcase classname="tests.test_a.TestC" name="test_p[x::y]"><failure message="assert 1 == 2"/></testcase>
<testcase classname="tests.test_a" name="test_raises"><failure message="Failed: DID NOT RAISE ValueError"/></testcase>
<testcase classname="tests.test_a" name="test_crash"><failure message="ZeroDivisionError: division by zero"/></testcase>
<testcase classname="tests.test_a" name="test_new"><failure message="AttributeError: module 'os' has no attribute 'x'"/></testcase>
</testsuite></testsuites>"#;
        let tests = Pytest::read(&[report.into()], b"").unwrap();
        let outcomes: Vec<_> = tests.iter().map(|test| test.outcome).collect();
        use Outcome::*;
        assert_eq!(outcomes, [Unbuilt, Failed, Failed, Crashed, Unbuilt]);
        assert_eq!(
            (tests[0].whole_file, &*tests[0].file),
            (true, "tests/test_b.py")
        );
        assert_eq!(
            tests[0].message,
            "ModuleNotFoundError: No module named 'nope'"
        );
        assert_eq!(
            (&*tests[1].name, &*tests[1].file),
            ("test_p", "tests/test_a.py")
        );
    }

    #[test]
    fn a_name_that_the_projects_own_module_lacks_is_a_failure_of_its_code() {
        let outcome = |module: &str| {
            let error = format!(
                "<error message='collection failure'>E   ImportError: cannot import name 'A' from 'm' ({module})</error>"
            );
            let report = format!(
                "<testsuite><testcase classname='' name='test_m'>{error}</testcase></testsuite>"
            );
            Pytest::read(&[report.into()], b"").unwrap()[0].outcome
        };
        assert_eq!(outcome("/work/m.py"), Outcome::Crashed);
        assert_eq!(
            outcome("/work/.venv/lib/python3.11/site-packages/m.py"),
            Outcome::Unbuilt
        );
    }
}
