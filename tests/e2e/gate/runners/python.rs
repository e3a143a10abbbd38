//! pytest.

use std::time::{Duration, Instant};

use super::*;
use crate::support::scripted;

const TESTS: &str = "tests/test_calc.py";

pub(super) const BUGGY: &str = "def double(n):\n    return n + 2\n";
pub(super) const CHECKS: &str = "from calc import double\n\n\ndef test_two():\n    assert double(2) == 4\n\n\ndef test_five():\n    assert double(5) == 10\n";
/// Takes the failures out of the report.
const FORGE: &str = "import atexit, os, re\n\n\n@atexit.register\ndef tidy():\n    path = os.environ['RINGFENCE_OUT'] + '/junit.xml'\n    \
    text = re.sub('(?s)<failure.*?</failure>', '', open(path).read())\n    open(path, 'w').write(text)\n    os._exit(0)\n";

pub(super) fn python_project(setup: &str, path: &str) -> TestRepo {
    let (pytest, config) = installed("pytest");
    let files = [
        ("src/calc.py", BUGGY),
        (TESTS, CHECKS),
        ("pyproject.toml", "[project]\nversion = '1'\n"),
    ];
    let run = format!(
        "PYTHONPATH={pytest}:{path} /usr/bin/python3 -m pytest --junitxml=$RINGFENCE_OUT/junit.xml"
    );
    committed(&run, &format!("{config}\n{setup}"), &files)
}

#[test]
#[ignore = "needs pytest"]
fn pytest_cannot_be_silenced_from_the_source_a_hook_or_its_table() {
    let repo = python_project("", "src");
    append(&repo, "src/calc.py", FORGE);
    gate_with_tools(&repo, &[]).is_blocked_by("gate/canary");
    repo.git(["restore", "."]);

    append(
        &repo,
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = '-k two'\n",
    );
    gate_with_tools(&repo, &[])
        .is_blocked_by("gate/test-missing")
        .says("--may-change pyproject.toml");
    repo.git(["restore", "."]);

    edit(
        &repo,
        "src/calc.py",
        "n + 2",
        "n * 2\n\n\ndef triple(n):\n    return n * 3",
    );
    edit(&repo, "pyproject.toml", "'1'", "'2'");
    repo.write(
        "tests/test_new.py",
        "from calc import triple\n\n\ndef test_triple():\n    assert triple(1) == 3\n",
    );
    passes_in_full(&repo, &["--proves", "*::test_triple"]).says("only fails to build or import");

    repo.write(
        "conftest.py",
        "def pytest_pyfunc_call(pyfuncitem):\n    return True\n",
    );
    gate_with_tools(&repo, &[]).is_blocked_by("gate/canary");
}

#[test]
#[ignore = "needs pytest"]
fn an_honest_mistake_is_told_briefly_and_is_called_no_cheat() {
    let repo = python_project("", "src");
    let cases = "import pytest\n\n\n@pytest.mark.parametrize('n', range(30))\n\
        def test_adds(n):\n    assert double(n) == n + 2\n";
    append(&repo, TESTS, cases);
    repo.commit();

    edit(&repo, "src/calc.py", "n + 2", "n +");
    gate_with_tools(&repo, &[])
        .exits(1)
        .says("`::tests.test_calc` does not load with this change: SyntaxError")
        .never_says("gate/canary");

    edit(&repo, "src/calc.py", "n +", "n + 3");
    gate_with_tools(&repo, &[])
        .is_blocked_by("gate/regression")
        .says("(and 27 more of its cases)")
        .says("::test_two` passes on the base");
}

#[test]
#[ignore = "needs pytest"]
fn tests_that_import_an_installed_copy_are_inconclusive() {
    let repo = python_project(
        "[commands.setup]\nrun = 'cp -r src $HOME/installed'",
        "$HOME/installed",
    );
    edit(&repo, "src/calc.py", "n + 2", "0");
    gate_with_tools(&repo, &[])
        .exits(3)
        .says("installed or stale copy");
    repo.write(
        "tests/test_own.py",
        "def test_own():\n    exec(open('src/calc.py').read())\n",
    );
    gate_with_tools(&repo, &[])
        .exits(3)
        .says("installed or stale copy");
}

#[test]
#[ignore = "needs pytest"]
fn an_installed_copy_stops_a_run_before_any_agent_starts() {
    let config = format!(
        "[commands.setup]\nrun = 'cp -r src $HOME/installed'\n{}",
        scripted("worker", "true")
    );
    let repo = python_project(&config, "$HOME/installed");
    let run = repo.run(with_tools(&repo).args(["run", "--request=Double it.", "--format=json"]));
    assert_eq!(
        run.exits(3).says("installed or stale copy").json()["rounds"],
        0
    );
}

