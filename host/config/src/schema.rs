//! Keeps `ringfence.schema.json` in step with the types. `UPDATE_SCHEMA=1` writes it anew.

use std::{env, fs};

use schemars::generate::SchemaSettings;

use crate::{Config, FILE_NAME};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ringfence.schema.json");

#[test]
fn the_schema_is_current() {
    // The draft that TOML editors know.
    let mut schema = SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<Config>();
    schema.insert("title".into(), FILE_NAME.into());
    let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    if env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(PATH, &text).unwrap();
    }
    assert!(
        fs::read_to_string(PATH).unwrap() == text,
        "run this test with UPDATE_SCHEMA=1"
    );
}
