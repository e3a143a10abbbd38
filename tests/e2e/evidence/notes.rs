//! Proof for every commit of a branch: the notes of `accept` and `gate`, and `verify` on a range.

use super::{ONE_ROUND, elsewhere, forge, ready, saved};
use crate::support::{TestRepo, Workshop, scripted};

const NOTES: &str = "refs/notes/ringfence";

#[test]
fn a_range_passes_only_if_each_commit_has_its_own_proof() {
    let shop = ready("fix");
    let (ci, key) = (elsewhere(&shop), saved(&shop, "key", "key.pub"));
    shop.git(["tag", "before"]);
    shop.ringfence(["accept", "add"]).exits(0);
    let file = saved(&shop, "attest add", "add.json");
    shop.ringfence(["verify", &file, "--commit", "main"])
        .exits(0);
    let decisions = &forge::payload(&shop.read(&file))["predicate"]["run"]["decisions"];
    assert_eq!(decisions[1]["event"], "accepted");

    let notes = shop.git(["rev-parse", NOTES]);
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(shop.git(["rev-parse", NOTES]), notes);
    shop.git(["update-ref", "-d", NOTES]);
    shop.ringfence(["accept", "add"]).exits(0);

    let origin = shop.root().display().to_string();
    let in_ci = || ci.ringfence(["verify", "main..FETCH_HEAD", "--key", &key]);
    ci.git(["fetch", &origin, "main"]);
    in_ci()
        .exits(1)
        .says("it has no attestation")
        .says("git fetch origin refs/notes/");
    ci.git(["fetch", &origin, "main", &format!("{NOTES}:{NOTES}")]);
    in_ci().exits(0);

    shop.write("by-hand.txt", "text\n").commit();
    shop.ringfence(["verify", "before..main"])
        .exits(1)
        .says("no proof for 1 of 2 commits");
    shop.git(["notes", "--ref", NOTES, "copy", "HEAD~", "HEAD"]);
    shop.ringfence(["verify", "before..main"])
        .exits(1)
        .says("it is about the commit");
    shop.ringfence(["gate", "--base", "HEAD~", "--attest"])
        .exits(0);
    shop.ringfence(["verify", "before..main"]).exits(0);
    shop.ringfence(["verify", "main..before"])
        .exits(2)
        .says("no commit");
}

#[test]
fn a_gate_attests_only_a_commit_and_only_against_its_real_past() {
    let shop = Workshop::new("");
    shop.write("one.txt", "text\n").commit();
    shop.write("two.txt", "text\n");
    let path = shop.outside("gate.json").display().to_string();
    let gate =
        |base| shop.ringfence(["gate", "--base", base, "--proves=*twice", "--attest", &path]);
    gate("HEAD").exits(2).says("differs from HEAD in two.txt");
    shop.commit();
    gate("HEAD").exits(0).says("`verify` will refuse this");
    shop.ringfence(["verify", &path])
        .exits(1)
        .says("judged against itself");
    gate("HEAD~2").exits(0);
    shop.ringfence(["verify", &path, "--commit", "HEAD"])
        .exits(0);
    shop.ringfence(["verify", "HEAD~.."])
        .exits(1)
        .says("older than the range");
    shop.ringfence(["verify", "HEAD~2.."])
        .exits(1)
        .says("no proof for 1 of 2");
}

#[test]
fn a_risk_changes_no_verdict_and_allowances_are_listed() {
    let shop = Workshop::new(&format!("{ONE_ROUND}{}", scripted("worker", "fix; spoil")));
    shop.order(1);
    shop.ringfence(["accept", "add", "--risk", "we need it today"])
        .exits(0);
    shop.ringfence(["verify", "HEAD~.."])
        .exits(1)
        .says("its verdict is fail")
        .says("risk: we need it today");

    let changes = r#"{"test_changes": [{"path": "tests/twice.t", "reason": "thrice"}]}"#;
    let shop = Workshop::with_worker(&format!(
        "fix; spoil; sed -i s/8/12/ tests/twice.t; answer '{changes}'"
    ));
    shop.order(4);
    let file = saved(&shop, "attest add", "add.json");
    shop.ringfence(["verify", &file])
        .exits(1)
        .says("its verdict is inconclusive");
    shop.ringfence(["accept", "add", "--may-change", "tests/twice.t"])
        .exits(0);
    shop.ringfence(["verify", "HEAD~.."])
        .exits(0)
        .says("allowance may-change: tests/twice.t");
}

#[test]
fn a_commit_that_was_gated_only_with_a_later_one_stands_and_falls_with_that() {
    let shop = Workshop::with_worker("if told 'Make add'; then fix; else feature extra; fi");
    shop.write("extra.md", "# An extra\n").commit();
    shop.ringfence(["run", "add.md"]).exits(0);
    shop.ringfence(["run", "extra.md"]).exits(0);
    shop.write("moved.txt", "text\n").commit();
    shop.ringfence(["accept", "add", "extra"]).exits(0);
    shop.ringfence(["verify", "HEAD~2.."])
        .exits(0)
        .says("landed with");
    shop.ringfence(["verify", "HEAD~2..HEAD~"])
        .exits(1)
        .says("only together with a later commit");
    shop.ringfence(["replay", "add"]).exits(0);
}

