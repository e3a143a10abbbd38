//! What tests need beside the code: `[services]` and `[jail] copy`.

use super::*;
use crate::support::{Workshop, is_running, scripted};

/// It goes into the background, takes a moment, and fails if an earlier start has left anything.
const STORE: &str = "[services.store]
run = 'mkdir $STORE && { (sleep 0.2; touch $STORE/up; exec sleep 86399) & }'
ready = 'test -e $STORE/up'
env = { STORE = '/tmp/store' }
";

const SECRET: &str = "kq83Zp0wLx71vTn5";

#[test]
fn a_service_is_ready_and_fresh_for_each_command_that_has_it_and_for_the_worker() {
    let commands = "[commands.with]\nrun = 'test -e $STORE/up && getent hosts store'\n[commands.without]\nrun = 'test ! -e /tmp/store'\nservices = []\n";
    let shop = Workshop::new(
        &[
            STORE,
            commands,
            &scripted("worker", "test -e $STORE/up && told 'store, $STORE' && fix"),
        ]
        .concat(),
    );
    shop.order(0);
    assert!(!is_running("86399"));
}

#[test]
fn a_service_that_does_not_get_ready_is_named_and_is_no_pass() {
    let cases = [
        (
            "run = 'echo no room; exit 7'",
            "the service `db` exited with code 7",
        ),
        (
            "run = 'echo no room'\ntimeout = '200ms'",
            "the service `db` was not ready after 0.2 s",
        ),
    ];
    for (lines, words) in cases {
        let repo = project_with(&format!("[services.db]\nready = 'false'\n{lines}\n"));
        touch(&repo);
        gate(&repo, &[]).exits(3).says(words).says("no room");
    }
}

fn with_settings(config: &str) -> Workshop {
    let shop = Workshop::new(&format!("[jail]\ncopy = ['.env']\n{config}"));
    shop.write(".gitignore", ".env\n").commit();
    shop.write(
        ".env",
        format!("\u{feff}API_KEY=\"{SECRET}\"\r\nSITE=http://localhost:3000\r\n"),
    );
    shop
}

#[test]
fn a_copied_file_needs_trust_reaches_no_setup_and_is_masked() {
    let shop = with_settings(
        "[commands.setup]\nrun = 'test ! -e .env'\n[commands.show]\nrun = 'cat .env; test ! -e notes.txt'\n",
    );
    touch(&shop);
    gate(&shop, &[])
        .exits(2)
        .says("`[jail] copy` names")
        .says("ringfence trust path");
    shop.ringfence(["trust", "path", ".env"]).exits(0);
    gate(&shop, &[])
        .is_blocked_by("gate/command-fails")
        .says("API_KEY=\"[secret")
        .never_says(SECRET);
}

#[test]
fn neither_a_copied_file_nor_its_secret_reaches_a_commit() {
    let worker = "fix; : >.gitignore; echo MORE=1 >>.env; grep SITE .env | tr -d '\\r' >site.txt
        if round 1; then cp .env notes.txt; else told '[jail] copy' && rm notes.txt; fi";
    let shop = with_settings(&scripted("worker", worker));
    shop.ringfence(["trust", "path", ".env"]).exits(0);

    let run = shop.order(0);
    assert_eq!(run["rounds"], 2);
    assert_eq!(shop.file_in(&run, "site.txt"), "SITE=http://localhost:3000");
    let history = shop.git(["log", "--all", "--patch"]);
    assert!(
        !history.contains(SECRET) && !history.contains("b/.env"),
        "{history}"
    );
}
