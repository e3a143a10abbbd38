//! Files that must be refused as components, wherever they are named.

use std::fs;

use crate::support::{Output, TestRepo, test_plugin};

/// What `check` and `plugin inspect` make of a file.
fn both(repo: &TestRepo, bytes: &[u8]) -> [Output; 2] {
    repo.write(".gitignore", "*.wasm\n").write("it.wasm", bytes);
    repo.write("ringfence.toml", "[checks.it]\ncomponent = 'it.wasm'\n");
    [
        repo.ringfence(["check"]),
        repo.ringfence(["plugin", "inspect", "it.wasm"]),
    ]
}

fn compiled(repo: &TestRepo) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(repo.home().join("ringfence/cache/compiled"))
        .into_iter()
        .flatten();
    entries
        .map(|entry| fs::read(entry.unwrap().path()).unwrap())
        .collect()
}

/// WebAssembly's LEB128.
fn number(value: usize) -> Vec<u8> {
    match value {
        ..128 => vec![value as u8],
        _ => [vec![value as u8 | 128], number(value >> 7)].concat(),
    }
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&number(bytes.len()), bytes].concat()
}

/// A section with one entry.
fn section(id: u8, entry: &[u8]) -> Vec<u8> {
    [vec![id], sized(&[&[1], entry].concat())].concat()
}

/// A component that holds a function with this body, and exports an empty interface of this name.
fn component(interface: &str, body: &[u8]) -> Vec<u8> {
    let module = [
        b"\0asm\x01\0\0\0".to_vec(),
        section(1, &[0x60, 0, 0]),
        section(3, &[0]),
        section(10, &sized(body)),
    ];
    let export = [&[0][..], &sized(interface.as_bytes()), &[5, 0, 0]].concat();
    [
        b"\0asm\x0d\0\x01\0\x01".to_vec(),
        sized(&module.concat()),
        section(5, &[1, 0]),
        section(11, &export),
    ]
    .concat()
}

/// Under 100 KB of code, in which each of 10,000 loops needs a value for each of 10,000 variables.
fn quadratic_body() -> Vec<u8> {
    const COUNT: usize = 10_000;
    let reads = (0..COUNT).flat_map(|local| [&[0x20][..], &number(local), &[0x1a]].concat());
    let locals = [&[1][..], &number(COUNT), &[0x7f]].concat();
    [
        locals,
        [0x03, 0x40].repeat(COUNT),
        reads.collect(),
        vec![0x0b; COUNT + 1],
    ]
    .concat()
}

#[test]
fn another_version_of_the_interface_is_refused_by_name_before_any_compiling() {
    let repo = TestRepo::new();
    for version in ["0.0.9", "0.1.1-rc", "0.10.0", "0.2.0", "1.0.0"] {
        let theirs = format!("ringfence:plugin/check-api@{version}");
        for output in both(&repo, &component(&theirs, &quadratic_body())) {
            let both_named = format!(
                "exports {theirs}, and this ringfence needs ringfence:plugin/check-api@0.1.x"
            );
            output.exits(2).says(&both_named);
        }
    }
}

#[test]
fn precompiled_code_is_refused_even_if_it_is_our_own() {
    let repo = TestRepo::new();
    let [_, inspected] = both(&repo, &test_plugin("scripted"));
    inspected.exits(0);
    let [machine_code] = &compiled(&repo)[..] else {
        panic!("one component was compiled");
    };
    for output in both(&repo, machine_code) {
        output.exits(2).says("precompiled machine code");
    }
}

#[test]
fn a_component_that_takes_forever_to_compile_is_given_up() {
    let repo = TestRepo::new();
    repo.write(
        "it.wasm",
        component("ringfence:plugin/check-api@0.1.0", &quadratic_body()),
    );
    repo.ringfence(["plugin", "inspect", "it.wasm"])
        .exits(3)
        .says("cannot compile `it.wasm`: it needs more time or memory");
    assert!(compiled(&repo).is_empty());
}

#[test]
fn what_is_no_plugin_is_named_for_what_it_is() {
    let repo = TestRepo::new();
    let whole = test_plugin("scripted");
    let cases = [
        (Vec::new(), "it is not WebAssembly"),
        (whole[..whole.len() / 2].to_vec(), "it is damaged"),
        (
            component("wasi:cli/run@0.2.0", &[0, 0x0b]),
            "it exports wasi:cli/run@0.2.0",
        ),
    ];
    for (bytes, cause) in cases {
        for output in both(&repo, &bytes) {
            output.exits(2).says(cause).says("hint:");
        }
    }
    let [checked, _] = both(&repo, &test_plugin("lax"));
    checked
        .exits(2)
        .says("it exports ringfence:plugin/policy-api@0.1.1");
    repo.ringfence(["plugin", "inspect", "."])
        .exits(2)
        .says("not a regular file");
}
