//! Spec folders as orders, and the `plan` check on what people write.

use serde_json::json;

use crate::support::{TestRepo, Workshop, assert_fields};

#[test]
fn a_spec_folder_is_an_order() {
    let shop = Workshop::with_worker("told 'It SHALL add.' && told 'Turn the sign' && fix");
    shop.write(
        ".kiro/specs/true-sums/bugfix.md",
        "# Bugfix Requirements\r\n\r\nIt SHALL add.\r\n",
    );
    shop.write(".kiro/specs/true-sums/tasks.md", "- [ ] 1. Turn the sign\n");
    assert_fields(
        &shop.json("run .kiro/specs/true-sums/").exits(0).json(),
        json!({"order": "true-sums", "state": "ready"}),
    );
    shop.ringfence(["run", ".kiro"])
        .exits(2)
        .says("a folder needs Markdown files, or a spec.md");
}

#[test]
fn the_plan_check_reads_plans_and_the_orders_that_it_is_given() {
    let repo = TestRepo::new();
    repo.write(
        "a.plan.md",
        "## Milestone 1: Add\n\n1. adds, as in src/gone.py\n",
    );
    repo.write("orders/b.md", "# Round\n\nThe limit is TBD.\n");
    let rules = || {
        let report = repo
            .ringfence(["check", "--only=plan", "--format=json"])
            .exits(1)
            .json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["rule"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(rules(), ["plan/no-verification", "plan/stale-reference"]);
    repo.write(
        "ringfence.toml",
        "[checks.plan]\nsettings = { files = ['orders/*.md'] }\n",
    );
    assert_eq!(rules()[2], "plan/placeholder");
}
