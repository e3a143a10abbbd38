//! Components of other 0.1 versions of the interface.
//!
//! `0.1.0/` holds three built-ins as they were built against that version. They are never made anew.

use std::fs::File;
use std::io::Read;

use bstr::ByteSlice;
use flate2::read::GzDecoder;

use crate::support::{TestRepo, Workshop, scripted, shipped, test_plugin};

fn released(kind: &str) -> Vec<u8> {
    let packed = File::open(shipped(&format!("tests/e2e/plugin/0.1.0/{kind}.wasm.gz")));
    let mut wasm = Vec::new();
    GzDecoder::new(packed.unwrap())
        .read_to_end(&mut wasm)
        .unwrap();
    wasm
}

#[test]
fn components_of_the_first_version_run_and_replay() {
    let config = "runner = 'runner.wasm'\n[mandate]\npolicy = 'policy.wasm'\n\
        [checks.old]\ncomponent = 'check.wasm'\ngrant = ['tree', 'history']\n[checks.files]\nenabled = false\n";
    let worker = "fix; rm -f link; round 2 || ln -s nowhere link";
    let shop = Workshop::new(&format!("{config}{}", scripted("worker", worker)));
    for kind in ["check", "policy", "runner"] {
        shop.write(format!("{kind}.wasm"), released(kind));
    }
    shop.commit();
    shop.ringfence(["plugin", "inspect", "check.wasm"])
        .says("check-api@0.1.0");
    shop.order(0);
    assert!(shop.prompts()[1].contains("old/broken-symlink"));
    shop.ringfence(["replay", "add"]).exits(0);
}

#[test]
fn a_later_version_loads_unless_it_needs_what_this_one_lacks() {
    let repo = TestRepo::new();
    let later = test_plugin("curious").replace("@0.1.1", "@0.1.9");
    let check = |wasm: &[u8]| {
        let table = "[checks.it]\ncomponent = 'it.wasm'\n\
            settings = { features = ['guards-tests'], refuses = 'this' }\n";
        repo.write(".gitignore", "*.wasm\n").write("it.wasm", wasm);
        repo.write("ringfence.toml", table).ringfence(["check"])
    };
    check(&later).exits(1).says("it/refused");
    check(&later.replace("is-protected", "is-generated"))
        .exits(2)
        .says("is-generated")
        .says("upgrade ringfence");
    let table = "[checks.it]\ncomponent = 'it.wasm'\nsettings = { features = ['linter'] }\n";
    repo.write(
        "it.wasm",
        later.replace("judges-failures", "judges-whatever"),
    );
    repo.write("ringfence.toml", table)
        .ringfence(["check"])
        .exits(2)
        .says("the feature \"judges-whatever\"");
}
