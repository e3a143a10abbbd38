//! Counter-probes and activation proofs.

use super::*;

fn gate_order(repo: &TestRepo, front_matter: &str) -> Output {
    let order = repo.outside("order.md");
    repo.write(
        &order,
        format!("---\nkind: patch\n{front_matter}\n---\nDo it.\n"),
    );
    gate(repo, &["--order", order.to_str().unwrap()])
}

/// Gates a project under a counter-probe that makes this edit.
fn probe(path: &str, old: &str, new: &str, fails: &str) -> Output {
    let repo = project();
    repo.write(SOURCE, FIXED).commit();
    edit(&repo, path, old, new);
    let as_saved_on_windows = format!("\u{feff}{}", repo.git(["diff"]).replace('\n', "\r\n"));
    repo.write(repo.outside("probe.patch"), as_saved_on_windows);
    repo.git(["restore", "."]);
    let output = gate_order(
        &repo,
        &format!("counter-probes:\n  - patch: probe.patch\n    {fails}"),
    );
    assert_eq!(repo.git(["status", "--short"]), "");
    output
}

#[test]
fn a_fault_must_fail_the_named_test_at_an_assertion() {
    probe(SOURCE, "* 2", "+ 2", "fails: '*_five'")
        .exits(0)
        .says("as it must");
    probe(SOURCE, "* 2", "+ 2", "fails: '*_two'")
        .is_blocked_by("gate/counter-probe")
        .says("does not fail");
    probe(SOURCE, "double() {", "double() {{", "fails: '*_five'")
        .is_blocked_by("gate/counter-probe")
        .says("proves nothing");
    probe(TESTS, "five 10", "five 11", "fails: '*_five'")
        .exits(3)
        .says("and no test");
}

#[test]
fn a_valid_variant_must_pass() {
    probe(SOURCE, "* 2", "+ $1", "").exits(0);
    probe(SOURCE, "* 2", "* 3", "").is_blocked_by("gate/counter-probe");
}

#[test]
fn a_patch_that_does_not_apply_is_inconclusive() {
    let repo = project();
    repo.write(repo.outside("probe.patch"), "no patch\n");
    gate_order(&repo, "counter-probes: { patch: probe.patch }")
        .exits(3)
        .says("does not apply");
    gate_order(&repo, "counter-probes: { patch: gone.patch }")
        .exits(2)
        .says("gone.patch");
    gate_order(&repo, "counter-probes: { pach: probe.patch }")
        .exits(2)
        .says("unknown key `pach`");
}

#[test]
fn a_switch_must_make_the_named_difference() {
    let repo = project();
    repo.write(
        "say.sh",
        "if [ \"$LOUD\" = 1 ]; then tr a-z A-Z; else cat; fi\n",
    )
    .write(repo.outside("words"), "hello\n");
    let with = |rest| {
        gate_order(
            &repo,
            &format!(
                "activations:\n  - {{ run: 'sh say.sh <$RINGFENCE_INPUT', input: words, switch: LOUD, {rest} }}"
            ),
        )
    };
    with("shows: HELLO").exits(0).says("gate/activation");
    with("shows: HELLO, off-value: 1, on-value: 0")
        .is_blocked_by("gate/activation")
        .says("swapped");
    with("shows: HELLO, off-value: 1")
        .is_blocked_by("gate/activation")
        .says("either way");
    with("shows: BYE")
        .is_blocked_by("gate/activation")
        .says("never");
}

#[test]
fn an_order_is_read_as_a_run_reads_it() {
    let repo = project();
    let folder = repo.outside("001-double");
    repo.write(folder.join("spec.md"), "# Double\n\nIt must double.\n");
    let options = ["--order", folder.to_str().unwrap()];
    gate(&repo, &options).is_blocked_by("gate/no-proof");
    gate(&repo, &["--order", "/dev/zero"])
        .exits(2)
        .says("cannot read the order");
}
