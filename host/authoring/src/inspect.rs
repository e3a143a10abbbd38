//! What a component's file is, and what it asks for.

use std::path::Path;

use ringfence_check::Undescribed;
use ringfence_config::{Capability, Home, Settings, files};
use ringfence_runtime::check::Manifest;
use ringfence_runtime::{Kind, MAX_WASM_BYTES, Runtime, Source};

use crate::error::{AuthoringError, Result};

/// A component that this host can run.
pub struct Inspection {
    /// The component.
    pub source: Source,
    /// What it says about itself, if it is a check.
    pub manifest: Option<Manifest>,
}

impl Inspection {
    /// What the configuration must grant it.
    pub fn capabilities(&self) -> Vec<Capability> {
        self.manifest
            .iter()
            .flat_map(ringfence_check::capabilities)
            .collect()
    }
}

/// Loads a component, and asks a check what it wants under these settings.
pub fn inspect(
    runtime: &Runtime,
    home: &Home,
    source: Source,
    settings: &Settings,
) -> Result<Inspection> {
    runtime.load(&source)?;
    let describe = || ringfence_check::describe(runtime, home, &source, &settings.to_json());
    let manifest = (source.kind() == Kind::Check).then(describe).transpose();
    let manifest = manifest.map_err(|error| match error {
        Undescribed::Load(error) => error.into(),
        other => AuthoringError::Undescribed(other),
    })?;
    Ok(Inspection { source, manifest })
}

/// The component in a file, of whichever kind it is. Its name is the path.
pub fn read_component(path: &Path) -> Result<Source> {
    let wasm = files::read_regular(path, MAX_WASM_BYTES as u64)?;
    Ok(Source::identify(&path.to_string_lossy(), wasm)?)
}
