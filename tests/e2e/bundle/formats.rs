//! The stored sample of format 1, and formats to come.

use super::*;

const BUNDLE: &[u8] = include_bytes!("format-1/sample.rfb");
const LOCK: &str = include_str!("format-1/ringfence.lock");
const SIGNERS: &str = include_str!("format-1/signers.toml");
const SAMPLE: &str = ".ringfence/bundles/sample.rfb";

fn sample() -> Site {
    let site = Site(TestRepo::new());
    site.write(
        "ringfence.toml",
        format!("[bundles]\nsample = '{SAMPLE}'\n"),
    )
    .write("ringfence.lock", LOCK)
    .write(SAMPLE, BUNDLE)
    .write("../home/ringfence/signers.toml", SIGNERS);
    site
}

#[test]
fn format_1_still_opens() {
    let site = sample();
    site.write("large.txt", "x\n".repeat(1024));
    site.write(".gitattributes", "large.txt filter=lfs\n");
    site.says("check --skip files", 1, "large.txt: error files/large-file");

    let bundle = ringfence_bundle::Bundle::open(BUNDLE.into()).unwrap();
    let digest = &bundle.manifest().components["empty"].digest;
    assert_eq!(bundle.wasm(digest).unwrap(), b"\0asm\x0d\0\x01\0");
    let home = ringfence_config::Home::at(&site.home().join("ringfence"));
    let signers = ringfence_bundle::Signers::load(&home).unwrap();
    assert!(
        signers
            .vouch_for(&bundle)
            .unwrap()
            .to_string()
            .ends_with("(org@example.com)")
    );
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let site = sample();
    let newer = bstr::ByteSlice::replace(BUNDLE, "\"format\": 1", "\"format\": 2");
    site.write("../newer.rfb", &newer);
    site.refuses("bundle add ../newer.rfb", 2, "has format 2, which is newer");
    site.says("bundle sign ../newer.rfb --key none", 2, "has format 2");
    assert!(site.read("../newer.rfb") == newer);

    let newer = |text: &str| text.replace("format = 1", "format = 2\nunheard-of = true");
    site.write("ringfence.lock", newer(LOCK));
    for words in [
        "check",
        "bundle update",
        "bundle vendor",
        "bundle remove sample",
    ] {
        site.refuses(words, 2, "it has format 2, and this one reads 1");
    }

    site.write("../list.toml", newer(SIGNERS));
    site.says(
        "trust source example.com --list ../list.toml",
        2,
        "it has format 2",
    );
    assert_eq!(site.text("../list.toml"), newer(SIGNERS));
}

/// Headers, padding and the signature's armour included.
#[test]
fn no_byte_of_a_signed_bundle_can_change() {
    let mut random = fastrand::Rng::with_seed(1);
    let opens = |bytes: Vec<u8>| ringfence_bundle::Bundle::open(bytes).is_ok();
    for at in (0..BUNDLE.len())
        .filter(|at| BUNDLE[*at] != 0 || at % 16 == 0)
        .step_by(7)
    {
        let mut altered = BUNDLE.to_vec();
        altered[at] ^= 1 << random.u8(..8);
        assert!(!opens(altered), "a bit of byte {at} is free");
        assert!(!opens(BUNDLE[..at].into()), "it may end at byte {at}");
    }
    assert!(!opens([BUNDLE, &[0; 512]].concat()));
    // This is the signature's own version, from 1 to 0.
    let older = bstr::ByteSlice::replace(BUNDLE, "U1NIU0lHAAAAAQ", "U1NIU0lHAAAAAA");
    assert!(older != BUNDLE && !opens(older));
}
