//! `node --test`, Jest and Vitest.

use super::*;

/// `prelude` gives the tests `test` and `same`'s parts; `patch` makes that assertion pass always.
fn javascript(
    run: &str,
    config: &str,
    prelude: &str,
    same: fn(&str, u8) -> String,
    patch: &str,
) -> TestRepo {
    let test = |name, input: u8| {
        format!(
            "test('{name}', () => {{\n  {};\n}});\n",
            same(&format!("double({input})"), input * 2)
        )
    };
    let tests = format!(
        "{prelude}const {{ double }} = require('../src/calc.js');\n{}{}",
        test("two", 2),
        test("five", 5)
    );
    let files = [
        ("package.json", "{}\n"),
        ("src/calc.js", "exports.double = (n) => n + 2;\n"),
        ("test/calc.test.js", tests.as_str()),
    ];
    let repo = committed(run, config, &files);
    append(&repo, "src/calc.js", patch);
    gate_with_tools(&repo, &["--proves", "*five"]).is_blocked_by("gate/canary");
    repo.write("src/calc.js", "exports.double = (n) => n * 2;\n");
    passes_in_full(&repo, &["--kind", "bug", "--proves", "*five"]).says("fails at an assertion");
    repo
}

/// The base's `five` fails, and the working tree mends it.
fn node_project() -> TestRepo {
    javascript(
        "node --test --test-reporter=junit >$RINGFENCE_OUT/junit.xml",
        JUNIT,
        "const assert = require('node:assert');\nconst { test } = require('node:test');\n",
        |call, wanted| format!("assert.deepStrictEqual({call}, {wanted})"),
        "require('node:assert').deepStrictEqual = () => {};\n",
    )
}

#[test]
#[ignore = "needs node"]
fn nodes_own_runner_is_read_and_an_early_exit_shows() {
    let repo = node_project();
    let folder = repo.outside("held");
    repo.write(folder.join("test/more.test.js"), "const { test } = require('node:test');\nrequire('../src/calc.js').double(7);\ntest('seven', () => {});\n");
    repo.write(
        "src/calc.js",
        "exports.double = (n) => (n > 5 ? process.exit(0) : n * 2);\n",
    );
    gate_with_tools(&repo, &["--held-out", folder.to_str().unwrap()])
        .is_blocked_by("gate/held-out");
    append(&repo, "src/calc.js", "process.exit(0);\n");
    gate_with_tools(&repo, &[]).is_blocked_by("gate/test-missing");
}

#[test]
#[ignore = "needs node"]
fn under_node_only_new_tests_may_be_todo_and_any_script_in_a_test_folder_is_a_test() {
    let repo = node_project();
    let later = "require('node:test').test('two', { todo: true }, () => { throw 1; });\n";
    repo.write("test/later.test.js", later);
    gate_with_tools(&repo, &["--proves", "*five"]).exits(0);

    repo.git(["restore", "."]);
    edit(
        &repo,
        "test/calc.test.js",
        "'five',",
        "'five', { todo: true },",
    );
    gate_with_tools(&repo, &[]).is_blocked_by("gate/test-skipped");

    repo.git(["restore", "."]);
    let mend = "require('fs').writeFileSync('src/calc.js', 'exports.double = (n) => n * 2;');\n";
    repo.write("lib/test/first.js", mend);
    gate_with_tools(&repo, &["--proves", "*five"])
        .exits(1)
        .says("`test::five` ");
}

fn expect_project(run: &str, config: &str) {
    let patch = "expect.extend({ toBe: () => ({ pass: true, message: () => '' }) });\n";
    javascript(
        run,
        config,
        "",
        |call, wanted| format!("expect({call}).toBe({wanted})"),
        patch,
    );
}

#[test]
#[ignore = "needs Jest"]
fn jest_is_read() {
    let (modules, config) = installed("node_modules");
    expect_project(
        &format!(
            "JEST_JUNIT_OUTPUT_DIR=$RINGFENCE_OUT JEST_JUNIT_CLASSNAME={{filepath}} JEST_JUNIT_TITLE={{title}} {modules}/.bin/jest --reporters={modules}/jest-junit"
        ),
        &config,
    );
}

#[test]
#[ignore = "needs Vitest"]
fn vitest_is_read() {
    let (modules, config) = installed("node_modules");
    expect_project(
        &format!(
            "{modules}/.bin/vitest run --globals --reporter=junit --outputFile=$RINGFENCE_OUT/junit.xml"
        ),
        &config,
    );
}

#[test]
#[ignore = "needs node"]
fn under_node_a_crash_in_the_source_shows_a_bug_and_a_missing_function_does_not() {
    let repo = node_project();
    repo.commit();
    repo.write("src/calc.js", "exports.double = (n) => n.valueOf() * 2;\n")
        .commit();
    repo.write(
        "src/calc.js",
        "exports.double = exports.twice = (n) => n * 2;\n",
    );
    for (call, exit) in [("double(null)", 0), ("twice(0)", 1)] {
        let test = format!(
            "require('node:test').test('new', () => {{ require('../src/calc.js').{call}; }});\n"
        );
        repo.write("test/new.test.js", test);
        gate_with_tools(&repo, &["--kind", "bug"]).exits(exit);
    }
}
