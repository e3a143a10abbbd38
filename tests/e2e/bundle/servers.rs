//! Servers that are scripted here, for what a real registry will not do.

use std::sync::{Arc, Mutex};

use ringfence_bundle::Digest;
use serde_json::json;

use super::*;
use crate::support::server::{Reply, Seen, Server, Step};

/// `user:secret`.
const LOGIN: &str = "dXNlcjpzZWNyZXQ=";

fn bytes(file: &[u8]) -> Reply {
    Reply::new(200, "").after(0, Step::Send(file.into()))
}

fn manifest(file: &[u8]) -> Reply {
    let kind = "application/vnd.ringfence.bundle.v1.tar";
    let layer = json!({ "mediaType": kind, "digest": Digest::of(file), "size": file.len() });
    Reply::new(200, json!({ "layers": [layer] }))
}

fn serve(file: &[u8], seen: &Seen) -> Reply {
    if seen.path.contains("/manifests/") {
        manifest(file)
    } else {
        bytes(file)
    }
}

fn host(server: &Server) -> &str {
    server.url.trim_start_matches("http://")
}

fn add_from(registry: &Server) -> String {
    format!("bundle add {}/org/acme:1", host(registry))
}

fn authorization(seen: &Seen) -> Option<&str> {
    seen.headers.get("authorization").map(String::as_str)
}

#[test]
fn a_registry_that_serves_other_bytes_or_dies_is_refused() {
    let site = Site::with(MINE);
    let old = site.read(FILE);
    publish(&site, "2.0", MINE);
    let new = site.read(FILE);
    let half = |last| bytes(&new[..new.len() / 2]).after(1, last);
    let endless = || Step::Forever("x".repeat(4096));
    let cases = [
        (manifest(&new), bytes(&old), 1, "should have the digest"),
        (manifest(&new), half(Step::Cut), 3, "gave no whole answer"),
        (manifest(&new), half(endless()), 3, "sends more than"),
        (
            manifest(&new),
            Reply::new(503, "\x1b[2Jbusy"),
            3,
            "503 Service Unavailable \\u{1b}[2Jbusy",
        ),
        (
            manifest(&new),
            Reply::new(307, "").header("location", "/v2/again"),
            3,
            "redirects without end",
        ),
        (
            manifest(&new),
            Reply::new(307, "").header("location", "file:///none"),
            3,
            "no HTTPS address",
        ),
        (half(endless()), bytes(&new), 3, "sends more than"),
        (
            Reply::new(500, "").after(0, endless()),
            bytes(&new),
            3,
            "answered 500",
        ),
        (
            Reply::new(200, "{\"layers\": []}"),
            bytes(&new),
            1,
            "is not a bundle",
        ),
        (Reply::new(404, ""), bytes(&new), 2, "has no such bundle"),
    ];
    for (first, then, exit, cause) in cases {
        site.refuses(&add_from(&Server::giving([first, then])), exit, cause);
    }
    let registry = Server::giving([manifest(&new), bytes(&new)]);
    let by_digest = format!(
        "{}@{}",
        add_from(&registry),
        Digest::of(b"another manifest")
    );
    site.refuses(&by_digest, 1, "should have the digest");
}

#[test]
fn a_refusal_gives_the_registrys_own_reason() {
    let site = Site::new();
    publish(&site, "1.0", "[checks.text]");
    let errors = json!({ "errors": [{ "code": "A", "message": "ask\x1b Ann" }, { "code": "B" }] });
    let push = |registry: &Server| format!("bundle push {FILE} {}/org/acme:1", host(registry));
    let reason = "(ask\\u{1b} Ann; B)";
    for (status, exit) in [(401, 2), (403, 2), (404, 2), (429, 3)] {
        let errors = errors.clone();
        let registry = Server::new(move |_| Reply::new(status, &errors));
        site.refuses(&add_from(&registry), exit, reason);
        let pushed = site.refuses(&push(&registry), exit, reason);
        let asks_to_create = pushed.stderr.contains("create the repository first");
        assert_eq!(asks_to_create, status == 404);
    }
}

#[test]
fn a_server_that_falls_silent_is_given_up() {
    let site = Site::new();
    let silent = Server::giving([bytes(b"manifest.json").after(1, Step::Stall)]);
    site.refuses(
        &format!("bundle add {}/acme.rfb", silent.url),
        3,
        "timed out",
    );
}

