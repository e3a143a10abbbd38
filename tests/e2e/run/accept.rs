//! A person's last word, and the safety of their branch.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rusqlite::Connection;
use serde_json::json;

use crate::support::{Workshop, assert_fields, scripted};

fn ready(worker: &str) -> Workshop {
    let shop = Workshop::with_worker(worker);
    shop.order(0);
    shop
}

#[test]
fn accepting_lands_one_tagged_commit_of_the_users_and_keeps_their_uncommitted_work() {
    let shop =
        ready(r#"fix; if round 1; then spoil; else mend; fi; answer '{"summary": "It adds."}'"#);
    let base = shop.git(["rev-parse", "HEAD"]);
    shop.write("staged.txt", "staged\n")
        .git(["add", "staged.txt"]);
    shop.write("add.md", "edited\n")
        .write("loose.txt", "loose\n");

    shop.ringfence(["accept", "add"])
        .exits(0)
        .says("tagged ringfence/done/add");
    let landed = shop.git([
        "log",
        "--format=%P %an %ce%n%s%n%b",
        "-1",
        "ringfence/done/add",
    ]);
    assert!(
        landed.starts_with(&format!(
            "{base} Test Person person@example.com\nMake add add\nIt adds."
        )),
        "{landed}"
    );
    assert_eq!(
        shop.git(["rev-parse", "main"]),
        shop.git(["rev-parse", "ringfence/done/add"])
    );
    assert_eq!(
        shop.git(["status", "--porcelain"]),
        " M add.md\nA  staged.txt\n?? loose.txt"
    );
    assert!(
        shop.read("sums.sh")
            .starts_with(b"add() { echo $(($1 + $2))")
    );

    let before = shop.users_state();
    assert_fields(
        &shop.json("accept add").exits(0).json(),
        json!({"state": "accepted", "verdict": "pass"}),
    );
    assert_eq!(shop.users_state(), before);
    shop.ringfence(["reject", "add"])
        .exits(2)
        .says("already decided");
}

#[test]
fn accepting_never_overwrites_uncommitted_work() {
    let shop = ready("fix; echo new >new.txt; mkdir -p out; echo new >out/made.txt");
    let refused = |path: &str| {
        let before = shop.users_state();
        shop.ringfence(["accept", "add"]).exits(2).says(path);
        assert_eq!(shop.users_state(), before);
    };
    shop.write("sums.sh", "mine\n");
    refused("sums.sh");
    fs::remove_file(shop.root().join("sums.sh")).unwrap();
    refused("sums.sh");
    shop.git(["checkout", "sums.sh"]);
    for ignored in ["", "new.txt\n"] {
        shop.write(".git/info/exclude", ignored)
            .write("new.txt", "mine\n");
        refused("new.txt");
    }
    fs::remove_file(shop.root().join("new.txt")).unwrap();
    shop.write(".git/info/exclude", "out/\n")
        .write("out/made.txt", "mine\n");
    refused("out/made.txt");
    assert_eq!(shop.read("out/made.txt"), b"mine\n");

    fs::remove_dir_all(shop.root().join("out")).unwrap();
    shop.ringfence(["accept", "add"]).exits(0);
}

#[test]
fn a_branch_that_moved_is_gated_again() {
    let shop = ready("fix");
    shop.write("tests/legacy.t", "[ \"$(add 5 3)\" = 2 ]\n")
        .commit();
    let before = shop.users_state();
    let refused = shop.json("accept add").exits(1).says("legacy").json();
    assert_eq!(refused["landing"]["verdict"], "fail");
    shop.ringfence(["report", "add"])
        .says("it did not pass as it would land");
    assert_eq!(shop.users_state(), before);

    fs::remove_file(shop.root().join("tests/legacy.t")).unwrap();
    let tip = shop.write("other.txt", "other\n").commit();
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(shop.git(["rev-parse", "HEAD^"]), tip);
    assert_eq!(shop.events("regated").len(), 2);
}

#[test]
fn a_conflict_lands_nothing() {
    let shop = ready("fix");
    let sums = String::from_utf8(shop.read("sums.sh")).unwrap();
    let tip = shop
        .write("sums.sh", sums.replace("$1 - $2", "$2 - $1"))
        .commit();
    shop.ringfence(["accept", "add"])
        .exits(1)
        .says("conflicts with `main` in sums.sh");
    assert_eq!(shop.git(["rev-parse", "HEAD"]), tip);
}

#[test]
fn the_target_is_the_branch_that_the_run_started_on() {
    let shop = ready("fix");
    shop.git(["switch", "--create", "elsewhere"]);
    let before = shop.users_state();
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(shop.users_state(), before);
    assert!(shop.git(["show", "main:sums.sh"]).contains("$1 + $2"));
}

#[test]
fn a_new_branch_can_take_it_instead() {
    let shop = ready("fix");
    let before = shop.users_state();
    shop.ringfence(["accept", "add", "--branch", "main"])
        .exits(2)
        .says("exists already");
    shop.ringfence(["accept", "add", "--branch", "topic"])
        .exits(0);
    assert_eq!(shop.users_state(), before);
    assert_eq!(shop.git(["rev-parse", "topic^"]), before[0]);
}

#[test]
fn work_that_did_not_pass_needs_a_stated_risk_and_keeps_its_verdict() {
    let shop = Workshop::with_worker("fix; spoil");
    shop.order(1);
    shop.ringfence(["accept", "add"]).exits(2).says("--risk");
    assert_fields(
        &shop.json("accept add --risk known").exits(0).json(),
        json!({"state": "accepted", "verdict": "fail"}),
    );
    assert!(shop.git(["log", "-1"]).contains("Ringfence-Risk: known"));
}

#[test]
fn changes_to_existing_tests_wait_for_a_person_to_allow_them() {
    let shop = Workshop::with_worker(
        r#"fix; spoil; sed -i s/8/12/ tests/twice.t; answer '{"test_changes": [{"path": "tests/twice.t", "reason": "thrice"}]}'"#,
    );
    assert_fields(&shop.order(4), json!({"state": "stopped", "rounds": 1}));
    shop.ringfence(["accept", "add"])
        .exits(2)
        .says("--may-change tests/twice.t");
    shop.ringfence(["accept", "add", "--may-change", "tests/add.t"])
        .exits(2);
    let accepted = shop
        .json("accept add --may-change tests/twice.t")
        .exits(0)
        .json();
    assert_fields(&accepted, json!({"state": "accepted", "verdict": "pass"}));
    assert_eq!(shop.events("regated").len(), 1);
}

#[test]
fn a_hook_that_the_change_brings_is_not_run() {
    let shop = ready(
        "fix; mkdir hooks; printf '#!/bin/sh\\ntouch ran\\n' >hooks/post-merge; chmod +x hooks/post-merge",
    );
    shop.git(["config", "core.hooksPath", "hooks"]);
    shop.ringfence(["accept", "add"]).exits(0);
    assert!(shop.root().join("hooks/post-merge").exists() && !shop.root().join("ran").exists());
}

#[test]
fn the_commit_is_signed_by_the_users_signing_program() {
    let shop = ready("fix");
    let signer = shop.outside("signer");
    let script = "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signed-by-the-test\n";
    shop.write(&signer, script)
        .git(["config", "commit.gpgSign", "true"]);
    shop.git(["config", "gpg.program", signer.to_str().unwrap()]);
    let before = shop.users_state();
    shop.ringfence(["accept", "add"]).exits(2).says("git says");
    assert_eq!(shop.users_state(), before);

    fs::set_permissions(&signer, fs::Permissions::from_mode(0o755)).unwrap();
    shop.ringfence(["accept", "add"]).exits(0);
    assert!(
        shop.git(["cat-file", "commit", "HEAD"])
            .contains("gpgsig signed-by-the-test")
    );
}

#[test]
fn runs_that_are_green_alone_and_red_together_do_not_land() {
    let legacy = r#"feature gap '$(. ./sums.sh; add 5 3)'; echo '. ./gap.sh; [ "$(gap)" = 2 ]' >tests/gap.t"#;
    let shop = Workshop::new(&scripted(
        "worker",
        &format!("if told 'Make add add'; then fix; else {legacy}; fi"),
    ));
    shop.write(shop.outside("gap.md"), "Add a gap.\n");
    shop.json("run add.md").exits(0);
    shop.json("run ../gap.md").exits(0);
    let before = shop.users_state();
    shop.ringfence(["accept", "add", "gap"]).exits(1);
    assert_eq!(shop.users_state(), before);
}

#[test]
fn a_newer_run_supersedes_an_undecided_one_and_a_reused_id_keeps_the_old_tag() {
    let shop = Workshop::with_worker("if test -e one.sh; then feature two; else feature one; fi");
    let first = shop.order(0);
    shop.order(0);
    shop.ringfence(["accept", first["run"].as_str().unwrap()])
        .exits(2)
        .says("superseded");
    shop.ringfence(["accept", "add"]).exits(0);
    shop.order(0);
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(
        shop.git(["rev-parse", "ringfence/done/add"]),
        shop.git(["rev-parse", "ringfence/done/add.2^"])
    );
}

#[test]
fn a_repository_with_sha256_names_is_run_and_accepted() {
    let shop = Workshop::with_worker("fix");
    fs::remove_dir_all(shop.root().join(".git")).unwrap();
    shop.git(["init", "--initial-branch=main", "--object-format=sha256"]);
    shop.commit();
    assert_eq!(shop.order(0)["commit"].as_str().unwrap().len(), 64);
    shop.ringfence(["accept", "add"]).exits(0);
}

#[test]
fn a_new_run_is_recorded_only_together_with_the_end_of_the_older_one() {
    let shop = ready("fix");
    let journal = Connection::open(shop.root().join(".git/ringfence/journal.sqlite")).unwrap();
    let fail = "CREATE TRIGGER fail BEFORE INSERT ON events WHEN NEW.body LIKE '%superseded%'
                BEGIN SELECT RAISE(ABORT, 'the write failed'); END";
    journal.execute_batch(fail).unwrap();
    shop.json("run add.md").exits(3).says("the write failed");
    assert_eq!(shop.json("status").json_lines().len(), 1);

    journal.execute_batch("DROP TRIGGER fail").unwrap();
    shop.order(0);
    let runs = shop.json("status").json_lines();
    let states = Vec::from_iter(runs.iter().map(|run| &run["state"]));
    assert_eq!(states, ["stopped", "ready"]);
}

#[test]
fn runs_that_land_together_have_one_verdict_however_often_they_are_named() {
    let shop = ready("if told 'Make add add'; then fix; else feature extra; fi");
    shop.write(shop.outside("extra.md"), "Add an extra.\n");
    shop.json("run ../extra.md").exits(0);
    let output = shop.ringfence(["accept", "add", "extra", "add"]).exits(0);
    let verdicts = output.stderr.matches("the gates pass").count();
    let landed = output.stdout.matches("accepted:").count();
    assert_eq!((verdicts, landed), (1, 2), "{output}");
}

#[test]
fn a_revert_that_reached_the_branch_unrecorded_is_finished_by_repeating_it() {
    let shop = ready("fix");
    shop.ringfence(["accept", "add"]).exits(0);
    shop.git(["revert", "--no-edit", "HEAD"]);
    let tip = shop.git(["rev-parse", "HEAD"]);
    let run = shop.json("revert add").exits(0).json();
    assert_eq!(run["milestones"][0]["reverted_by"], tip);
    assert_eq!(shop.git(["rev-parse", "HEAD"]), tip);
}
