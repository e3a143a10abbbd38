//! `gate` and `run` take their bundles from the base commit.

use super::*;
use crate::support::{Workshop, scripted};

#[test]
fn a_change_cannot_drop_or_swap_the_bundle_that_judges_it() {
    let shop = Workshop::new("");
    prepare(&shop);
    publish(&shop, "1.0", &MINE.replace("] }", "], span = [0, 1] }"));
    run(&shop, "bundle add ../acme.rfb").exits(0);
    shop.commit();
    shop.write("a.txt", "FORBIDDEN\n");
    run(&shop, "bundle remove acme").exits(0);
    shop.write(".ringfence/bundles/more.rfb", "\n");
    fs::remove_dir_all(shop.home().join("ringfence/cache/bundles")).unwrap();
    let mut gated = run(&shop, "gate")
        .exits(1)
        .says("a.txt:1:1: error mine/said");
    for path in [
        "ringfence.toml",
        "ringfence.lock",
        VENDORED,
        ".ringfence/bundles/more.rfb",
    ] {
        gated = gated.says(&format!("{path}: error tamper/protected-path"));
    }

    run(&shop, "trust signer ../org.pub --revoke").exits(0);
    run(&shop, "gate").exits(2).says("is revoked");
}

#[test]
fn a_run_uses_a_bundles_checks_and_policy_and_its_brief_shows_waivers() {
    let worker = scripted(
        "worker",
        "fix; if round 1; then echo FORBIDDEN >a.txt; else rm a.txt; fi",
    );
    let more = "[checks.mine]\nexclude = ['old/**']\nwaivers = { exclude = 'frozen until May' }\n\
        [mandate]\npolicy = 'acme:house'\n";
    let shop = Workshop::new(&(worker + more));
    prepare(&shop);
    let runtime = ringfence_runtime::Runtime::new(ringfence_builtins::ALL, &shop.home());
    let policy = runtime
        .builtin(ringfence_runtime::Kind::Policy, "advisory")
        .unwrap();
    shop.write("../policy.wasm", policy.wasm());
    publish(
        &shop,
        "1.0",
        &format!("{MINE}required = true\n[components]\nhouse = 'policy.wasm'"),
    );
    run(&shop, "bundle add ../acme.rfb")
        .exits(0)
        .says("+ policy `house`");
    shop.commit();

    assert_eq!(shop.order(0)["rounds"], 2);
    assert!(shop.prompts()[1].contains("mine/said"));
    for format in ["text", "markdown", "html"] {
        run(&shop, &format!("report add --format={format}")).says("frozen");
    }
    run(&shop, "replay add").exits(0);
    shop.write("../add.json", run(&shop, "attest add").exits(0).stdout);
    let commit = shop.json("status add").json()["commit"].take();
    let verify = format!("verify ../add.json --commit {}", commit.as_str().unwrap());
    run(&shop, &verify)
        .exits(0)
        .says("waiver: waives `exclude`");
}