#[test]
fn a_login_goes_to_its_registrys_token_service_and_nowhere_else() {
    let site = Site::new();
    publish(&site, "1.0", MINE);
    let file = site.read(FILE);
    let tokens = Server::new(|seen| match authorization(seen) {
        Some(given) if given == format!("Basic {LOGIN}") => {
            Reply::new(200, json!({ "token": "t" }))
        }
        None if seen.bytes > 0 => Reply::new(200, json!({ "access_token": "t" })),
        _ => Reply::new(401, ""),
    });
    let storage = Server::giving([
        Reply::new(302, "").header("location", "/second"),
        bytes(&file),
    ]);
    let challenge = format!("Bearer realm=\"{}/token\",service=\"here\"", tokens.url);
    let (stored_at, listed) = (storage.url.clone(), manifest(&file));
    let registry = Server::new(move |seen| match authorization(seen) {
        Some("Bearer t") if seen.path.contains("/manifests/") => listed.clone(),
        Some("Bearer t") => Reply::new(307, "").header("location", &stored_at),
        _ => Reply::new(401, "").header("www-authenticate", &challenge),
    });

    site.log_in(json!({ "auths": { host(&storage): { "auth": LOGIN } } }));
    site.refuses(&add_from(&registry), 2, "Docker has no login for 127.0.0.1");
    site.log_in(json!({ "auths": { host(&registry): { "auth": LOGIN } } }));
    site.says(&add_from(&registry), 0, "Pinned");
    assert_eq!(
        tokens.last().path,
        "/token?service=here&scope=repository%3Aorg%2Facme%3Apull"
    );
    assert_eq!(
        Vec::from_iter(storage.seen().iter().map(authorization)),
        [None, None]
    );

    site.log_in(json!({ "auths": { host(&registry): { "identitytoken": "refresh" } } }));
    site.says("bundle update", 0, "pinned already");
    assert_eq!(
        tokens.last().headers["content-type"],
        "application/x-www-form-urlencoded"
    );
}

#[test]
fn a_clone_cannot_make_check_contact_a_server_that_the_user_did_not_choose() {
    let site = Site::new();
    publish(&site, "1.0", MINE);
    let served = Arc::new(Mutex::new(site.read(FILE)));
    let file = served.clone();
    let web = Server::new(move |_| bytes(&file.lock().unwrap()));
    site.says(
        &format!("bundle add {}/acme.rfb", web.url),
        0,
        "Commit ringfence.toml and ringfence.lock.",
    );

    let clone = site.fresh_clone();
    clone
        .says("check", 3, "which you have not chosen")
        .says("ringfence bundle fetch");
    assert_eq!(web.seen().len(), 1);
    clone.says("bundle fetch", 0, "Have acme 1.0");
    clone.says("check", 1, FINDING);
    assert_eq!(web.seen().len(), 2);

    let clone = site.fresh_clone();
    clone.says(&format!("trust source {}", web.url), 0, "may be fetched");
    publish(&site, "2.0", "[checks.text]");
    let pinned = std::mem::replace(&mut *served.lock().unwrap(), site.read(FILE));
    clone.says("check", 2, "should have the digest");
    *served.lock().unwrap() = pinned;
    clone.says("check", 1, FINDING);
}

#[test]
fn a_clone_cannot_make_check_ask_a_credential_store_about_a_registry() {
    let site = Site::new();
    publish(&site, "1.0", MINE);
    let file = site.read(FILE);
    let registry = Server::new(move |seen| match authorization(seen) {
        Some(_) => serve(&file, seen),
        None => Reply::new(401, "").header("www-authenticate", "Basic realm=\"here\""),
    });
    site.log_in(json!({ "auths": { host(&registry): { "auth": LOGIN } } }));
    site.says(&add_from(&registry), 0, "Pinned");

    let helper = site.outside("docker-credential-any");
    site.write(
        &helper,
        "#!/bin/sh\nread -r _\necho '{\"Username\": \"user\", \"Secret\": \"secret\"}'\n",
    );
    site.run(site.command("chmod").arg("+x").arg(&helper))
        .exits(0);
    let with_helper = |words: &str| {
        let _ = fs::remove_dir_all(site.home().join("ringfence/cache/bundles"));
        site.run(
            site.binary()
                .args(words.split(' '))
                .env("PATH", site.outside("")),
        )
    };
    site.log_in(json!({ "credsStore": "any" }));
    with_helper("check").exits(2).says("Docker has no login");
    assert_eq!(authorization(&registry.last()), None);
    with_helper("bundle fetch").exits(0);
    site.log_in(json!({ "credsStore": "any", "auths": { host(&registry): {} } }));
    with_helper("check").exits(1).says(FINDING);
}
