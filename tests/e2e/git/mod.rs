//! Repositories as people really have them: with filters, partial, bare, renamed and edited by hand.

mod amendments;
mod clones;
mod filters;
mod left_out;
mod real_filters;

use serde_json::Value;

use crate::support::{TestRepo, Workshop, scripted};

/// A project whose worker has one round.
fn one_round(worker: &str) -> Workshop {
    Workshop::new(&(scripted("worker", worker) + "[mandate]\nfix-rounds = 0\n"))
}

/// Runs a script as the user. It must succeed.
#[track_caller]
fn sh(repo: &TestRepo, script: &str) -> String {
    let output = repo.run(repo.command("sh").args(["-ec", script]));
    output.exits(0).stdout.trim_end().into()
}

/// Each finding about the snapshot, as `SEVERITY RULE PATH`.
fn noted(report: &Value) -> Vec<String> {
    let line = |it: &Value| {
        ["severity", "rule", "path"]
            .map(|key| it[key].as_str().unwrap())
            .join(" ")
    };
    let lines = report["findings"].as_array().unwrap().iter().map(line);
    lines.filter(|line| line.contains(" snapshot/")).collect()
}

/// Whether any object of the repository holds this text.
fn is_stored(repo: &TestRepo, text: &str) -> bool {
    sh(repo, "git cat-file --batch-all-objects --batch").contains(text)
}
