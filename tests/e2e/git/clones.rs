//! Partial, sparse and bare clones, and branches that were renamed.

use std::os::unix::fs::MetadataExt;

use super::{is_stored, one_round, sh};
use crate::support::{Output, Workshop};

/// The project becomes a clone of itself, on a branch that edits 30 files in 30 folders.
fn cloned(options: &str) -> Workshop {
    let shop = one_round("fix");
    sh(&shop, &format!(
        "for i in $(seq 30); do mkdir -p far/$i; echo old $i >far/$i/file; done; git add .; git commit -qm Far
         git switch -qc work; sed -i s/old/passing/ far/*/file; git commit -qam Passing
         sed -i s/passing/new/ far/*/file; git commit -qam New
         git config uploadpack.allowFilter true; here=$PWD; cd ..; mv repo origin
         git clone -q {options} \"file://$PWD/origin\" repo; cd $here"
    ));
    shop
}

#[test]
fn a_partial_clone_fetches_what_it_lacks_in_a_few_requests() {
    let by_extension = "git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
        git config --unset remote.origin.promisor; git config --unset remote.origin.partialCloneFilter";
    for (options, then) in [
        ("--filter=blob:none", by_extension),
        ("--filter=tree:0", ":"),
        ("--filter=blob:none --sparse", ":"),
        (
            "--filter=tree:0 --sparse",
            "git sparse-checkout set --sparse-index tests",
        ),
    ] {
        let shop = cloned(options);
        sh(&shop, then);
        let packs = || sh(&shop, "ls .git/objects/pack/*.pack").lines().count();
        let before = packs();
        shop.json("check --base origin/main").exits(0);
        shop.json("gate --base origin/main").exits(0);
        assert!(packs() <= before + 8, "{options}: {before} to {}", packs());
    }
}

#[test]
fn a_run_in_a_sparse_partial_clone_is_accepted_and_verified() {
    let shop = cloned("--filter=tree:0 --sparse");
    shop.order(0);
    shop.write("later.txt", "later\n").commit();
    shop.ringfence(["accept", "add"]).exits(0);
    shop.ringfence(["verify", "HEAD~..HEAD"]).exits(0);
    assert_eq!(
        sh(
            &shop,
            "git status --short; git diff --name-only HEAD~; test ! -e far"
        ),
        "sums.sh"
    );
}

#[test]
fn a_remote_that_is_gone_is_named_as_the_cause() {
    let shop = cloned("--filter=blob:none");
    sh(&shop, "rm -rf ../origin");
    let output = shop.ringfence(["gate", "--base", "origin/main"]);
    output
        .exits(3)
        .says("this partial clone lacks")
        .says("origin");
}

#[test]
fn a_bare_repository_with_a_named_work_tree_is_checked_gated_run_and_accepted() {
    let shop = one_round("fix");
    sh(
        &shop,
        "mv .git .dots; git -C .dots config core.bare true; mkdir sub",
    );
    let in_sub = |words: &str| -> Output {
        let mut command = shop.binary();
        command.current_dir(shop.root().join("sub"));
        command
            .env("GIT_DIR", "../.dots")
            .env("GIT_WORK_TREE", "..");
        shop.run(command.args(words.split(' ')))
    };
    let git = "export GIT_DIR=$PWD/.dots GIT_WORK_TREE=$PWD; git";
    sh(&shop, "echo 'blanks  ' >.dots/description");
    in_sub("check").exits(0);
    in_sub("hook install").exits(0);
    let path = crate::support::path_with_ringfence().into_string().unwrap();
    sh(&shop, &format!(
        "PATH='{path}'; {git} config status.showUntrackedFiles no; echo 'private key  ' >id
         echo fine >a; git add a; git commit -qm Fine; echo 'blanks  ' >a; if git commit -qam Blanks; then exit 1; fi; git checkout a"
    ));
    in_sub("run ../add.md").exits(0);
    in_sub("accept add").exits(0);
    assert_eq!(
        sh(&shop, &format!("{git} status --short; grep -c + sums.sh")),
        "1"
    );
    in_sub("gate --base HEAD~").exits(0);
    sh(&shop, "mv .dots .git");
    assert!(!is_stored(&shop, "private key"));
}

#[test]
fn another_users_repository_opens_only_if_git_trusts_it() {
    let shop = one_round("fix");
    if shop.root().metadata().unwrap().uid() != 0 {
        return eprintln!("skipped: only root can give a folder away");
    }
    sh(&shop, "chown -R 12345 .");
    shop.ringfence(["check"]).exits(2).says("safe.directory");
    let mut check = shop.binary();
    check
        .args(["check", "--base", "HEAD"])
        .env("GIT_CONFIG_COUNT", "1");
    check.env("GIT_CONFIG_KEY_0", "safe.directory");
    shop.run(check.env("GIT_CONFIG_VALUE_0", shop.root()))
        .exits(0);
}

#[test]
fn a_run_lands_on_its_branch_under_a_new_name() {
    let shop = one_round("fix");
    shop.order(0);
    sh(
        &shop,
        "git branch -m main first; git branch -m first trunk; git branch -c trunk zcopy; git switch -q zcopy",
    );
    shop.ringfence(["accept", "add"]).exits(0).says("on trunk");
    assert_eq!(sh(&shop, "git diff --name-only zcopy trunk"), "sums.sh");
    sh(&shop, "git branch -m trunk last");
    shop.ringfence(["revert", "add"]).exits(0).says("on last");
}
