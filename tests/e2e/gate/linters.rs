//! Linters and formatters whose old findings do not block.

use super::*;

const LINT: &str =
    "[commands.lint-tests]\ndir = 'src'\nrun = '! grep -Hn FIXME *.sh'\nreports = { lint = '-' }\n";

#[test]
fn of_what_a_linter_prints_only_the_new_findings_block() {
    let repo = project_with(LINT);
    repo.write("src/old.sh", "# FIXME: one\n").commit();

    repo.write("src/old.sh", "# moved down\n# FIXME: one\n");
    gate(&repo, &[]).exits(0);
    append(&repo, "src/old.sh", "# FIXME: two\n");
    gate(&repo, &[])
        .is_blocked_by("sarif/new-finding")
        .says(r#""path":"src/old.sh","line":3"#);
}

#[test]
fn a_linter_that_breaks_down_on_both_sides_is_no_pass() {
    let repo = project_with(
        "[commands.lint]\nrun = 'echo no settings; exit 2'\nreports = { lint = '-' }\n",
    );
    touch(&repo);
    gate(&repo, &[]).exits(3).says("names no file and line");
}

#[test]
fn a_file_that_the_base_has_unformatted_may_stay_so() {
    let repo = project_with("[commands.format]\nrun = 'sed -i s/a/A/ *.txt'\nfix = true\n");
    repo.write("old.txt", "a\n")
        .write("clean.txt", "A\n")
        .commit();

    append(&repo, "old.txt", "b\n");
    gate(&repo, &[]).exits(0);
    append(&repo, "clean.txt", "a\n");
    gate(&repo, &[])
        .is_blocked_by("gate/unformatted")
        .never_says("old.txt");
}
