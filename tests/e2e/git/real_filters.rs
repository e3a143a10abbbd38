//! The real Git LFS and git-crypt.

use super::{is_stored, noted, one_round, sh};
use crate::support::Workshop;

/// Its test `fixture` passes only on the content of a file in LFS.
fn with_lfs(worker: &str) -> Workshop {
    let shop = one_round(worker);
    sh(
        &shop,
        "git lfs install --skip-repo; git lfs track '*.bin'; seq 30000 >'a b.bin'",
    );
    shop.write("tests/fixture.t", "grep -qx 29999 'a b.bin'\n")
        .commit();
    shop
}

#[test]
#[ignore = "needs git-lfs"]
fn tests_get_lfs_content_and_a_workers_files_land_as_pointers() {
    let shop = with_lfs("fix; seq 40000 >new.bin; truncate -s 101M huge.bin; touch 'a b.bin'");
    let run = shop
        .json("run add.md --proves sums::fixture")
        .exits(0)
        .json();
    assert!(noted(&run).is_empty());
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(
        sh(&shop, "git diff --name-only HEAD~"),
        "huge.bin\nnew.bin\nsums.sh"
    );
    assert_eq!(
        sh(&shop, "git lfs fsck; git status --short; tail -1 new.bin"),
        "Git LFS fsck OK\n40000"
    );
    assert!(!is_stored(&shop, "\n29999\n"));
}

#[test]
#[ignore = "needs git-lfs"]
fn a_fresh_clone_is_unchanged_and_has_only_the_content_that_it_downloaded() {
    let shop = with_lfs("fix");
    sh(&shop, "git switch -qc work; sed -i 's/$1 - $2/$1 + $2/' sums.sh; git commit -qam Fix
        mv \"$PWD\" ../origin; GIT_LFS_SKIP_SMUDGE=1 git clone -q \"file://$(dirname \"$PWD\")/origin\" \"$PWD\"");
    let gate = "gate --base origin/main --proves sums::fixture --attest";
    shop.json(gate).exits(1);
    sh(
        &shop,
        "test -z \"$(find .git/lfs/objects -type f)\"; git lfs pull; touch *.bin",
    );
    shop.json(gate).exits(0);
    assert!(!is_stored(&shop, "\n29999\n"));
}

#[test]
#[ignore = "needs git-crypt"]
fn git_crypt_paths_land_encrypted_and_are_refused_while_the_clone_is_locked() {
    let shop = one_round("fix; echo new' 'terms >private/new.txt; touch private/old.txt");
    sh(&shop, "git-crypt init; git-crypt export-key ../key");
    shop.write(
        ".gitattributes",
        "private/** filter=git-crypt diff=git-crypt\n",
    )
    .write("private/old.txt", "old terms\n")
    .write("tests/terms.t", "grep -q ^old private/old.txt\n")
    .commit();
    sh(&shop, "git-crypt lock");
    assert_eq!(
        noted(&shop.order(1)),
        ["error snapshot/left-out private/new.txt"]
    );

    sh(&shop, "git-crypt unlock ../key");
    shop.json("run add.md --proves sums::terms").exits(0);
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(
        sh(&shop, "git diff --name-only HEAD~"),
        "private/new.txt\nsums.sh"
    );
    assert_eq!(
        sh(&shop, "git status --short; cat private/new.txt"),
        "new terms"
    );
    sh(&shop, "git-crypt status");
    assert!(!is_stored(&shop, "new terms") && !is_stored(&shop, "old terms"));
}
