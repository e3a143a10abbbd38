//! Freeing space without losing evidence.

use super::{elsewhere, exported, ready, saved};
use crate::support::{TestRepo, Workshop};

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

fn prune(repo: &TestRepo) {
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "--prune=now"]);
    repo.git(["fsck", "--strict"]);
}
