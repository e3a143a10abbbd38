//! The guides' commands do what their pages say. Those for plugins and bundles are with their topics.

use serde_json::json;

use crate::support::server::Server;
use crate::support::{Guide, TestRepo, calls, shipped};

fn follow(guide: &Guide, repo: &TestRepo) {
    guide.follow(repo, &mut guide.shell(repo));
}

#[test]
fn commit_checks() {
    follow(
        &Guide::read("docs/guides/commit-checks.md"),
        &TestRepo::new(),
    );
}

#[test]
#[ignore = "needs Node.js"]
fn gating_pull_requests_and_then_a_first_night() {
    let repo = TestRepo::new();
    follow(&Guide::read("docs/guides/gating-pull-requests.md"), &repo);

    let work = r#"echo 'exports.average = (prices) => exports.total(prices) / (prices.length || 1);' >>price.js
echo 'test("averages", () => assert.equal(require("../price").average([2, 4]), 3));' >>test/price.test.js"#;
    let model = Server::new(
        move |seen| match seen.body.to_string().contains(r#""role":"tool""#) {
            false => calls("my-model", "shell", json!({"command": work})),
            true => calls(
                "my-model",
                "finish",
                json!({"outcome": "done", "summary": "It averages."}),
            ),
        },
    );
    follow(
        &Guide::read("docs/guides/a-first-night.md").replacing("http://127.0.0.1:8080", &model.url),
        &repo,
    );
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        TestRepo::new()
            .ringfence(["completions", shell])
            .exits(0)
            .says("overturn");
    }
}

#[test]
fn the_reference_and_the_help_name_every_command() {
    let page = std::fs::read_to_string(shipped("docs/commands.md")).unwrap();
    let repo = TestRepo::new();
    let help = repo.ringfence(["--help"]).exits(0).says("Decide:").stdout;
    let script = repo.ringfence(["completions", "bash"]).exits(0).stdout;
    let commands = (script.lines())
        .filter_map(|line| line.trim().strip_prefix("ringfence,")?.strip_suffix(')'));
    let is_named =
        |name: &&str| page.contains(&format!("`{name}`")) && help.contains(&format!("\n  {name} "));
    let missing = Vec::from_iter(commands.filter(|name| !is_named(name)));
    assert_eq!(missing, ["help"]);
}
