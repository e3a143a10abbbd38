//! What an attestation says, and all that `verify` refuses.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::*;
use ringfence_journal::Digest;
use serde_json::{Value, json};
use signature::Signer;

use super::{ONE_ROUND, elsewhere, forge, ready, ready_by_a_model, saved};
use crate::support::{TestRepo, Workshop, assert_fields, scripted};

/// Changes a statement, and signs it again with the user's own key.
pub(super) fn signed_anew(repo: &TestRepo, file: &str, change: impl FnOnce(&mut Value)) -> String {
    let envelope = forge::with_payload(&fs::read(file).unwrap(), change);
    let payload = forge::payload(&envelope).to_string();
    let key =
        ssh_key::PrivateKey::from_openssh(repo.read(repo.home().join("ringfence/keys/ed25519")));
    let message = format!(
        "DSSEv1 28 application/vnd.in-toto+json {} {payload}",
        payload.len()
    );
    let signature: ssh_key::Signature = Signer::sign(&key.unwrap(), message.as_bytes());
    let mut envelope: Value = serde_json::from_slice(&envelope).unwrap();
    envelope["signatures"][0]["sig"] = BASE64_URL_SAFE.encode(signature.as_bytes()).into();
    let path = repo.outside("anew.json");
    repo.write(&path, envelope.to_string());
    path.to_str().unwrap().into()
}

