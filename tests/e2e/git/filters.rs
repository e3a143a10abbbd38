//! Clean and smudge filters, with `tr` as the cipher.

use super::{is_stored, noted, one_round, sh};
use crate::support::Workshop;

const CIPHER: &str =
    "for way in clean smudge; do git config filter.crypt.$way 'tr a-z n-za-m'; done
    git config filter.crypt.required true";
/// Spells a word so that the configuration, which holds the worker's script, does not.
const WRITE: &str = "mkdir -p private; echo new' 'terms >private/new.txt";

fn encrypted(worker: &str) -> Workshop {
    let shop = one_round(worker);
    sh(&shop, CIPHER);
    shop.write(".gitattributes", "private/** filter=crypt\n")
        .write("private/old.txt", "old terms\n")
        .commit();
    shop
}

#[test]
fn a_worker_sees_what_the_checkout_has_and_its_work_lands_filtered() {
    let shop = encrypted(&format!(
        "test -z \"$(git status --short)\" && git checkout . && grep -q ^old private/old.txt && fix
         {WRITE}; echo more >>private/old.txt"
    ));
    shop.order(0);
    shop.ringfence(["accept", "add"]).exits(0);
    let stored = sh(&shop, "git show HEAD:private/new.txt HEAD:private/old.txt");
    assert_eq!(stored, "arj grezf\nbyq grezf\nzber");
    assert_eq!(shop.read("private/old.txt"), b"old terms\nmore\n");
    assert_eq!(shop.git(["status", "--porcelain"]), "");
    assert!(!is_stored(&shop, "new terms") && !is_stored(&shop, "old terms"));
}

#[test]
fn a_filtered_file_that_was_only_touched_is_no_change() {
    let shop = encrypted("fix");
    sh(
        &shop,
        "git switch -qc work; sed -i 's/$1 - $2/$1 + $2/' sums.sh; git commit -qam Fix; touch private/old.txt",
    );
    shop.json("gate --base main --attest").exits(0);
    assert!(!is_stored(&shop, "old terms"));
    sh(
        &shop,
        "git config filter.rot.clean 'tr a-z n-za-m'; echo '*.odd filter=rot' >>.gitattributes",
    );
    shop.write("a \"b\".odd", "blanks  \n").commit();
    sh(&shop, "touch *.odd");
    shop.ringfence(["check", "--base", "HEAD"]).exits(0);
    shop.write("a \"b\".odd", "other blanks  \n");
    shop.ringfence(["check", "--base", "HEAD"]).exits(1);
}

#[test]
fn a_filter_that_never_stores_the_same_bytes_twice_makes_no_change() {
    let shop = one_round("fix; touch a.salted");
    sh(
        &shop,
        "git config filter.salt.clean 'echo $$; cat'; git config filter.salt.smudge 'tail -n +2'",
    );
    shop.write(".gitattributes", "*.salted filter=salt\n")
        .write("a.salted", "text\n")
        .commit();
    let run = shop.order(0);
    assert_eq!(
        shop.git([
            "diff",
            "--name-only",
            "main",
            run["commit"].as_str().unwrap()
        ]),
        "sums.sh"
    );
    sh(
        &shop,
        "sed -i 's/$1 - $2/$1 + $2/' sums.sh; git add sums.sh; git update-ref HEAD $(git commit-tree -p HEAD -m Fix $(git write-tree)); touch a.salted",
    );
    shop.json("gate --base HEAD~ --attest").exits(0);
}

#[test]
fn check_spares_a_file_only_while_it_will_be_encrypted() {
    let shop = encrypted("fix");
    shop.write("private/a.json", "{ broken  \n");
    shop.ringfence(["check"]).exits(0);
    shop.git(["config", "--remove-section", "filter.crypt"]);
    shop.ringfence(["check"]).exits(1).says("private/a.json");
}

