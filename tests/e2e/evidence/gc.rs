//! Freeing space without losing evidence.

use super::saved;
use crate::support::Workshop;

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