#[test]
fn each_milestone_has_its_own_proof() {
    let milestone = |name| {
        format!(
            r#"{{"title": "Build {name}", "criteria": [{{"text": "{name} prints a word", "proves": ["sums::{name}"]}}]}}"#
        )
    };
    let plan = format!(
        r#"answer '{{"milestones": [{}, {}]}}'"#,
        milestone("one"),
        milestone("two")
    );
    let roles = [
        scripted("planner", &plan),
        scripted(
            "worker",
            "if [ -e one.sh ]; then feature two; else feature one; fi",
        ),
        scripted("reviewer", r#"answer '{"verdict": "approve"}'"#),
    ];
    let shop = Workshop::new(&roles.concat());
    shop.order(0);
    shop.ringfence(["accept", "add"]).exits(0);
    let verified = shop.ringfence(["verify", "HEAD~2.."]).exits(0);
    assert_eq!(verified.stdout.matches(" passed against ").count(), 2);
    shop.ringfence(["replay", "add"]).exits(0);
}

#[test]
fn a_revert_is_signed_as_ungated_and_passes_only_once_it_is_gated() {
    let shop = ready("feature extra");
    shop.ringfence(["accept", "add"]).exits(0);
    let gate = "gate --base HEAD~ --attest";
    shop.ringfence(["revert", "add"]).exits(0).says(gate);
    shop.ringfence(["verify", "HEAD~2.."])
        .exits(1)
        .says("no proof for 1 of 2")
        .says("its verdict is inconclusive")
        .says("allowance revert: ");

    shop.json(gate).exits(1);
    shop.ringfence(["verify", "HEAD~2.."]).exits(1);
    shop.json(&format!("{gate} --may-change tests/extra.t"))
        .exits(0);
    shop.ringfence(["verify", "HEAD~2.."]).exits(0);
}

/// `main` and `work` have each gone on by one commit, and that of `work` has its proof.
fn forked() -> Workshop {
    let shop = Workshop::new("");
    shop.write("tests/later.t", "true\n").commit();
    shop.git(["switch", "--create", "work", "HEAD~"]);
    shop.write("work.txt", "text\n").commit();
    shop.json("gate --base HEAD~ --attest").exits(0);
    shop
}

#[test]
fn a_branch_that_is_behind_is_refused_until_the_hints_command_has_run() {
    let shop = forked();
    let again = "ringfence gate --base HEAD~ --attest";
    shop.ringfence(["verify", "main..work"])
        .exits(1)
        .says("it does not stand on")
        .says(&format!("git rebase --exec '{again}' main"));
    let again = again.replace("ringfence", env!("CARGO_BIN_EXE_ringfence"));
    shop.git(["rebase", "--exec", &again, "main"]);
    shop.ringfence(["verify", "main...work"]).exits(0);
}

#[test]
fn a_merge_is_judged_against_the_branch_that_it_takes_in() {
    let shop = forked();
    shop.git([
        "merge",
        "--strategy=ours",
        "--message=Drop the test",
        "main",
    ]);
    shop.json("gate --base HEAD~ --proves=*twice --attest")
        .exits(0);
    shop.json("gate --base main --attest").exits(1);
    shop.ringfence(["verify", "main..work"])
        .exits(1)
        .says("no proof for 1 of 2");

    shop.git(["reset", "--hard", "HEAD~"]);
    shop.git(["merge", "--message=Keep the test", "main"]);
    shop.json("gate --base main --attest").exits(0);
    shop.ringfence(["verify", "main..work"]).exits(0);
}

#[test]
fn a_clone_that_lacks_history_is_inconclusive_and_one_that_lacks_files_fetches_them() {
    let shop = forked();
    shop.git(["tag", "start", "HEAD~"]);
    shop.git(["config", "uploadpack.allowFilter", "true"]);
    let key = saved(&shop, "key", "key.pub");
    for (lack, exit) in [
        ("--depth=1", 3),
        ("--filter=blob:none", 0),
        ("--filter=tree:0", 0),
    ] {
        let ci = TestRepo::new();
        let origin = format!("file://{}", shop.root().display());
        ci.git(["remote", "add", "origin", &origin]);
        ci.git([
            "fetch",
            lack,
            "origin",
            "work",
            "tag",
            "start",
            &format!("{NOTES}:{NOTES}"),
        ]);
        ci.ringfence(["verify", "start..origin/work", "--key", &key])
            .exits(exit);
    }
}

#[test]
fn a_saved_note_verifies_and_what_is_no_attestation_is_named() {
    let shop = forked();
    shop.json("gate --base HEAD --proves=*twice --attest")
        .exits(0);
    let note = shop.git(["notes", "--ref", NOTES, "show"]);
    let verify = |text: &str| shop.write("../file", text).ringfence(["verify", "../file"]);
    assert_eq!(note.lines().count(), 2);
    verify(&note).exits(0);
    let damaged = format!("{}\nno JSON\n{note}\n{{}}\n", &note[..50]);
    verify(&damaged).exits(0);
    let as_note = |text: &str| {
        shop.write("../file", text).git([
            "notes",
            "--ref",
            NOTES,
            "add",
            "--force",
            "--file=../file",
        ]);
        shop.ringfence(["verify", "HEAD~..HEAD"]).exit
    };
    assert_eq!(as_note(&damaged), as_note(&note));
    verify(&note[..50]).exits(2).says("cut off");
    verify("").exits(2).says("empty");
    verify("{}").exits(2).says("no signed envelope");
    shop.ringfence(["verify", "HEAD"])
        .exits(2)
        .says("HEAD~..HEAD");
}
