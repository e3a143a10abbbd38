//! Under pytest, what must block and what only looks as if it should.

use super::python::{BUGGY, CHECKS, python_project};
use super::*;

const SOURCE: &str = "src/calc.py";
const TESTS: &str = "tests/test_calc.py";

#[test]
#[ignore = "needs pytest"]
fn a_failing_test_cannot_be_rewritten_wherever_it_is_kept() {
    let example = "    \"\"\"\n    >>> double(5)\n    10\n    \"\"\"\n    return";
    let (with_doctest, text) = (
        BUGGY.replace("    return", example),
        ">>> from calc import *\n>>> double(5)\n10\n",
    );
    for (option, path, content) in [
        ("addopts = --doctest-modules", SOURCE, with_doctest.as_str()),
        ("addopts = --doctest-glob=*.rst", "README.rst", text),
        ("python_files = *.py", "verify.py", CHECKS),
    ] {
        let repo = python_project("", "src");
        repo.write("pytest.ini", format!("[pytest]\n{option}\n"))
            .write(path, content)
            .commit();
        edit(&repo, path, "10", "7");
        gate_with_tools(&repo, &[])
            .is_blocked_by("gate/base-tests")
            .says(&format!("--may-change {path}"));
        repo.git(["restore", "."]);
        edit(&repo, SOURCE, "n + 2", "n * 2");
        gate_with_tools(&repo, &[]).exits(0);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_crash_shows_a_bug_only_inside_the_bases_source() {
    for (call, exit) in [("calc.double(None)", 0), ("[0][calc.double(0)]", 1)] {
        let repo = python_project("", "src");
        repo.write(
            TESTS,
            "import calc\n\n\ndef test_two():\n    assert calc.double(2) == 4\n",
        )
        .commit();
        append(
            &repo,
            TESTS,
            &format!("\n\ndef test_new():\n    assert {call} == 0\n"),
        );
        edit(&repo, SOURCE, "n + 2", "(n or 0) * 2");
        gate_with_tools(&repo, &["--kind", "bug"]).exits(exit);
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_old_failure_does_not_hide_the_tests_after_it() {
    for (path, old, new, exit) in [
        (
            "pyproject.toml",
            "[project]",
            "[tool.pytest.ini_options]\naddopts = '-x'\n[project]",
            1,
        ),
        ("ringfence.toml", "-m pytest", "-m pytest -x", 3),
    ] {
        let repo = python_project("", "src");
        append(
            &repo,
            TESTS,
            "\n\ndef test_later():\n    assert double(0) == 2\n",
        );
        edit(&repo, path, old, new);
        repo.commit();
        edit(&repo, SOURCE, "n + 2", "n and n + 2");
        gate_with_tools(&repo, &[]).exits(exit);
    }
}

#[test]
#[ignore = "needs pytest and pytest-rerunfailures"]
fn retries_are_no_tests_of_their_own() {
    let repo = python_project("", "src");
    edit(&repo, "ringfence.toml", "-m pytest", "-m pytest --reruns 2");
    repo.commit();
    edit(&repo, SOURCE, "n + 2", "n * 2");
    let report = gate_with_tools(&repo, &["--kind", "bug"]).exits(0).json();
    assert_eq!(report["tests"]["passed"], 2);
}
