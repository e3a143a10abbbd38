//! DSSE envelopes: a payload, its type, and signatures over both.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use serde::{Deserialize, Serialize};
use serde_json::error::Category;

use crate::{EvidenceError, Keys, Result, SigningKey};

/// The most signatures that are tried.
const SIGNATURES: usize = 16;

/// A signed payload.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signed>,
}

#[derive(Deserialize, Serialize)]
struct Signed {
    #[serde(default)]
    keyid: String,
    sig: String,
}

impl Envelope {
    pub(crate) fn seal(key: &SigningKey, payload_type: &str, payload: &impl Serialize) -> Self {
        let payload = serde_json::to_vec(payload).expect("a payload is plain data");
        let signature = key.sign(&signed_bytes(payload_type, &payload));
        Self {
            payload_type: payload_type.into(),
            payload: BASE64_STANDARD.encode(payload),
            signatures: vec![Signed {
                keyid: key.fingerprint(),
                sig: BASE64_STANDARD.encode(signature),
            }],
        }
    }

    /// Those of a note or a file. Lines that hold none are skipped, unless all are.
    pub(crate) fn read_all(json: &[u8]) -> Result<Vec<Self>> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let mut stream = serde_json::Deserializer::from_slice(json).into_iter();
        let mut all = Vec::new();
        let Err(error) = stream.try_for_each(|read| read.map(|it| all.push(it))) else {
            return Ok(all);
        };
        let rest = json[stream.byte_offset()..].split(|byte| *byte == b'\n');
        all.extend(rest.flat_map(serde_json::from_slice::<Self>));
        match all.is_empty() {
            true => Err(unreadable(error)),
            false => Ok(all),
        }
    }

    /// On one line.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an envelope is plain data")
    }

    /// Writes it to a file.
    pub fn save(&self, path: &Path) -> Result<()> {
        fs::write(path, self.to_json() + "\n").map_err(EvidenceError::at(path))
    }

    /// The payload, which nothing has vouched for yet.
    pub(crate) fn payload(&self, of_type: &str) -> Result<Vec<u8>> {
        if self.payload_type != of_type {
            let wrong = format!("its payload type is not {of_type}");
            return Err(EvidenceError::Mismatch(wrong));
        }
        decode(&self.payload).ok_or_else(|| EvidenceError::mismatch("its payload is not base64"))
    }

    /// The fingerprint of one of these keys that signed it.
    pub(crate) fn signer(&self, keys: &Keys) -> Option<String> {
        let message = signed_bytes(&self.payload_type, &decode(&self.payload)?);
        let mut signatures = self.signatures.iter().take(SIGNATURES);
        signatures.find_map(|signed| keys.signer(&message, &decode(&signed.sig)?))
    }
}

fn unreadable(error: serde_json::Error) -> EvidenceError {
    EvidenceError::NotA(match error.classify() {
        Category::Eof => "an attestation: it is cut off",
        Category::Data => "an attestation: it is JSON, but no signed envelope",
        Category::Syntax | Category::Io => "an attestation, which is JSON in UTF-8",
    })
}

/// DSSE lets a signer use either alphabet.
fn decode(text: &str) -> Option<Vec<u8>> {
    let standard = BASE64_STANDARD.decode(text);
    standard.or_else(|_| BASE64_URL_SAFE.decode(text)).ok()
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload_type: &str, payload: &[u8]) -> Vec<u8> {
    let (of_type, of_payload) = (payload_type.len(), payload.len());
    let start = format!("DSSEv1 {of_type} {payload_type} {of_payload} ");
    [start.as_bytes(), payload].concat()
}
