//! Each mistake gets its cause, the next step and exit code 2, and starts nothing.

use crate::support::{TestRepo, Workshop, model_table, scripted};

#[track_caller]
fn refused(shop: &Workshop, words: &str, cause: &str) {
    let before = shop.users_state();
    let error = shop.json(words).exits(2).says(cause).json();
    assert!(error["reason"].is_string() && error["run"].is_null());
    assert_eq!(shop.json("status").exits(0).stdout, "");
    assert_eq!(shop.users_state(), before);
}

#[test]
fn without_a_repository_a_commit_or_a_configuration() {
    let repo = TestRepo::new();
    let request = ["run", "--request", "Do it."];
    repo.run(repo.binary().args(request).current_dir(repo.home()))
        .exits(2)
        .says("not inside a git repository")
        .says("git init");
    repo.ringfence(request)
        .exits(2)
        .says("no commit yet")
        .says("hint:");
    repo.commit();
    repo.write("ringfence.toml", "")
        .ringfence(request)
        .exits(2)
        .says("has no ringfence.toml")
        .says("--config");
}

#[test]
fn a_configuration_that_cannot_work() {
    let model = model_table("fast", "m", "http://127.0.0.1:9");
    let cases = [
        (String::new(), "add `[roles.worker]`"),
        (
            "[roles.worker]\nagnet = 'loop'\n".into(),
            "did you mean `agent`?",
        ),
        (
            "[roles.worker]\nagent = 'comand'\n".into(),
            "did you mean `command`?",
        ),
        ("[roles.worker]\nagent = 'loop'\n".into(), "model"),
        (
            "[roles.worker]\nagent = './sums.sh'\n".into(),
            "`./sums.sh` is not a ringfence agent",
        ),
        (
            "[roles.worker]\nagent = 'agents/mine.wasm'\n".into(),
            "the base commit has no file `agents/mine.wasm`",
        ),
        (
            format!("[roles.worker]\nmodel = 'fast'\n{model}key-env = 'NO_SUCH_KEY'\n"),
            "NO_SUCH_KEY",
        ),
        (
            scripted("worker", "fix") + "[mandate]\npolicy = 'arch-review'\n",
            "needs a planner",
        ),
        (
            scripted("worker", "fix") + "[checks.text]\noff = ['bomb']\n",
            "bomb",
        ),
    ];
    for (config, cause) in cases {
        refused(&Workshop::new(&config), "run add.md", cause);
    }
}

#[test]
fn an_order_that_cannot_be_read() {
    let shop = Workshop::with_worker("fix");
    shop.write("empty.md", "\r\n")
        .write("odd.md", "---\nprove: x\n---\nDo it.\n")
        .write("sub/add.md", "Other.\n");
    refused(&shop, "run missing.md", "missing.md");
    refused(&shop, "run empty.md", "the order is empty");
    refused(&shop, "run odd.md", "did you mean `proves`?");
    refused(
        &shop,
        "run add.md sub/add.md",
        "two orders have the id `add`",
    );
    refused(
        &shop,
        "run add.md --held-out tests",
        "outside the repository",
    );
    refused(&shop, "plan add.md", "needs a planner");
    refused(
        &shop,
        "accept nothing",
        "there is no run or order `nothing`",
    );
}

#[test]
fn an_open_id_from_another_file_with_other_text() {
    let shop = Workshop::with_worker("fix");
    shop.order(0);
    shop.write("sub/add.md", "Other.\n")
        .ringfence(["run", "sub/add.md"])
        .exits(2)
        .says("belongs to an open order");
    shop.ringfence(["reject", "add"]).exits(0);
    shop.ringfence(["run", "sub/add.md"]).exits(0);
}

#[test]
fn the_rules_come_from_the_base_unless_a_file_is_named() {
    let shop = Workshop::with_worker("spoil");
    let rules = String::from_utf8(shop.read("ringfence.toml")).unwrap();
    shop.write("ringfence.toml", rules.replace("\nspoil\n", "\nfix\n"));
    shop.order(1);
    shop.json("run add.md --config ringfence.toml").exits(0);
}

#[test]
fn a_branch_that_has_the_name_of_the_runs_folder() {
    let shop = Workshop::with_worker("fix");
    shop.git(["switch", "--create", "ringfence"]);
    refused(&shop, "run add.md", "git branch --move");
}

#[test]
fn a_configuration_that_is_mended_and_not_committed() {
    for committed in ["", "[roles.worker]\nagnet = 'loop'\n"] {
        let shop = Workshop::new(committed);
        let hint = "yours has uncommitted changes";
        assert!(!shop.json("run add.md").exits(2).stderr.contains(hint));
        shop.write("ringfence.toml", scripted("worker", "fix"));
        refused(&shop, "run add.md", hint);
    }
}

#[test]
fn a_name_may_be_cut_short_while_it_is_the_start_of_only_one() {
    let shop = Workshop::with_worker("fix");
    let run = |id: &str| {
        let path = format!("{id}/{id}.md");
        shop.write(&path, id);
        let output = shop.json(&format!("run {path}")).exits(0);
        assert!(!output.stderr.contains(&format!("{id}/")), "{output}");
    };
    ["count-up", "count-up", "count-down"]
        .into_iter()
        .for_each(run);
    shop.ringfence(["status"]).says("took its place");
    assert_eq!(shop.json("status count-u").json()["state"], "ready");
    shop.json("reject count").exits(2);
    shop.json("reject cuont-up")
        .exits(2)
        .says("did you mean `count-up`?");
    shop.json("reject count-d").exits(0);
    shop.ringfence(["run"]).exits(2).says("--request");
}
