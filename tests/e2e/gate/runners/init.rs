//! What `init` writes works unedited.

use super::rust::RUST_MODULE;
use super::*;

#[test]
#[ignore = "needs node and cargo in the jail"]
fn what_init_writes_gates_unedited() {
    let repo = TestRepo::new();
    let script = "require('node:test').test('two', () => require('node:assert').equal(require('../two.js'), 2));\n";
    repo.write(
        "Cargo.toml",
        "[package]\nname = 'demo'\nversion = '0.1.0'\nedition = '2021'\n",
    )
    .write("src/lib.rs", RUST_MODULE)
    .write(
        "package.json",
        "{\"scripts\": {\"test\": \"node --test\"}}\n",
    )
    .write("two.js", "module.exports = 1;\n")
    .write("test/two.test.js", script);
    repo.ringfence(["init"]).exits(0);
    repo.commit();

    edit(&repo, "src/lib.rs", "n + 2", "n * 2");
    edit(&repo, "two.js", "1", "2");
    gate_with_tools(&repo, &["--proves", "*::five", "--proves", "*::two"]).exits(0);
}

/// Mends `n + 2` and gates that.
pub(super) fn installs_and_gates(repo: &TestRepo, source: &str) {
    edit(repo, source, "n + 2", "n * 2");
    repo.run(as_the_developer(repo).args(["gate", "--kind=bug", "--proves=*five"]))
        .exits(0)
        .never_says("defence-skipped");
}

/// A project with one dependency, whose lock file this command writes.
fn locked_by(install: &str, script: &str, tests_from: &str) {
    let repo = TestRepo::new();
    let package = format!(
        r#"{{"scripts": {{"test": "{script}"}}, "dependencies": {{"is-number": "7.0.0"}}}}"#
    );
    let tests = format!(
        "const {{ test }} = require('{tests_from}');\nconst assert = require('node:assert');\nconst double = require('./calc.js');\n\
         test('two', () => assert.equal(double(2), 4));\ntest('five', () => assert.equal(double(5), 10));\n"
    );
    repo.write("package.json", package + "\n")
        .write(".gitignore", "node_modules\n")
        .write(
            "calc.js",
            "require('is-number');\nmodule.exports = (n) => n + 2;\n",
        )
        .write("calc.test.js", tests);
    repo.run(
        repo.command("sh")
            .envs(env::vars_os())
            .args(["-c", install]),
    )
    .exits(0);
    repo.ringfence(["init"]).exits(0).never_says("newest");
    repo.commit();
    installs_and_gates(&repo, "calc.js");
}

#[test]
#[ignore = "needs npm and its registry"]
fn npm_installs_from_its_lock_file() {
    locked_by("npm install", "node --test", "node:test");
}

#[test]
#[ignore = "needs npm and its registry"]
fn yarn_installs_from_its_lock_file() {
    locked_by("npx --yes yarn@1 install", "node --test", "node:test");
}

#[test]
#[ignore = "needs npm and its registry"]
fn bun_installs_and_tests() {
    locked_by("npx --yes bun@1 install", "bun test", "bun:test");
}

#[test]
#[ignore = "needs Python and a package index"]
fn pip_installs_the_project_in_place() {
    let project =
        "[build-system]\nrequires = ['setuptools']\n[project]\nname = 'calc'\nversion = '1'\n";
    let repo = initialised(&[
        ("pyproject.toml", project),
        ("requirements-dev.txt", "pytest==8.4.2\n"),
        ("src/calc.py", python::BUGGY),
        ("tests/test_calc.py", python::CHECKS),
    ]);
    installs_and_gates(&repo, "src/calc.py");
}
