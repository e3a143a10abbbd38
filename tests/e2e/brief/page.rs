//! The page in a browser.

use std::env;

use super::{night_of_markup, opened};

#[test]
#[ignore = "needs Chromium, Node and playwright-core"]
fn the_page_loads_nothing_runs_nothing_and_fits_every_screen() {
    let shop = night_of_markup();
    let page = opened(&shop);
    let mut node = shop.command("node");
    node.env(
        "NODE_PATH",
        env::var_os("BRIEF_NODE_MODULES").expect("see .ci/tools/brief.sh"),
    );
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/e2e/brief/page.cjs"
    ))
    .arg(page);
    shop.run(&mut node)
        .exits(0)
        .says("4 views, 4 videos played");
}