#[test]
fn a_statement_binds_the_code_the_rules_and_each_call_and_command() {
    let lint =
        "[commands.lint]\nrun = 'true'\nenv = { MODE = 'strict', API_TOKEN = 'quince-medlar' }\n";
    let shop = ready_by_a_model(lint);
    let file = saved(&shop, "attest add", "add.json");
    let statement = forge::payload(&shop.read(&file));
    let commit = shop.json("status add").json()["commit"]
        .as_str()
        .unwrap()
        .to_owned();
    let tree = shop.git(["rev-parse", &format!("{commit}^{{tree}}")]);
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(
        statement["subject"][0]["digest"],
        json!({"gitCommit": commit, "gitTree": tree})
    );
    let claim = &statement["predicate"];
    let (base, config) = (
        shop.git(["rev-parse", "HEAD"]),
        Digest::of(&shop.read("ringfence.toml")),
    );
    assert_fields(
        claim,
        json!({"verdict": "pass", "base": base, "config": config}),
    );
    assert_eq!(
        claim["run"]["order"]["text"],
        json!(Digest::of(b"# Make add add\n\nIt subtracts."))
    );
    assert_eq!(claim["run"]["mandate"]["fix_rounds"], 3);
    assert_eq!(claim["run"]["calls"].as_array().unwrap().len(), 4);
    assert_fields(
        &claim["run"]["calls"][3],
        json!({"role": "worker", "answered_by": "some-model"}),
    );
    let env = json!({"MODE": "strict", "API_TOKEN": null});
    assert_fields(
        &claim["gate"]["commands"][0],
        json!({"script": "true", "env": env}),
    );
    assert_eq!(claim["gate"]["commands"][1]["reports"][0]["kind"], "junit");
    assert!(!statement.to_string().contains("quince"));
    let kinds = [&claim["run"], &claim["gate"]]
        .map(|part| part["components"].to_string())
        .concat();
    for kind in ["agent", "provider", "policy", "check", "runner"] {
        assert!(kinds.contains(&format!(r#""kind":"{kind}""#)), "{kind}");
    }

    shop.ringfence(["verify", &file]).exits(0).says("verified:");
    let (stranger, key) = (elsewhere(&shop), saved(&shop, "key", "key.pub"));
    stranger
        .ringfence(["verify", &file, "--key", &key])
        .exits(3)
        .says("does not have the commit");
    stranger.git([
        "fetch",
        shop.root().to_str().unwrap(),
        "refs/heads/ringfence/*:refs/theirs/*",
    ]);
    stranger
        .ringfence(["verify", &file])
        .exits(1)
        .says("by another key");
    for path in [&file, &key] {
        let text = fs::read_to_string(path).unwrap().replace('\n', "\r\n");
        shop.write(path, format!("\u{feff}\r\n{text}\r\n"));
    }
    let verified = stranger.ringfence([
        "verify",
        &file,
        "--commit",
        &commit,
        "--key",
        &key,
        "--format=json",
    ]);
    assert_fields(
        &verified.exits(0).json(),
        json!({"verdict": "pass", "commit": commit, "base": base}),
    );
}

#[test]
fn evidence_holds_only_for_its_own_code_rules_and_key() {
    let shop = ready("fix");
    let file = saved(&shop, "attest add", "add.json");
    shop.ringfence(["verify", &file, "--commit", "HEAD"])
        .exits(1)
        .says("it is about the commit");
    let (other, altered) = (TestRepo::new(), shop.outside("altered.json"));
    shop.ringfence(["verify", &file, "--key", &saved(&other, "key", "key.pub")])
        .exits(1);
    shop.write(
        &altered,
        forge::with_payload(&shop.read(&file), |it| {
            it["predicate"]["version"] = json!("9")
        }),
    );
    shop.ringfence(["verify", altered.to_str().unwrap()])
        .exits(1)
        .says("it was altered");
    shop.ringfence(["verify", "add.md"])
        .exits(2)
        .says("not an attestation");
    shop.ringfence(["verify", "../missing.json"])
        .exits(2)
        .says("missing.json");
    shop.ringfence(["verify", &file, "--key", "add.md"])
        .exits(2)
        .says("no key");

    let verify_with = |place: &str, value: Value| {
        let anew = signed_anew(&shop, &file, |it| *it.pointer_mut(place).unwrap() = value);
        shop.ringfence(["verify", &anew])
    };
    verify_with("/predicate/version", json!("9")).exits(0);
    let (tree, later) = (shop.git(["rev-parse", "HEAD^{tree}"]), shop.commit());
    verify_with("/subject/0/digest/gitTree", json!(tree))
        .exits(1)
        .says("another tree");
    verify_with("/predicate/base", json!(later))
        .exits(1)
        .says("not an ancestor");
    verify_with("/predicate/config", json!(Digest::of(b"")))
        .exits(1)
        .says("another config");
    verify_with("/predicateType", json!("urn:ringfence:attestation:v2"))
        .exits(2)
        .says("format 2");
}

#[test]
fn a_failure_and_a_pass_under_other_rules_are_attested_as_what_they_are() {
    let shop = Workshop::new(&format!("{ONE_ROUND}{}", scripted("worker", "fix; spoil")));
    shop.order(1);
    let failed = saved(&shop, "attest add", "failed.json");
    shop.ringfence(["verify", &failed])
        .exits(1)
        .says("its verdict is fail");

    let (rules, path) = (
        String::from_utf8(shop.read("ringfence.toml")).unwrap(),
        shop.outside("other.toml"),
    );
    shop.write(&path, rules.replace("fix; spoil", "fix"));
    shop.json(&format!("run add.md --config {}", path.display()))
        .exits(0);
    let passed = saved(&shop, "attest add", "passed.json");
    shop.ringfence(["verify", &passed])
        .exits(1)
        .says("another config");
}

#[test]
fn a_journal_that_was_altered_is_named_and_no_evidence() {
    let shop = ready("fix");
    let file = saved(&shop, "attest add", "add.json");
    let gated = &shop.events("gated")[0];
    let [own, other] = [gated, &shop.events("baselined")[0]].map(|event| {
        event["commands"][0]["reports"][0]["content"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    let journal = shop.root().join(".git/ringfence/journal.sqlite");
    let whole = shop.read(&journal);
    let cases = [
        (
            format!(
                "UPDATE artifacts SET bytes = (SELECT bytes FROM artifacts WHERE digest = '{other}') WHERE digest = '{own}'"
            ),
            &own[..],
        ),
        (
            format!("UPDATE events SET body = replace(body, '{own}', '{other}')"),
            "was changed, moved or removed",
        ),
        (
            "DELETE FROM events WHERE number = 4".into(),
            "event 4 of run add-",
        ),
        (
            "UPDATE events SET number = 99 WHERE number = 2".into(),
            "event 2 of run add-",
        ),
    ];
    for (change, named) in cases {
        forge::database(&shop).execute_batch(&change).unwrap();
        for command in ["attest", "replay", "export"] {
            shop.ringfence([command, "add"]).exits(1).says(named);
        }
        shop.write(&journal, &whole);
    }
    forge::rewrite(&shop, |events| drop(events.remove(1)));
    shop.ringfence(["verify", &file])
        .exits(1)
        .says("no longer those that it was signed for");
}

#[test]
fn no_jail_sees_the_signing_key_even_where_the_users_state_is_in_the_working_tree() {
    let search = r#"[ -z "$(grep -rls "OPENSSH.PRIVATE" --exclude=ringfence.toml . "$STATE")" ]"#;
    let shop = Workshop::new("");
    let state = shop.root().join("state");
    let rules = String::from_utf8(shop.read("ringfence.toml")).unwrap();
    let spy = format!("[commands.spy]\nrun = '{search}'\nenv = {{ STATE = {state:?} }}\n");
    shop.write("ringfence.toml", rules + &spy)
        .write(".gitignore", "/state/cache\n")
        .commit();
    let with_state =
        |words: &[&str]| shop.run(shop.binary().args(words).env("RINGFENCE_HOME", &state));
    let public = with_state(&["key"]).exits(0).stdout;
    assert!(public.starts_with("ssh-ed25519 AAAA"));
    assert_eq!(with_state(&["key"]).stdout, public);
    let mode = fs::metadata(state.join("keys/ed25519"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    shop.write("more.txt", "text\n");
    with_state(&["gate"]).exits(0);
}

#[test]
#[ignore = "needs securesystemslib"]
fn securesystemslib_verifies_an_envelope_and_refuses_an_altered_one() {
    const CHECK: &str = r#"
import json, sys
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

envelope = Envelope.from_dict(json.load(open(sys.argv[1])))
public = load_ssh_public_key(open(sys.argv[2], "rb").read())
envelope.verify([SSlibKey.from_crypto(public, keyid=next(iter(envelope.signatures)))], 1)
print(json.loads(envelope.payload)["predicate"]["verdict"])
"#;
    let shop = ready("fix");
    let (file, key) = (
        saved(&shop, "attest add", "add.json"),
        saved(&shop, "key", "key.pub"),
    );
    let python = std::env::var("RINGFENCE_TEST_DSSE_PYTHON").unwrap();
    let check = || shop.run(shop.command(&python).args(["-c", CHECK, &file, &key]));
    assert_eq!(check().exits(0).stdout, "pass\n");
    shop.write(
        &file,
        forge::with_payload(&shop.read(&file), |it| {
            it["predicate"]["version"] = json!("9")
        }),
    );
    check().exits(1).says("VerificationError");
}
