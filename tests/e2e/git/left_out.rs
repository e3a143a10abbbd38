//! What a snapshot does not take is named.

use super::{noted, one_round, sh};
use crate::support::Workshop;

fn add_submodule(shop: &Workshop) {
    sh(shop, "git init -q ../lib; cd ../lib; echo 8 >day; echo '*.o' >.gitignore; git add .; git commit -qm Lib; cd ../repo
        git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib");
}

#[test]
fn a_run_that_lost_work_fails_and_names_it() {
    let shop = one_round(
        "fix; echo 7 >lib/day; truncate -s 101M huge; touch .GIT; mkfifo pipe
        git init -q nested; ln -s $PWD/sums.sh link",
    );
    add_submodule(&shop);
    assert_eq!(
        noted(&shop.order(1)),
        [
            "error snapshot/left-out .GIT",
            "error snapshot/left-out huge",
            "error snapshot/left-out lib",
            "error snapshot/link link",
            "warning snapshot/left-out nested/.git",
            "warning snapshot/left-out pipe",
        ]
    );
}

#[test]
fn the_worker_is_told_and_can_mend_it_without_changing_the_tree() {
    let shop = Workshop::with_worker(
        "fix; touch lib/day lib/built.o; if round 1; then truncate -s 101M huge; mkfifo pipe
         else told 'huge' && told 'pipe' && rm huge pipe; fi",
    );
    add_submodule(&shop);
    let run = shop.order(0);
    assert_eq!(run["rounds"], 2);
    assert_eq!(noted(&run), ["note snapshot/left-out lib/built.o"]);
}

#[test]
fn a_file_in_a_submodule_that_is_not_checked_out_is_named_too() {
    let shop = one_round("fix; echo 7 >lib/new");
    add_submodule(&shop);
    sh(&shop, "git submodule -q deinit lib");
    assert_eq!(noted(&shop.order(1)), ["error snapshot/left-out lib"]);
}

#[test]
fn the_gate_names_what_it_did_not_see() {
    let shop = one_round("fix");
    add_submodule(&shop);
    sh(&shop, "git init -q nested");
    shop.ringfence(["gate", "--base", "main"])
        .exits(2)
        .says("nested");
    sh(
        &shop,
        "sed -i 's/$1 - $2/$1 + $2/' sums.sh; mkfifo pipe; touch .GIT lib/new",
    );
    let gate = |exit| noted(&shop.json("gate --base main").exits(exit).json());
    let warning = |path| format!("warning snapshot/left-out {path}");
    assert_eq!(gate(0), [".GIT", "lib", "nested", "pipe"].map(warning));
    sh(
        &shop,
        "rm -rf .GIT nested pipe; echo 7 >lib/day; ln -s ../work/sums.sh link",
    );
    assert_eq!(
        gate(1),
        ["error snapshot/left-out lib", "error snapshot/link link"]
    );
}

#[test]
fn a_submodule_that_was_empty_is_filled_once_the_checkout_has_it() {
    let shop = one_round("fix");
    add_submodule(&shop);
    shop.write("tests/day.t", "test -e lib/day\n").commit();
    sh(
        &shop,
        "git submodule -q deinit lib; sed -i 's/$1 - $2/$1 + $2/' sums.sh",
    );
    shop.json("gate --base main --proves sums::day").exits(1);
    sh(&shop, "git submodule -q update --init");
    shop.json("gate --base main --proves sums::day").exits(0);
}

#[test]
fn ignored_work_is_named_and_warned_of_if_only_the_user_ignores_it() {
    let shop = one_round("fix; echo 1 | tee a.sql >a.log");
    shop.write(".git/info/exclude", "*.sql\n*.log\n")
        .write(".gitignore", "*.log\n")
        .commit();
    let named = [
        "note snapshot/left-out a.log",
        "warning snapshot/left-out a.sql",
    ];
    assert_eq!(noted(&shop.order(0)), named);
}
