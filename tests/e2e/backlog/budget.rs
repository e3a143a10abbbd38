//! The budget that orders share.

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Workshop, calls, model_table};

#[test]
fn orders_in_separate_processes_never_overspend_their_shared_budget() {
    let server = Server::new(|_| calls("m", "shell", json!({"command": "true"})));
    let config = "[roles.worker]\nmodel = 'm'\n[mandate]\nshared-budget = { usd = 0.06 }\n";
    let shop = Workshop::new(&format!("{}{config}", model_table("m", "m", &server.url)));
    for id in ["a", "b", "c"] {
        shop.task(id, "", "");
    }
    let spent = || {
        shop.json("status")
            .json_lines()
            .iter()
            .map(|run| run["spent"]["usd"].as_f64().unwrap())
            .sum::<f64>()
    };
    let other = shop.spawn("run ../orders/c.md");
    shop.json("run ../orders/a.md ../orders/b.md --jobs 2")
        .exits(4)
        .says("all undecided orders share")
        .says(" of usd=0.06");
    shop.wait(other).exits(4);
    assert!((0.02..=0.06).contains(&spent()), "{}", spent());

    shop.json("run ../orders/a.md").exits(4);
    assert!(spent() <= 0.06);
    shop.json("resume b --shared-budget usd=0.09").exits(4);
    assert!((0.061..=0.09).contains(&spent()), "{}", spent());
}