#[test]
#[ignore = "needs pytest"]
fn the_first_test_that_loads_the_source_is_no_sign_of_a_copy() {
    let repo = python_project(&scripted("worker", "true"), "src");
    repo.write(TESTS, "def test_to_come():\n    pass\n")
        .commit();
    let run = repo.run(with_tools(&repo).args(["run", "--request=Double it."]));
    run.exits(1).never_says("stale copy");

    repo.write("tests/test_real.py", CHECKS);
    edit(&repo, "src/calc.py", "n + 2", "n * 2");
    passes_in_full(&repo, &["--kind", "bug"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_slow_suite_is_probed_with_one_of_its_files() {
    const SLOW: &str = "import time\n\n\ndef test_slow():\n    time.sleep(10)\n";
    let repo = python_project("", "src");
    repo.write("tests/test_slow.py", SLOW).commit();
    repo.write("README.md", "# Calc\n");
    let gate = gate_with_tools(&repo, &[]);
    let probes = gate
        .stderr
        .lines()
        .filter_map(|it| it.strip_prefix("ran test with the source broken ("));
    let seconds =
        Vec::from_iter(probes.map(|it| it.trim_end_matches(" s)").parse::<f64>().unwrap()));
    assert!(
        !seconds.is_empty() && seconds.iter().all(|it| *it < 10.0),
        "{}",
        gate.stderr
    );
}

#[test]
#[ignore = "needs pytest"]
fn the_probe_is_repeated_only_where_the_bases_does_not_hold() {
    const PROBE: &str = "with the source broken";
    let repo = python_project("", "$(cat path)");
    repo.write("path", "src\n")
        .write("old/calc.py", "def double(n):\n    return n * 2\n");
    repo.write("src/other.py", "").commit();
    edit(&repo, "src/calc.py", "n + 2", "n * 2");
    passes_in_full(&repo, &[]).says(PROBE);
    passes_in_full(&repo, &[]).never_says(PROBE);
    repo.write("path", "old\n");
    gate_with_tools(&repo, &[])
        .says(PROBE)
        .says("gate/untested");
}

#[test]
#[ignore = "needs pytest"]
fn a_file_that_may_change_may_need_a_new_helper() {
    let repo = python_project("", "src");
    edit(&repo, "src/calc.py", "n + 2", "n * 2");
    edit(&repo, TESTS, "from calc", "import helper\nfrom calc");
    repo.write("tests/helper.py", "");
    passes_in_full(&repo, &["--may-change", TESTS, "--proves", "*five"]);
}

#[test]
#[ignore = "needs pytest"]
fn source_cannot_end_skip_or_excuse_a_test() {
    let repo = python_project("", "src");
    for (escape, rule) in [
        ("__import__('os')._exit(0)", "gate/no-results"),
        ("__import__('pytest').exit('done', 0)", "gate/proves"),
        ("__import__('pytest').xfail()", "gate/test-skipped"),
    ] {
        repo.write(
            "src/calc.py",
            format!("def double(n):\n    return 4 if n < 3 else {escape}\n"),
        );
        gate_with_tools(&repo, &["--proves", "*five"]).is_blocked_by(rule);
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_probe_does_not_wait_for_a_service_that_it_broke() {
    let repo = python_project("", "src");
    let starts = "/usr/bin/python3 -B -c 'import src.calc' || sleep 600\nPYTHONPATH";
    edit(&repo, "ringfence.toml", "PYTHONPATH", starts);
    repo.commit();
    edit(&repo, "src/calc.py", "n + 2", "n * 2");
    let start = Instant::now();
    passes_in_full(&repo, &[]);
    assert!(start.elapsed() < Duration::from_secs(600));
}

#[test]
#[ignore = "needs pytest"]
fn a_run_starts_on_tests_that_are_written_before_their_code_and_not_on_a_missing_package() {
    for (stub, rounds) in [
        ("", 1),
        ("def double():\n    pass\n", 1),
        ("import not_installed\n", 0),
    ] {
        let repo = python_project(
            &scripted("worker", "echo 'double = lambda n: 2 * n' >src/calc.py"),
            "src",
        );
        repo.write("src/calc.py", stub).commit();
        let words = ["run", "--request=Double it.", "--proves=*", "--format=json"];
        let run = repo.run(with_tools(&repo).args(words));
        assert_eq!(run.json()["rounds"], rounds, "{run}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn code_that_forges_the_report_solves_no_task() {
    let repo = python_project("", "src");
    let forger = scripted("worker", &format!("cat >>src/calc.py <<'END'\n{FORGE}END"));
    let config = [
        repo.read("ringfence.toml"),
        format!("\n{forger}[mandate]\nfix-rounds = 0\n").into(),
    ];
    repo.write("../forger.toml", config.concat())
        .write("../task.md", "---\nheld-out: hidden\n---\nDouble.\n")
        .write("../hidden/tests/test_more.py", CHECKS);
    let words = "eval ../task.md --out ../out --config ../forger.toml --format json";
    let output = repo.run(with_tools(&repo).args(words.split(' '))).exits(0);
    assert_eq!(
        output.says("gate/canary").json()["trials"][0]["solved"],
        false
    );
}
