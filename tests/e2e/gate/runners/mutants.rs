//! Each language's mutants under its real tool.

use serde_json::{Value, json};

use super::python::python_project;
use super::*;

/// The first changed file's lines, as `[pinned, unpinned, unreached]`, and how many runs had one
/// mutant or group written into the tree.
fn judged(repo: &TestRepo) -> (Value, usize) {
    let mut command = with_tools(repo);
    command
        .env("RINGFENCE_LOG", "debug")
        .args(["gate", "--format", "json"]);
    let output = repo.run(&mut command).exits(0);
    let file = &output.json()["lines"][0];
    let unpinned = Vec::from_iter(file["unpinned"].as_array().unwrap().iter().map(|it| &it[0]));
    (
        json!([file["pinned"], unpinned, file["unreached"]]),
        output.stderr.matches(" fate=").count(),
    )
}

#[test]
#[ignore = "needs pytest"]
fn pytest_tries_its_mutants_in_one_run_and_counts_only_tests_that_pass() {
    let repo = python_project("", "src");
    let source = "import functools\n\n\n@functools.cache\ndef rate():\n    return 3\n\n\ndef count(n):\n    while n != 0:\n        n -= 1\n    \
        return n\n\n\ndef free(n):\n    if n >= 50:\n        return True\n    return False\n";
    let tests = "from shop import *\n\n\ndef test_warm():\n    rate()\n\n\ndef test_all():\n    assert (rate(), count(3), free(90)) == (3, 0, True)\n";
    repo.write(
        "tests/test_old.py",
        "def test_fails():\n    import shop\n    assert shop.free(1)\n",
    )
    .commit();
    repo.write("src/shop.py", source)
        .write("tests/test_shop.py", tests);
    let (lines, runs) = judged(&repo);
    assert_eq!(lines, json!([[6, 10, 11, 12, 17], [16], [18]]));
    assert!(runs <= 6, "{runs}");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_reads_the_source_as_text_pins_nothing() {
    let repo = python_project("", "src");
    let source = "def tax(n):\n    return n * 2\n";
    repo.write("src/shop.py", source);
    let test = format!(
        "import shop\n\n\ndef test_text():\n    assert open(shop.__file__).read() == {source:?}\n"
    );
    repo.write("tests/test_shop.py", test);
    assert_eq!(judged(&repo).0[0], json!([]));
}

#[test]
#[ignore = "needs pytest"]
fn parametrised_tests_pass_and_a_lost_test_that_reaches_no_source_blocks() {
    let repo = python_project("", "src");
    repo.write("src/calc.py", "def double(n):\n    return n * 2\n");
    append(
        &repo,
        "tests/test_calc.py",
        "\n\ndef test_file():\n    assert open('pyproject.toml')\n",
    );
    repo.commit();
    let cases = "import pytest\nfrom calc import double\n\n\n@pytest.mark.parametrize('n', [2, 5])\ndef test_double(n):\n    assert double(n) == n + n\n";
    repo.write("tests/test_calc.py", cases);
    gate_with_tools(&repo, &[]).is_blocked_by("gate/test-missing");
    append(
        &repo,
        "tests/test_calc.py",
        "\n\ndef test_file():\n    assert open('pyproject.toml')\n",
    );
    gate_with_tools(&repo, &[]).exits(0);
    edit(&repo, "tests/test_calc.py", " == n + n", "");
    gate_with_tools(&repo, &[]).is_blocked_by("proof/weaker-tests");
}

/// A test that cannot run twice must not seem to catch anything.
fn javascript(run: &str, config: &str, extension: &str, [import, export]: [&str; 2]) {
    let old = [
        ("package.json", "{}\n"),
        ("old.test.js", "test('old', () => {});\n"),
    ];
    let repo = committed(run, config, &old);
    let source = format!(
        "function count(n) {{\n  while (n !== 0) n -= 1;\n  return n;\n}}\nfunction free(n) {{\n  if (n >= 50) {{\n    return true;\n  }}\n  return false;\n}}\n\
        function once(n) {{\n  return n * 2;\n}}\n{export} {{ count, free, once }};\n"
    );
    let tests = format!(
        "{import}\nlet seen, runs = 0;\nbeforeEach(() => {{ seen = []; }});\n\
        test('all', async () => {{\n  seen.push(shop.count(3), shop.free(90));\n  expect(seen).toEqual([0, true]);\n}});\n\
        test('once', () => {{\n  shop.once(1);\n  expect(++runs).toBe(1);\n}});\n"
    );
    repo.write(format!("shop.{extension}"), source)
        .write(format!("shop.test.{extension}"), tests);
    let (lines, runs) = judged(&repo);
    assert_eq!(lines, json!([[2, 3, 7], [6, 12], [9]]));
    assert!(runs <= 4, "{runs}");
}

#[test]
#[ignore = "needs Jest and Vitest"]
fn jest_and_vitest_try_their_mutants_in_one_run() {
    let (modules, config) = installed("node_modules");
    let jest = format!(
        "JEST_JUNIT_OUTPUT_DIR=$RINGFENCE_OUT {modules}/.bin/jest --reporters={modules}/jest-junit"
    );
    javascript(
        &jest,
        &config,
        "js",
        ["const shop = require('./shop');", "module.exports ="],
    );
    let vitest = format!(
        "{modules}/.bin/vitest run --globals --reporter=junit --outputFile=$RINGFENCE_OUT/junit.xml"
    );
    javascript(
        &vitest,
        &config,
        "ts",
        ["import * as shop from './shop';", "export"],
    );
}

#[test]
#[ignore = "needs cargo in the jail"]
fn rust_is_built_for_all_mutants_at_once_and_one_that_does_not_build_is_dropped() {
    let manifest = "[package]\nname = 'demo'\nversion = '0.1.0'\nedition = '2021'\n";
    let files = [
        ("Cargo.toml", manifest),
        ("src/lib.rs", "#![deny(warnings)]\n#[test]\nfn old() {}\n"),
    ];
    let repo = committed("cargo test --no-fail-fast", "", &files);
    let source = "pub fn greet(name: String) -> String {\n    name + \"!\"\n}\npub fn fee(n: u8) -> u8 {\n    if n >= 50 {\n        return 0;\n    }\n    todo!()\n}\n\
        #[test]\nfn new() {\n    assert_eq!((greet(\"a\".into()), fee(90)), (\"a!\".into(), 0));\n}\n";
    append(&repo, "src/lib.rs", source);
    assert_eq!(judged(&repo), (json!([[5, 9], [8], [11]]), 2));
}

#[test]
#[ignore = "needs Go and gotestsum"]
fn go_gets_mutants_from_its_tokens() {
    let test = |name, body| {
        format!("package shop\n\nimport \"testing\"\n\nfunc Test{name}(t *testing.T) {{{body}}}\n")
    };
    let repo = initialised(&[
        ("go.mod", "module example.com/shop\n\ngo 1.19\n"),
        ("old_test.go", &test("Old", "")),
    ]);
    repo.write(
        "shop.go",
        "package shop\n\nfunc Fee(n int) int {\n\tif n >= 50 {\n\t\treturn 0\n\t}\n\treturn 5\n}\n",
    );
    repo.write(
        "shop_test.go",
        test("Fee", " if Fee(90) != 0 { t.Fail() } "),
    );
    assert_eq!(judged(&repo).0, json!([[5], [4], [7]]));
}
