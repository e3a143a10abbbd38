//! Embeds the SDKs and the examples, so that a new project needs neither a checkout nor a registry's SDK.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

const CARRIED: [&str; 5] = [
    "Cargo.lock",
    "examples/plugins",
    "rust-toolchain.toml",
    "sdk",
    "wit",
];

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?)
        .join("../..")
        .canonicalize()?;
    let mut table = String::from("&[\n");
    for top in CARRIED.map(|top| root.join(top)) {
        println!("cargo::rerun-if-changed={}", top.display());
        let walk = WalkDir::new(top).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_left_out(entry)) {
            let path = entry?.into_path();
            if path.is_file() {
                writeln!(
                    table,
                    "({:?}, include_bytes!({path:?})),",
                    path.strip_prefix(&root)?
                )?;
            }
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("carried.rs"), table + "]")?)
}

/// What building an example leaves beside it, and the SDK's link to `wit/`.
fn is_left_out(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_named = matches!(&*name, "__pycache__" | "sdk" | "target" | "wit");
    entry.depth() > 0 && (is_named || name.ends_with(".wasm"))
}
