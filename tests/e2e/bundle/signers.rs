//! Whose bundles count.

use super::*;

#[test]
fn only_a_trusted_key_counts_and_a_revoked_one_stops_what_is_pinned() {
    let site = Site::with(MINE);
    site.says("bundle sign ../acme.rfb --key ../other", 0, "Signed");
    site.refuses("bundle add ../acme.rfb", 1, "is not trusted");
    site.says("bundle verify ../acme.rfb", 1, "is not trusted");
    site.says("check", 1, FINDING);

    site.says("trust signer ../org.pub --revoke", 0, "are refused");
    site.says("check", 2, "(org@example.com) is revoked");
    site.says("bundle verify", 1, "is revoked");
    site.says("trust signer ../org.pub", 1, "is revoked");

    site.says("trust signer ../other.pub", 0, "may be added");
    site.says(
        "bundle update acme ../acme.rfb",
        0,
        "~ the signer, which was SHA256:",
    );
    site.says("check", 1, FINDING);
}

#[test]
fn an_organisations_list_trusts_and_revokes_for_all() {
    let site = Site::new();
    publish(&site, "1.0", MINE);
    let under_list = |words: &str| {
        let list = site.outside("list.toml");
        site.run(
            site.binary()
                .args(words.split(' '))
                .env("RINGFENCE_SIGNERS", list),
        )
    };
    under_list("bundle add ../acme.rfb")
        .exits(2)
        .says("list.toml");

    site.write(
        "../list.toml",
        "# Ask security.\ntrusted = [\n  # None yet.\n]\n",
    );
    site.says(
        "trust signer ../other.pub --list ../list.toml",
        0,
        "edit ../list.toml",
    );
    site.says(
        "trust signer ../org.pub --revoke --list ../list.toml",
        0,
        "refused",
    );
    assert!(
        site.text("../list.toml")
            .starts_with("# Ask security.\ntrusted = [\n  # None yet.\n  \"ssh-ed25519 ")
    );
    under_list("bundle add ../acme.rfb")
        .exits(1)
        .says("is revoked in [TMP]/list.toml");

    site.says("bundle sign ../acme.rfb --key ../other", 0, "Signed");
    site.refuses("bundle add ../acme.rfb", 1, "is not trusted");
    under_list("bundle add ../acme.rfb").exits(0);
}

#[test]
fn a_lock_cannot_hide_a_revoked_signer() {
    let site = Site::with(MINE);
    let key = |name| site.text(name).split(' ').nth(1).unwrap().to_owned();
    let lock = site
        .text("ringfence.lock")
        .replace(&key("../org.pub"), &key("../other.pub"));
    site.write("ringfence.lock", lock);
    site.says("check", 2, "the bundle's signer is not the one in the lock");
}

#[test]
fn a_key_file_is_read_as_people_save_it() {
    let site = Site::new();
    let (org, other) = (site.text("../org.pub"), site.text("../other.pub"));
    let saved = format!(
        "\u{feff}\r\n# Both.\r\n  {}\r\n\r\n{}",
        org.trim(),
        other.replace(' ', "\t")
    );
    site.write("../both.pub", saved);
    site.says(
        "trust signer ../both.pub",
        0,
        "(other@example.com) may be added",
    );
    let list = site.text("../home/ringfence/signers.toml");
    assert_eq!(
        list,
        format!(
            "format = 1\ntrusted = [\n  {:?},\n  {:?},\n]\n",
            org.trim(),
            other.trim()
        )
    );

    site.says(
        "trust signer ../org",
        2,
        "holds a private key; name its .pub file",
    );
    site.write("../cut.pub", &org[..40])
        .write("../empty.pub", "\n");
    site.says("trust signer ../cut.pub", 2, "has a line that is no key");
    site.says("trust signer ../empty.pub", 2, "holds no key");
    assert_eq!(site.text("../home/ringfence/signers.toml"), list);

    site.write(
        "../org",
        format!("\u{feff}\r\n{}", site.text("../org").replace('\n', "\r\n")),
    );
    publish(&site, "1.0", MINE);
}