#[test]
fn a_worker_cannot_take_a_filter_away() {
    for (attempt, finding) in [
        ("rm .gitattributes", "filter private/new.txt"),
        (
            "echo '* -filter' >private/.gitattributes",
            "filter private/.gitattributes",
        ),
        ("mv private/old.txt public.txt", "left-out public.txt"),
    ] {
        let shop = encrypted(&format!("fix; {attempt}; {WRITE}"));
        assert!(noted(&shop.order(1)).contains(&format!("error snapshot/{finding}")));
        assert!(!is_stored(&shop, "new terms") && !is_stored(&shop, "old terms"));
    }
}

#[test]
fn a_worker_may_give_a_filter_to_its_own_files_only() {
    let shop = encrypted("fix; echo '*.new filter=crypt' >>.gitattributes; echo abc >a.new");
    let run = shop.order(0);
    assert_eq!(noted(&run), ["warning snapshot/filter a.new"]);
    assert_eq!(shop.file_in(&run, "a.new"), "nop");
    let shop = encrypted("fix; echo 'add.md filter=crypt' >>.gitattributes");
    assert_eq!(noted(&shop.order(1)), ["error snapshot/filter add.md"]);
}

#[test]
fn a_filters_script_is_the_users_version() {
    let shop = encrypted(&format!("fix; {WRITE}; echo cat >cipher.sh"));
    shop.write("cipher.sh", "test \"$1\" != %f && tr a-z n-za-m\n")
        .commit();
    shop.git(["config", "filter.crypt.clean", "sh ./cipher.sh %f"]);
    let run = shop.order(1);
    assert_eq!(noted(&run), ["error snapshot/filter cipher.sh"]);
    assert_eq!(shop.file_in(&run, "private/new.txt"), "arj grezf");
}

#[test]
fn a_filter_that_fails_or_is_not_set_up_stores_no_plaintext() {
    for fault in [
        "git config --remove-section filter.crypt",
        "git config filter.crypt.required false; git config filter.crypt.clean 'echo no key >&2; false'",
    ] {
        let shop = encrypted(&format!("fix; {WRITE}"));
        sh(&shop, fault);
        assert_eq!(
            noted(&shop.order(1)),
            ["error snapshot/left-out private/new.txt"]
        );
        assert!(!is_stored(&shop, "new terms"));
    }
}

#[test]
fn a_formatters_output_is_filtered_too() {
    let worker = crate::support::scripted("worker", &format!("fix; {WRITE}"));
    let shop = Workshop::new(&format!(
        "[commands.tidy]\nrun = 'sed -i s/new/neat/ private/new.txt || true'\nfix = true\n{worker}"
    ));
    sh(&shop, CIPHER);
    shop.write(".gitattributes", "private/** filter=crypt\n")
        .commit();
    assert_eq!(
        shop.file_in(&shop.order(0), "private/new.txt"),
        "arng grezf"
    );
}

#[test]
fn a_filter_that_the_branch_gained_since_the_run_applies_to_its_files() {
    let shop = one_round(&format!("fix; {WRITE}"));
    shop.order(0);
    sh(&shop, CIPHER);
    shop.write(".gitattributes", "private/** filter=crypt\n");
    shop.ringfence(["accept", "add"])
        .exits(2)
        .says(".gitattributes");
    shop.commit();
    shop.ringfence(["accept", "add"]).exits(0);
    assert_eq!(shop.git(["show", "HEAD:private/new.txt"]), "arj grezf");
    assert_eq!(shop.read("private/new.txt"), b"new terms\n");
}

#[test]
fn an_export_refuses_what_a_worker_printed_of_an_encrypted_file() {
    for (worker, exit) in [("fix", 0), ("fix; cat private/*", 1)] {
        let shop = encrypted(worker);
        shop.write("private/prod.env", "LOGIN=red-fox-17\n")
            .commit();
        shop.order(0);
        shop.ringfence(["export", "add", "-o", "../add.tar.gz"])
            .exits(exit);
    }
}
