//! A plugin is a `cdylib` with private types, so no crate can depend on it. This makes each one's
//! `lib.rs` fit to be included at the root of a target.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    println!("cargo::rerun-if-changed=../plugins");
    for kind in ["agents", "checks", "providers", "runners"] {
        for plugin in fs::read_dir(Path::new("../plugins").join(kind).canonicalize()?)? {
            let plugin = plugin?;
            let root = Path::new(&out).join(plugin.file_name());
            fs::write(root, includable(&plugin.path().join("src"))?)?;
        }
    }
    Ok(())
}

fn includable(sources: &Path) -> io::Result<String> {
    let root = fs::read_to_string(sources.join("lib.rs"))?;
    let lines = root.lines().map(|line| {
        let module = line
            .strip_prefix("mod ")
            .and_then(|rest| rest.strip_suffix(';'));
        match module.map(|name| sources.join(name)) {
            Some(folder) if folder.is_dir() => {
                format!("#[path = {:?}] {line}\n", folder.join("mod.rs"))
            }
            Some(file) => format!("#[path = {:?}] {line}\n", file.with_extension("rs")),
            None if line.starts_with("//!") => "\n".into(),
            None => format!("{line}\n"),
        }
    });
    Ok(lines.collect())
}
