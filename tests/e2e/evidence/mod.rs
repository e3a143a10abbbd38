//! Evidence: exports, attestations and replay, and all that must not pass for them.

mod forge;
mod transfer;

use serde_json::json;

use crate::support::server::Server;
use crate::support::{TestRepo, Workshop, calls, model_table};

/// A run of `add.md` that is ready.
fn ready(worker: &str) -> Workshop {
    let shop = Workshop::with_worker(worker);
    shop.order(0);
    shop
}

/// A ready run of the `loop` agent, whose model is gone by now.
fn ready_by_a_model() -> Workshop {
    let shell = |command| calls("some-model", "shell", json!({ "command": command }));
    let server = Server::giving([
        shell("cat sums.sh"),
        shell("sed -i 's/$1 - $2/$1 + $2/' sums.sh"),
        calls(
            "some-model",
            "finish",
            json!({"outcome": "done", "summary": "It adds."}),
        ),
    ]);
    let model = model_table("fast", "some-model", &server.url);
    let shop = Workshop::new(&format!(
        "{model}[roles.worker]\nagent = 'loop'\nmodel = 'fast'\n"
    ));
    shop.order(0);
    shop
}

/// Another person's clone of the branch `main`, with a home of its own.
fn elsewhere(origin: &TestRepo) -> TestRepo {
    let other = TestRepo::new();
    other.git(["pull", origin.root().to_str().unwrap(), "main"]);
    other
}

/// Saves what a command prints beside the repository, and returns the file's path.
fn saved(repo: &TestRepo, words: &str, name: &str) -> String {
    let path = repo.outside(name);
    repo.write(&path, repo.ringfence(words.split(' ')).exits(0).stdout);
    path.to_str().unwrap().into()
}

/// Exports the order's latest run, and returns the file's path.
fn exported(repo: &TestRepo, order: &str) -> String {
    let path = repo
        .outside(&format!("{order}.tar.gz"))
        .to_str()
        .unwrap()
        .to_owned();
    repo.ringfence(["export", order, "-o", &path]).exits(0);
    path
}
