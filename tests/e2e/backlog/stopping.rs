//! `pause`, `resume` and `revoke`.

use serde_json::json;

use super::obedient;
use crate::run::models::served_by;
use crate::support::server::{Reply, Server, Step};
use crate::support::{assert_fields, is_running, wait_until};

#[test]
fn a_paused_order_keeps_its_files_and_the_others_go_on() {
    let shop = obedient("");
    shop.task(
        "add",
        "",
        "if test -e half.txt; then fix; else echo half >half.txt; sleep 600.741; fi",
    )
    .task("other", "", "feature other")
    .task("queued", "", "feature queued");
    let child = shop.start("run ../orders", "acting");
    wait_until(|| is_running("600.741"));
    assert_fields(
        &shop.status_of("add"),
        json!({"state": "running", "owner": "worker"}),
    );
    assert_eq!(
        shop.status_of("queued")["owed"][0],
        "a start: it is queued, or its base is being set up"
    );
    for order in ["queued", "add"] {
        assert_fields(
            &shop.json(&format!("pause {order}")).exits(0).json(),
            json!({"state": "stopped", "reason": "a person paused it"}),
        );
    }
    assert!(!is_running("600.741"));
    assert_eq!(
        shop.wait(child).exits(4).states(),
        "add stopped, other ready, queued stopped"
    );
    shop.ringfence(["status"]).says("why  a person paused it");
    assert_eq!(
        shop.json("resume add queued").exits(0).runs()["add"]["rounds"],
        1
    );
    assert_eq!(
        shop.json("pause add")
            .exits(0)
            .says("Nothing was paused")
            .json()["state"],
        "ready"
    );
}

#[test]
fn revoking_ends_the_jail_for_good() {
    let shop = obedient("");
    shop.task("add", "", "setsid sleep 600.742 & sleep 600");
    let child = shop.start("run ../orders", "acting");
    wait_until(|| is_running("600.742"));
    shop.json("revoke add").exits(0);
    assert!(!is_running("600.742"));
    assert_eq!(
        shop.wait(child).exits(4).json()["reason"],
        "a person revoked it"
    );
    assert_eq!(
        shop.json("pause add").json()["reason"],
        "a person revoked it"
    );
    for words in ["resume add", "rework add again"] {
        shop.json(words).exits(2).says("was revoked");
    }
    shop.json("reject add").exits(0);
}

#[test]
fn revoking_ends_a_call_that_is_under_way() {
    let server = Server::new(|_| Reply::events(["{}"]).after(0, Step::Stall));
    let shop = served_by(&server.url, "");
    let child = shop.start("run add.md", "calling");
    shop.json("revoke add").exits(0);
    shop.wait(child).exits(4);
    assert_eq!(
        (shop.events("calling").len(), shop.events("called").len()),
        (1, 1)
    );
}
