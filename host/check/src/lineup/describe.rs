//! Asking a component what it wants. The answer is kept beside its compiled code, so that a check
//! with nothing to judge is never loaded.

use std::collections::BTreeMap;

use ringfence_config::{Capability, Home, is_id};
use ringfence_runtime::check::{Instance, Manifest, Wants};
use ringfence_runtime::{Fault, Kind, LoadError, Runtime, Source, sealed};

use super::patterns::FilePatterns;
use crate::CACHE_FORMAT;
use crate::error::Result;

/// The most rules, patterns or literals of one check.
const ITEMS: usize = 2000;
/// Bytes of the longest pattern or literal.
const ITEM_BYTES: usize = 1024;

/// Why a check has no manifest. Each but `Load` reads on from the check's name.
#[derive(Debug, thiserror::Error)]
pub enum Undescribed {
    /// Its component cannot be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// It gave no answer, or refused its settings.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// Its answer is past a limit or malformed.
    #[error("described itself wrongly: {0}")]
    Invalid(String),
}

/// What each built-in check says about itself under its default settings, by id.
pub fn builtin_manifests(runtime: &Runtime, home: &Home) -> Result<BTreeMap<String, Manifest>> {
    let mut manifests = BTreeMap::new();
    for source in runtime.builtins(Kind::Check) {
        match describe(runtime, home, &source, "{}") {
            Ok(manifest) => manifests.insert(source.name().into(), manifest),
            Err(Undescribed::Load(error)) => return Err(error.into()),
            Err(other) => unreachable!("the built-in {source:?} {other}"),
        };
    }
    Ok(manifests)
}

/// What a check from outside the binary must be granted, to have what it wants.
pub fn capabilities(wants: &Wants) -> Vec<Capability> {
    let asked = [
        (Capability::Tree, wants.tree),
        (Capability::Diff, wants.diff),
        (Capability::History, wants.history),
        (Capability::Reports, !wants.reports.is_empty()),
        (Capability::Fixes, wants.fixes),
    ];
    asked.iter().filter(|it| it.1).map(|it| it.0).collect()
}

/// What a check says about itself under these settings, which are JSON.
pub fn describe(
    runtime: &Runtime,
    home: &Home,
    source: &Source,
    settings: &str,
) -> Result<Manifest, Undescribed> {
    let key = blake3::hash(format!("{CACHE_FORMAT} {} {settings}", source.digest()).as_bytes());
    let file = home.cache().join("manifests").join(&key.to_hex()[..32]);
    if let Some(kept) = sealed::read(&file).and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(kept);
    }
    let manifest = Instance::start(&runtime.load(source)?, None)?.describe(settings)?;
    require_form(&manifest).map_err(Undescribed::Invalid)?;
    let bytes = postcard::to_stdvec(&manifest).expect("a manifest is plain data");
    sealed::keep(&file, &bytes);
    Ok(manifest)
}

fn require_form(manifest: &Manifest) -> Result<(), String> {
    let (rules, wants) = (&manifest.rules, &manifest.wants);
    if rules.is_empty() || rules.len() > ITEMS {
        return Err(format!("it must have from 1 to {ITEMS} rules"));
    }
    if !rules.iter().all(|rule| is_id(&rule.id)) {
        return Err("a rule's id may hold only a-z, 0-9, `-` and `_`".into());
    }
    let is_known = |id: &String| rules.iter().any(|rule| rule.id == *id);
    let texts = Vec::from_iter(wants.literals.iter().map(|it| &it.text));
    let fits =
        |list: &[&String]| list.len() <= ITEMS && list.iter().all(|it| it.len() <= ITEM_BYTES);
    if !fits(&Vec::from_iter(&wants.files)) || !fits(&texts) {
        return Err(format!(
            "it may want {ITEMS} patterns and as many literals, of {ITEM_BYTES} bytes each"
        ));
    }
    if !wants.literals.iter().flat_map(|it| &it.rule).all(is_known) {
        return Err("a literal names a rule that it did not declare".into());
    }
    FilePatterns::validate(&wants.files)?;
    Ok(())
}
