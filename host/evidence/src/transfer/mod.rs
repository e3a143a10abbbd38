//! A run as one file: a signed manifest, and the events, artifacts and git objects that it lists.

mod archive;
mod export;
mod import;
mod secrets;

pub use export::export;
pub use import::{Imported, import};
pub use secrets::Secrets;

use std::collections::BTreeSet;

use ringfence_journal::{Digest, Piece, RunId};
use ringfence_repo::ObjectId;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const PAYLOAD_TYPE: &str = "application/vnd.ringfence.export+json";

const MANIFEST: &str = "manifest.json";
const EVENTS: &str = "events.jsonl";
const ARTIFACTS: &str = "artifacts/";
const OBJECTS: &str = "objects/";

/// What an export holds. Every other member is named by a hash that stands here.
#[derive(Deserialize, Serialize)]
struct Manifest {
    format: u32,
    /// The public key that signs this.
    key: String,
    run: RunId,
    /// The last hash of its events.
    head: String,
    running_ms: u64,
    /// The commits that the importer must have.
    needs: BTreeSet<ObjectId>,
    objects: Vec<ObjectId>,
    /// One that has a parent comes right after it.
    artifacts: Vec<Piece>,
}

fn artifact_name(digest: &Digest) -> String {
    format!("{ARTIFACTS}{}", digest.hex())
}

fn object_name(id: ObjectId) -> String {
    format!("{OBJECTS}{id}")
}

/// Whether an export may have a member of this name.
fn is_exported(name: &str) -> bool {
    [MANIFEST, EVENTS, ARTIFACTS, OBJECTS]
        .iter()
        .any(|start| name.starts_with(start))
}
