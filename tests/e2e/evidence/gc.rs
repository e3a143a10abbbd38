//! Freeing space without losing evidence.

use serde_json::Value;

use super::{ONE_ROUND, elsewhere, exported, ready, saved};
use crate::support::{TestRepo, Workshop, scripted};

#[test]
fn gc_waits_for_a_live_run_and_then_frees_all_but_the_evidence() {
    let shop = Workshop::with_worker("fix; told 'At once' || sleep 600");
    let cached = || {
        let folders = ["workspaces", "baselines"].map(|it| format!(".git/ringfence/{it}"));
        let found = shop.run(shop.command("find").args(folders).args(["-type", "f"]));
        found.stdout.lines().count()
    };
    let mut host = shop.start("run add.md", "acting");
    shop.ringfence(["gc"]).exits(2).says("still going");
    assert!(cached() > 0);
    shop.ringfence(["pause", "add"]);
    host.wait().unwrap();

    shop.write("add.md", "# At once\n");
    shop.order(0);
    let before = shop.read(saved(&shop, "attest add", "add.json"));
    shop.ringfence(["gc"]).exits(0);
    assert_eq!(cached(), 0);
    shop.git(["gc", "--prune=now"]);
    assert_eq!(shop.read(saved(&shop, "attest add", "add.json")), before);
    shop.ringfence(["replay", "add", "--execute"]).exits(0);
}

#[test]
fn a_run_that_was_gated_on_a_moved_branch_outlasts_a_reset_and_git_gc() {
    let shop = ready("fix");
    let (other, base) = (elsewhere(&shop), shop.git(["rev-parse", "HEAD"]));
    shop.write("later.txt", "text\n").commit();
    shop.ringfence(["accept", "add"]).exits(0);
    let landed = shop.git(["rev-parse", "HEAD"]);
    other
        .ringfence(["import", &exported(&shop, "add")])
        .exits(0);

    shop.git(["reset", "--hard", &base]);
    shop.git(["tag", "--delete", "ringfence/done/add"]);
    for repo in [&other, &*shop] {
        prune(repo);
        repo.ringfence(["replay", "add", "--execute"]).exits(0);
        repo.git(["cat-file", "-e", &landed]);
    }
}

#[test]
fn a_tree_that_accept_refused_outlasts_git_gc() {
    let shop = ready("fix");
    shop.write("tests/less.t", "[ \"$(add 3 1)\" = 2 ]\n")
        .commit();
    shop.ringfence(["accept", "add"]).exits(1);
    shop.git(["reset", "--hard", "HEAD~"]);
    prune(&shop);
    shop.ringfence(["replay", "add", "--execute"]).exits(0);
}

/// The bytes of the files under a path.
fn size(repo: &TestRepo, path: &str) -> u64 {
    let sizes = repo.run(
        repo.command("find")
            .args([path, "-type", "f", "-printf", "%s\n"]),
    );
    sizes
        .stdout
        .lines()
        .map(|it| it.parse::<u64>().unwrap())
        .sum()
}

fn branch_of(run: &Value) -> String {
    format!("ringfence/{}", run["run"].as_str().unwrap())
}

#[test]
fn a_rejected_run_gives_back_its_workspace_branch_and_large_files_and_can_still_be_read() {
    let worker = "fix; head -c 3000000 /dev/urandom | tee /tmp/big >big; truncate -s 101M huge";
    let shop = Workshop::new(&(scripted("worker", worker) + ONE_ROUND));
    let branch = branch_of(&shop.order(1));
    shop.write("../lost", "mine\n");
    let lost = shop.git(["hash-object", "-w", "../lost"]);
    let lasting = ".git/ringfence/workspaces/v1/lasting";
    assert!(size(&shop, lasting) > 3_000_000 && size(&shop, ".git/objects") > 3_000_000);
    shop.ringfence(["gc"]).exits(0);
    shop.git(["cat-file", "-e", &format!("{branch}:big")]);
    shop.ringfence(["rework", "add", "Again."]).exits(1);

    assert!(size(&shop, lasting) > 3_000_000);
    shop.ringfence(["reject", "add"]).exits(0);
    assert_eq!(size(&shop, lasting), 0);
    shop.ringfence(["gc"])
        .exits(0)
        .says(&format!("Removed the branch {branch}."));
    assert!(size(&shop, ".git/objects") + size(&shop, ".git/ringfence/objects") < 100_000);
    shop.git(["fsck", "--strict"]);
    shop.git(["cat-file", "-e", &lost]);
    for words in ["report add", "log add", "status add", "gc"] {
        shop.ringfence(words.split(' ')).exits(0);
    }
    let export = shop.ringfence(["export", "add", "-o", "../add.tar.gz"]);
    export.exits(3).says("after `ringfence gc`");
    let replay = shop.ringfence(["replay", "add"]);
    replay.exits(3).says("after `ringfence gc`");
}

#[test]
fn decided_runs_lose_their_branches_and_still_replay_and_verify() {
    let shop = ready("fix");
    shop.ringfence(["reject", "add"]).exits(0);
    let rejected = shop.json("status add").json();
    shop.write("add.md", "# Make add add\n\nIt still subtracts.\n");
    shop.order(0);
    shop.ringfence(["accept", "add"]).exits(0);
    shop.ringfence(["gc"]).exits(0);
    assert_eq!(shop.git(["branch", "--format=%(refname:short)"]), "main");
    prune(&shop);
    shop.ringfence(["verify", "main~..main"]).exits(0);
    for run in ["add", rejected["run"].as_str().unwrap()] {
        shop.ringfence(["replay", run, "--execute"]).exits(0);
        shop.ringfence(["report", run]).says("$1 + $2");
        exported(&shop, run);
    }
}

#[test]
fn a_branch_stays_while_it_is_checked_out_or_alone_has_a_persons_commit() {
    let shop = Workshop::with_worker("fix");
    let branch = branch_of(&shop.order(0));
    shop.ringfence(["reject", "add"]).exits(0);
    shop.git(["switch", &branch]);
    shop.ringfence(["gc"]).exits(0).says("it is checked out");
    let mine = shop.write("mine.txt", "mine\n").commit();
    shop.git(["switch", "main"]);
    shop.ringfence(["gc"])
        .exits(0)
        .says(&format!("your commit {}", &mine[..10]));
    shop.git(["branch", "mine", &branch]);
    shop.ringfence(["gc"]).exits(0).says("Removed the branch");
    shop.git(["fsck", "--strict"]);
    shop.git(["grep", "-F", "$1 + $2", "mine"]);
}

fn prune(repo: &TestRepo) {
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "--prune=now"]);
    repo.git(["fsck", "--strict"]);
}
