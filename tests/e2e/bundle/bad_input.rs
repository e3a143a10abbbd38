//! Files that are no bundle to be added. Each is refused, and the repository stays as it was.

use ringfence_bundle::{Bundle, Component, Digest};
use ringfence_runtime::Kind;

use super::*;

const ADD: &str = "bundle add ../bad.rfb";

/// The published bundle with one more entry, whose header this makes.
fn with_entry(site: &Site, edit: impl Fn(&mut tar::Header)) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    edit(&mut header);
    header.set_cksum();
    let mut file = site.read(FILE);
    let end = file.len() - 1024;
    file.splice(end..end, *header.as_bytes());
    file
}

/// A bundle that the trusted key signs, as no `bundle pack` would make it.
fn sign_as_check(site: &Site, wasm: Vec<u8>) {
    let mut manifest = Bundle::open(site.read(FILE)).unwrap().manifest().clone();
    manifest.version = "9".to_owned().try_into().unwrap();
    let component = Component {
        kind: Kind::Check,
        digest: Digest::of(&wasm),
        rules: vec!["listed".into()],
    };
    manifest.components.insert("mine".into(), component);
    site.write(
        "../bad.rfb",
        Bundle::new(&manifest, [wasm]).unwrap().bytes(),
    );
    site.says("bundle sign ../bad.rfb --key ../org", 0, "Signed");
}

#[test]
fn a_cut_or_altered_bundle_is_refused() {
    let site = Site::with(MINE);
    let good = site.read(FILE);
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    let cases = [
        (Vec::new(), "it is not a bundle"),
        (b"<html>Sign in</html>".into(), "it is not a bundle"),
        (good[..good.len() / 2].into(), "cut off"),
        (good[..good.len() - 1].into(), "cut off"),
        (flipped(good.len() / 2), "`mine` was altered"),
        (flipped(good.len() - 1), "altered"),
        (
            bstr::ByteSlice::replace(&good[..], "\"1.0\"", "\"9.0\""),
            "its signature does not match",
        ),
    ];
    for (file, cause) in cases {
        site.write("../bad.rfb", file);
        site.refuses(ADD, 1, cause);
        site.says("bundle sign ../bad.rfb --key ../org", 1, cause);
    }
    site.refuses("bundle add ../none.rfb", 2, "none.rfb");
    site.refuses("bundle add ..", 2, "directory");
}

#[test]
fn nothing_climbs_out_of_a_bundle_or_unpacks_to_gigabytes() {
    let site = Site::with(MINE);
    let outside = site.outside("climbed");
    for name in [
        "../climbed",
        "../../../../climbed",
        outside.to_str().unwrap(),
    ] {
        let named = |it: &mut tar::Header| {
            it.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes())
        };
        site.write("../bad.rfb", with_entry(&site, named));
        site.refuses(ADD, 1, "climbed`, which its manifest does not list");
    }
    assert!(!outside.exists());

    site.write("../bad.rfb", with_entry(&site, |it| it.set_size(1 << 40)));
    site.refuses(ADD, 1, "cut off");
    let sparse = |it: &mut tar::Header| {
        it.set_path("zeros").unwrap();
        it.set_entry_type(tar::EntryType::GNUSparse);
        it.as_gnu_mut().unwrap().set_real_size(1 << 40);
    };
    site.write("../bad.rfb", with_entry(&site, sparse));
    site.refuses(ADD, 1, "it holds `zeros`");
    // How gzip and zip files start. Nothing compressed is ever opened.
    for start in [&b"\x1f\x8b\x08"[..], b"PK\x03\x04"] {
        site.write("../bad.rfb", [start, &site.read(FILE)].concat());
        site.refuses(ADD, 1, "it is not a bundle");
    }
    fs::File::create(site.outside("bad.rfb"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    site.refuses(ADD, 2, "it is over 256 MiB");
}

#[test]
fn a_trusted_signature_does_not_make_code_fit() {
    let site = Site::with(MINE);
    let native = b"\x7fELF\x02\x01\x01".to_vec();
    site.write("../native.cwasm", &native);
    site.says(
        "bundle pack ../native.cwasm --name a --version 1 -o ../a.rfb",
        2,
        "precompiled",
    );
    sign_as_check(&site, native);
    site.refuses(ADD, 2, "precompiled");
    sign_as_check(&site, test_plugin("scripted"));
    site.refuses(ADD, 2, "its rules are not those that the manifest lists");
}

#[test]
fn a_component_that_does_not_compile_in_its_time_is_refused() {
    let site = Site::with(MINE);
    let leb = |number: usize| {
        [0, 7, 14, 21].map(|at| (number >> at) as u8 & 127 | u8::from(at < 21) << 7)
    };
    let sized = |bytes: &[u8]| [&leb(bytes.len())[..], bytes].concat();
    // One function of 200,000 loops, each inside the last.
    let body = [
        &[0][..],
        &[3, 0x40].repeat(200_000),
        &[0x0b].repeat(200_001),
    ]
    .concat();
    let code = sized(&[&[1][..], &sized(&body)].concat());
    let module = [
        &b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x0a"[..],
        &code,
    ]
    .concat();
    sign_as_check(
        &site,
        [test_plugin("scripted"), vec![1], sized(&module)].concat(),
    );

    // A lower limit of the user's stands in for ringfence's own, which is too long for a test.
    let lock = site.read("ringfence.lock");
    let script = format!("ulimit -t 2 && exec \"$0\" {ADD}");
    let limited =
        site.run(
            site.command("sh")
                .args(["-c", &script, env!("CARGO_BIN_EXE_ringfence")]),
        );
    limited
        .exits(3)
        .says("more time or memory than any component may take");
    assert_eq!(site.read("ringfence.lock"), lock);
}

#[test]
fn a_failed_write_changes_nothing_and_no_link_is_followed() {
    let site = Site::new();
    publish(&site, "1.0", MINE);
    site.write(".ringfence", "in the way\n");
    site.refuses("bundle add ../acme.rfb", 2, "cannot use");

    fs::remove_file(site.root().join(".ringfence")).unwrap();
    std::os::unix::fs::symlink(site.home(), site.root().join(".ringfence")).unwrap();
    site.refuses("bundle add ../acme.rfb", 2, "it is a link");
}

#[test]
fn a_lock_cannot_name_a_path() {
    let site = Site::with(MINE);
    let lock = site.text("ringfence.lock");
    site.write("ringfence.lock", lock.replace("sha256:", "sha256:../"));
    site.says("check", 2, "64 hex digits");
    site.write(
        "ringfence.lock",
        lock.replace("bundles.acme", "bundles.'../acme'"),
    );
    site.says("check", 2, "a bundle's name");
}
