use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

/// The component that `tests/plugins/NAME` builds to, as any plugin author would build it.
pub(crate) fn test_plugin(name: &'static str) -> Vec<u8> {
    static BUILT: Mutex<BTreeMap<&str, Vec<u8>>> = Mutex::new(BTreeMap::new());
    BUILT
        .lock()
        .unwrap()
        .entry(name)
        .or_insert_with(|| build(&format!("ringfence-test-{name}")))
        .clone()
}

/// The same for `examples/plugins/NAME`.
pub(crate) fn example_plugin(name: &str) -> Vec<u8> {
    build(&format!("ringfence-example-{name}"))
}

fn build(package: &str) -> Vec<u8> {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins");
    let built = Command::new(env!("CARGO"))
        .args([
            "build",
            "--locked",
            "--profile=guest",
            "--target=wasm32-wasip2",
        ])
        .arg(format!("--package={package}"))
        .env("CARGO_TARGET_DIR", &target)
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    let stem = package.replace('-', "_");
    fs::read(target.join(format!("wasm32-wasip2/guest/{stem}.wasm"))).unwrap()
}
