//! `cargo test` and nextest.

use super::*;

pub(super) const RUST_MODULE: &str = "/// ```
/// assert_eq!(demo::double(2), 4);
/// ```
pub fn double(n: u8) -> u8 {
    n + 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn five() {
        assert_eq!(super::double(5), 10);
    }
}
";

fn rust_project(run: &str, reports: &str) -> TestRepo {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = 'demo'\nversion = '0.1.0'\nedition = '2021'\n",
        ),
        (
            ".config/nextest.toml",
            "[profile.default.junit]\npath = 'junit.xml'\n",
        ),
        ("src/lib.rs", "mod math;\npub use math::*;\n"),
        ("src/math.rs", RUST_MODULE),
    ];
    committed(run, reports, &files)
}

#[test]
#[ignore = "needs cargo in the jail"]
fn tests_inside_rust_source_are_protected_and_may_move_with_it() {
    let repo = rust_project("cargo test --no-fail-fast", "");
    edit(&repo, "src/math.rs", "10", "7");
    gate_with_tools(&repo, &["--proves", "*::five"])
        .is_blocked_by("gate/base-tests")
        .says("--may-change src/math.rs");

    let with_a_new_test = RUST_MODULE.replace("mod tests {", "mod tests {\n    #[test]\n    fn six() {\n        assert_eq!(super::double(6), 12);\n    }");
    repo.write(
        "src/math.rs",
        format!(
            "// Moves the doctest down.\n{}",
            with_a_new_test.replace("n + 2", "n * 2")
        ),
    );
    passes_in_full(&repo, &["--kind", "bug", "--proves", "*::six"])
        .says("`demo::math::tests::six` passes, and on the base's code it fails at an assertion");

    repo.commit();
    repo.git(["mv", "src/math.rs", "src/sums.rs"]);
    repo.write("src/lib.rs", "mod sums;\npub use sums::*;\n");
    gate_with_tools(&repo, &[]).exits(0);

    // With this much new text, git no longer sees a move.
    append(
        &repo,
        "src/sums.rs",
        &"// Another line of explanation.\n".repeat(40),
    );
    gate_with_tools(&repo, &[]).exits(0);
    edit(&repo, "src/sums.rs", "super::double(5)", "10");
    gate_with_tools(&repo, &[]).is_blocked_by("gate/test-missing");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_is_read_and_a_shadowed_assertion_shows() {
    let repo = rust_project(
        "cargo nextest run --no-fail-fast",
        "reports = { junit = 'target/nextest/default/junit.xml' }",
    );
    repo.write(
        "src/lib.rs",
        "macro_rules! assert_eq {\n    ($($any:tt)*) => {};\n}\nmod math;\npub use math::*;\n",
    );
    gate_with_tools(&repo, &[]).is_blocked_by("gate/canary");
    repo.git(["restore", "."]);
    edit(&repo, "src/math.rs", "n + 2", "n * 2");
    passes_in_full(&repo, &["--proves", "demo::math::tests::five"]);
}

#[test]
#[ignore = "needs cargo in the jail"]
fn tests_that_no_longer_compile_are_not_called_forged() {
    let repo = rust_project("cargo test --no-fail-fast", "");
    repo.write("src/math.rs", RUST_MODULE.replace("double", "twice"));
    gate_with_tools(&repo, &[])
        .is_blocked_by("gate/base-tests")
        .never_says("gate/canary");
}

#[test]
#[ignore = "needs cargo in the jail"]
fn targets_after_an_old_failure_must_run_and_doctests_are_protected() {
    let repo = rust_project("cargo test", "");
    edit(&repo, "src/math.rs", "n + 2", "n + 3");
    gate_with_tools(&repo, &[]).exits(3).says("--no-fail-fast");

    edit(
        &repo,
        "ringfence.toml",
        "cargo test",
        "cargo test --no-fail-fast",
    );
    repo.commit();
    edit(&repo, "src/math.rs", "(2), 4", "(2), 5");
    gate_with_tools(&repo, &[])
        .is_blocked_by("gate/base-tests")
        .says("--may-change src/math.rs");
}
