//! Files of format 1, which every later release must still open.
//!
//! `UPDATE_SAMPLES=1 cargo test --test e2e evidence::samples` makes them anew. That is right only
//! until a release has written the format.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use ringfence_journal::Journal;
use serde_json::json;

use super::{exported, forge, ready_by_a_model, saved};
use crate::support::{TestRepo, assert_fields};

const JOURNAL: &str = ".git/ringfence/journal.sqlite";

static SAMPLES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/evidence/format-1");
    if std::env::var_os("UPDATE_SAMPLES").is_some() {
        make(&folder);
    }
    folder
});

fn make(folder: &Path) {
    let shop = ready_by_a_model("");
    without_components(&shop);
    shop.ringfence(["accept", "add"]).exits(0);
    fs::create_dir_all(folder).unwrap();
    fs::copy(exported(&shop, "add"), folder.join("export.tar.gz")).unwrap();
    fs::copy(
        saved(&shop, "attest add", "a"),
        folder.join("attestation.json"),
    )
    .unwrap();
    fs::copy(saved(&shop, "key", "k"), folder.join("key.pub")).unwrap();
    shop.git([
        "bundle",
        "create",
        folder.join("repository.bundle").to_str().unwrap(),
        "--all",
    ]);
    forge::database(&shop).execute_batch("VACUUM").unwrap();
    let packed = File::create(folder.join("journal.sqlite.gz")).unwrap();
    io::copy(
        &mut &shop.read(JOURNAL)[..],
        &mut GzEncoder::new(packed, Compression::best()),
    )
    .unwrap();
}

/// They would make the samples fifty times as large.
fn without_components(repo: &TestRepo) {
    let journal = Journal::open(&repo.root().join(".git/ringfence")).unwrap();
    let stand_in = json!(journal.put(b"a component").unwrap());
    forge::rewrite(repo, |events| {
        for (event, place) in [("started", "/components"), ("gated", "/scope/components")] {
            let components = forge::last(events, event).pointer_mut(place).unwrap();
            for component in components.as_array_mut().unwrap() {
                component["digest"] = stand_in.clone();
            }
        }
    });
    let delete = "DELETE FROM artifacts WHERE substr(bytes, 1, 4) = x'0061736d'";
    forge::database(repo).execute_batch(delete).unwrap();
}

fn sample(name: &str) -> String {
    SAMPLES.join(name).display().to_string()
}

fn repository() -> TestRepo {
    let repo = TestRepo::new();
    repo.git([
        "fetch",
        "--update-head-ok",
        &sample("repository.bundle"),
        "refs/*:refs/*",
    ]);
    repo.git(["reset", "--hard"]);
    repo
}

#[track_caller]
fn assert_holds_the_run(repo: &TestRepo) {
    let run = repo
        .ringfence(["status", "add", "--format=json"])
        .exits(0)
        .json();
    assert_fields(
        &run,
        json!({"state": "accepted", "verdict": "pass", "rounds": 1}),
    );
    repo.ringfence(["report", "add"])
        .exits(0)
        .says("Make add add");
    repo.ringfence([
        "verify",
        &saved(repo, "attest add", "anew.json"),
        "--commit",
        "main",
    ])
    .exits(0);
}

#[test]
fn a_journal_of_format_1_opens_and_a_newer_one_is_left_untouched() {
    let (repo, mut journal) = (repository(), Vec::new());
    io::copy(
        &mut GzDecoder::new(File::open(sample("journal.sqlite.gz")).unwrap()),
        &mut journal,
    )
    .unwrap();
    assert_holds_the_run(repo.write(JOURNAL, journal));

    forge::database(&repo)
        .execute_batch("PRAGMA user_version = 3")
        .unwrap();
    let before = repo.read(JOURNAL);
    for words in [
        &["attest", "add"][..],
        &["gc"],
        &["import", &sample("export.tar.gz")],
    ] {
        repo.ringfence(words).exits(2).says("format 3");
    }
    assert_eq!(repo.read(JOURNAL), before);
}

#[test]
fn an_export_of_format_1_is_imported() {
    let repo = repository();
    repo.ringfence([
        "import",
        &sample("export.tar.gz"),
        "--key",
        &sample("key.pub"),
    ])
    .exits(0);
    assert_holds_the_run(&repo);
}

#[test]
fn an_attestation_of_format_1_is_verified_as_a_file_and_as_a_note() {
    let repo = repository();
    for what in [&sample("attestation.json"), "main~..main"] {
        repo.ringfence(["verify", what, "--key", &sample("key.pub")])
            .exits(0);
    }
}
