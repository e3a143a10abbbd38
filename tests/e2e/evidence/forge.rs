//! Altering journals and exports, as damage or a forger would.

use std::fs::File;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use ringfence_journal::Digest;
use rusqlite::{Connection, params};
use serde_json::Value;

use crate::support::TestRepo;

pub(super) fn database(repo: &TestRepo) -> Connection {
    Connection::open(repo.root().join(".git/ringfence/journal.sqlite")).unwrap()
}

/// Changes the events of the only run, and makes their chain of hashes whole again.
pub(super) fn rewrite(repo: &TestRepo, change: impl FnOnce(&mut Vec<Value>)) {
    let database = database(repo);
    let run: String = (database.query_row("SELECT id FROM runs", [], |row| row.get(0))).unwrap();
    let mut events: Vec<Value> = {
        let mut query = database
            .prepare("SELECT body FROM events ORDER BY number")
            .unwrap();
        let bodies = query.query_map([], |row| row.get::<_, String>(0)).unwrap();
        bodies
            .map(|body| serde_json::from_str(&body.unwrap()).unwrap())
            .collect()
    };
    change(&mut events);
    database.execute("DELETE FROM events", []).unwrap();
    let mut head = run.clone();
    for (event, number) in events.iter().zip(1u32..) {
        head = Digest::of(format!("{head}\n0\n{event}").as_bytes()).to_string();
        let row = params![run, number, event.to_string(), head];
        database
            .execute("INSERT INTO events VALUES (?, ?, 0, ?, ?)", row)
            .unwrap();
    }
    let end = params![events.len() as u32, head];
    database
        .execute("UPDATE runs SET length = ?, head = ?", end)
        .unwrap();
}

/// The last event of this name.
pub(super) fn last<'a>(events: &'a mut [Value], name: &str) -> &'a mut Value {
    events
        .iter_mut()
        .rfind(|event| event["event"] == name)
        .unwrap()
}

/// Makes a run of one round whose gates failed say that it is ready.
pub(super) fn claim_a_pass(events: &mut [Value]) {
    let report = &mut last(events, "gated")["report"];
    report["verdict"] = "pass".into();
    report["findings"] = Value::Array(Vec::new());
    for check in report["checks"].as_array_mut().unwrap() {
        check["verdict"] = "pass".into();
    }
    last(events, "decided")["step"] = serde_json::json!({"Ready": 0});
    last(events, "ended")["ending"] = "ready".into();
}

/// Each name with its content.
pub(super) type Members = Vec<(String, Vec<u8>)>;

pub(super) fn unpack(path: &str) -> Members {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(path).unwrap()));
    let entries = archive.entries().unwrap().map(|entry| {
        let (mut entry, mut content) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.path().unwrap().display().to_string(), content)
    });
    entries.collect()
}

pub(super) fn tar(members: &Members) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_ustar();
        header.set_size(content.len() as u64);
        archive
            .append_data(&mut header, name, &content[..])
            .unwrap();
    }
    archive.into_inner().unwrap()
}

/// At another level than an export's, which shows in the header.
pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut file = GzEncoder::new(Vec::new(), Compression::none());
    file.write_all(bytes).unwrap();
    file.finish().unwrap()
}

/// Changes the payload of an envelope, and leaves its signature.
pub(super) fn with_payload(envelope: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    use base64::prelude::*;

    let mut payload = payload(envelope);
    change(&mut payload);
    let mut envelope: Value = serde_json::from_slice(envelope).unwrap();
    envelope["payload"] = BASE64_STANDARD.encode(payload.to_string()).into();
    envelope.to_string().into()
}

pub(super) fn payload(envelope: &[u8]) -> Value {
    use base64::prelude::*;

    let envelope: Value = serde_json::from_slice(envelope).unwrap();
    let payload = BASE64_STANDARD.decode(envelope["payload"].as_str().unwrap());
    serde_json::from_slice(&payload.unwrap()).unwrap()
}
