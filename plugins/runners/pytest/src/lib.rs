//! The runner for Python: pytest, unittest and Django's test command.

mod canary;
mod docstrings;
mod harness;
mod mutants;
mod project_files;
mod retries;
mod unittest;

use ringfence_mutants::Sites;
use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{BuiltIn, Family, doctests, extension, file_name, holds_any, score, trace};
use ringfence_sdk::Failure;
use ringfence_sdk::runner::{self, Claim, Harness, Outcome, Project, Request, Test};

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

/// Files whose examples `--doctest-glob` runs.
const DOCUMENTS: [&str; 3] = ["md", "rst", "txt"];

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
        Self::is_code(path) || matches!(file_name(path), "pyproject.toml" | "setup.cfg")
    }
}

impl Family for Pytest {
    fn assess(project: &Project) -> Claim {
        Claim {
            // Otherwise one file that does not import, or one failure under `-x`, hides all other results.
            env: vec![(
                "PYTEST_ADDOPTS".into(),
                "--continue-on-collection-errors --maxfail=0".into(),
            )],
            reuses_outputs: true,
            reads_output: unittest::lists_its_tests(&project.command),
            ..Claim::new(score(
                project,
                &[
                    "pytest",
                    "py.test",
                    "tox",
                    "nox",
                    "unittest",
                    "manage.py",
                    "django-admin",
                ],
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
        let is_doctest = !test.whole_file && test.name.contains('.');
        if let Some(folders) = case.classname.strip_suffix(&case.name)
            && DOCUMENTS.contains(&extension(&case.name))
        {
            test.file = folders.replace('.', "/") + &case.name;
        } else if is_doctest {
            test.name = extension(&case.name).into();
        }
        if case.is_red() {
            let is_assertion = ["assert", "AssertionError", "Failed:"]
                .iter()
                .any(|start| test.message.starts_with(start));
            test.outcome = match () {
                () if is_assertion || is_doctest && case.detail.contains("\nGot") => {
                    Outcome::Failed
                }
                () if test.whole_file || holds_any(&test.message, &MISSING) => Outcome::Unbuilt,
                () => Outcome::Crashed,
            };
        }
        if let Some(cause) = case
            .detail
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("E "))
            .or(case
                .detail
                .lines()
                .next()
                .filter(|it| it.starts_with("ImportError")))
            .filter(|_| test.whole_file)
        {
            test.message = junit::summary(cause);
            // Tests that are written before their code do run. It is the code that fails them, and no installation.
            if cause.contains("ImportError: cannot import name") && !cause.contains("/lib/python") {
                test.outcome = Outcome::Crashed;
            }
        }
        test.whole_file |= unittest::is_a_fixture(&case.name);
        test
    }

    fn frames(case: &Case) -> Vec<String> {
        // A wrapper passes on a call that the base cannot take, which is no fault of its own.
        let is_a_wrong_call = case.detail.contains("unexpected keyword argument");
        let frames = trace::places(&case.detail).into_iter().rev();
        frames.filter(|_| !is_a_wrong_call).collect()
    }

    fn read(reports: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure> {
        if reports.is_empty() {
            let cases = unittest::read(&String::from_utf8_lossy(output)).map_err(Failure::Input)?;
            return Ok(cases.iter().map(Self::test_of).collect());
        }
        let each = reports
            .chunks(1)
            .map(|it| junit::read(it, Self::test_of).map(retries::merged));
        Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn graft(name: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        match Self::is_code(name) {
            true => doctests::graft(tests, code, docstrings::with_examples),
            false => project_files::graft(name, tests, code),
        }
    }

    fn dependencies(name: &str, content: &[u8]) -> Option<Vec<u8>> {
        project_files::dependencies(name, content)
    }

    fn mutate(_: &str, sites: &mut Sites) -> Option<()> {
        mutants::find(sites).map(drop)
    }

    fn instrument(request: &Request) -> Option<Harness> {
        // The driver is a plugin of pytest's.
        harness::build(request).filter(|_| !unittest::is_run_by(&request.command))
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
    fn a_crash_outside_the_tests_says_where() {
        let read = |trace: &str| {
            let failure = format!("<failure message='NameError: x'>{trace}</failure>");
            let report = format!(
                "<testsuite><testcase classname='test_m' name='test_f'>{failure}</testcase></testsuite>"
            );
            let test = Pytest::read(&[report.into()], b"").unwrap().remove(0);
            (test.outcome, test.message)
        };
        assert_eq!(
            read(
                "test_m.py:9: \nm.py:2: in f\nm.py:7: in g\n/usr/lib/python3.11/os.py:3: NameError"
            ),
            (Outcome::Crashed, "NameError: x (at m.py:7)".into())
        );
        assert_eq!(
            read("test_m.py:9: NameError"),
            (Outcome::Unbuilt, "NameError: x".into())
        );
    }

    #[test]
    fn a_doctest_names_its_file() {
        let report = "<testsuite><testcase classname='docs.use.rst' name='use.rst'/>\
            <testcase classname='src.pkg.m' name='pkg.m.f'/></testsuite>";
        let tests = Pytest::read(&[report.into()], b"").unwrap();
        let found = Vec::from_iter(tests.iter().map(|test| (&*test.file, &*test.name)));
        assert_eq!(found, [("docs/use.rst", "use.rst"), ("src/pkg/m.py", "f")]);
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
