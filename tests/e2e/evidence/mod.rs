//! Evidence: exports, attestations and replay, and all that must not pass for them.

mod attest;
mod damage;
mod forge;
mod gc;
mod notes;
mod replay;
mod samples;
mod transfer;
mod unmasked;
mod weak;

use serde_json::json;

use crate::support::server::{Reply, Server};
use crate::support::{TestRepo, Workshop, calls, model_table};

const ONE_ROUND: &str = "[mandate]\nfix-rounds = 0\n";

/// A run of `add.md` that is ready.
fn ready(worker: &str) -> Workshop {
    let shop = Workshop::with_worker(worker);
    shop.order(0);
    shop
}

/// A ready run of the `loop` agent under this much more configuration. Its model is first
/// overloaded, and nothing has its key afterwards.
fn ready_by_a_model(more: &str) -> Workshop {
    let call = |tool, arguments| calls("some-model", tool, arguments);
    let server = Server::giving([
        Reply::new(503, "busy").header("retry-after", "0"),
        call(
            "write",
            json!({"path": "notes.txt", "content": "It subtracted.\n"}),
        ),
        call(
            "shell",
            json!({"command": "sed -i 's/$1 - $2/$1 + $2/' sums.sh"}),
        ),
        call("finish", json!({"outcome": "done", "summary": "It adds."})),
    ]);
    let model = model_table("fast", "some-model", &server.url);
    let worker = "[roles.worker]\nagent = 'loop'\nmodel = 'fast'\n";
    let shop = Workshop::new(&format!("{more}{model}key-env = 'MY_KEY'\n{worker}"));
    shop.ringfence(["trust", "key", "MY_KEY"]).exits(0);
    let mut run = shop.binary();
    shop.run(
        run.args(["run", "add.md"])
            .env("MY_KEY", "a-key-for-tests-alone"),
    )
    .exits(0);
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
