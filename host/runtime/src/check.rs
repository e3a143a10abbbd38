//! Calls `check` components.

use std::sync::Arc;

use wasmtime::component::{ComponentType, Lower, TypedFunc};
use wasmtime::format_err;

use crate::bindings::exports::ringfence::plugin::check_api as api;
use crate::bindings::ringfence::plugin::tree;
use crate::sandbox::{Sandbox, State};
use crate::{Failure, Fault, Kind, Plugin, default_fuel};

pub use api::{
    Edit, Extent, Finding, Judgement, Literal, Manifest, Place, Position, Rule, Severity, Span,
    Status, Unjudged, Wants,
};
pub use tree::Kind as FileKind;

/// The `tree` interface of `wit/check.wit`. Paths come from the component and may be anything.
pub trait Tree: Send + Sync {
    /// What is at the path, if anything.
    fn kind_of(&self, path: &str) -> Option<FileKind>;
    /// The content of a file, or the target of a link.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    /// The names in a folder, sorted.
    fn children(&self, folder: &str) -> Vec<String>;
    /// Each group of paths that differ only in the letter case of their last name.
    fn same_but_for_case(&self) -> Vec<Vec<String>>;
}

/// The `file` of `wit/check.wit`. It borrows, so one read serves every check with one copy each.
#[derive(Clone, Copy, ComponentType, Lower)]
#[component(record)]
#[expect(missing_docs, reason = "the fields are documented in WIT")]
pub struct File<'a> {
    pub path: &'a str,
    pub kind: FileKind,
    pub status: Status,
    pub size: u64,
    pub binary: bool,
    pub content: &'a [u8],
    pub before: Option<&'a [u8]>,
}

/// The `report` of `wit/check.wit`.
#[derive(Clone, Copy, ComponentType, Lower)]
#[component(record)]
#[expect(missing_docs, reason = "the fields are documented in WIT")]
pub struct Report<'a> {
    pub kind: &'a str,
    pub command: &'a str,
    pub root: &'a str,
    #[component(name = "on-base")]
    pub on_base: bool,
    pub content: &'a [u8],
}

/// The `batch` of `wit/check.wit`.
#[derive(Clone, Copy, ComponentType, Lower)]
#[component(record)]
#[expect(missing_docs, reason = "the fields are documented in WIT")]
pub struct Batch<'a> {
    pub rules: &'a [String],
    pub files: &'a [File<'a>],
    pub reports: &'a [Report<'a>],
}

type CheckFunc<'a> = TypedFunc<(&'a str, Batch<'a>), (Result<Judgement, Failure>,)>;

/// One instance of a check.
pub struct Instance(Sandbox<(api::Guest, wasmtime::component::Func)>);

impl Instance {
    /// Starts a fresh instance. Without a `tree`, looking at the tree stops it.
    pub fn start(plugin: &Plugin, tree: Option<Arc<dyn Tree>>) -> Result<Self, Fault> {
        let mut sandbox = Sandbox::start(plugin, |linked, store, instance| {
            let generated = api::GuestIndices::new(linked)?.load(&mut *store, instance)?;
            let component = linked.component();
            let interface = Kind::Check.versioned_interface();
            let check = component
                .get_export_index(
                    component.get_export_index(None, interface).as_ref(),
                    "check",
                )
                .and_then(|index| instance.get_func(store, index));
            Ok((
                generated,
                check.ok_or_else(|| format_err!("it exports no `check`"))?,
            ))
        })?;
        sandbox.store.data_mut().tree = tree;
        Ok(Self(sandbox))
    }

    /// What the check is and wants under these settings.
    pub fn describe(&mut self, settings: &str) -> Result<Manifest, Fault> {
        self.0
            .call(default_fuel(settings.len()), |(check, _), store| {
                check.call_describe(store, &settings.into())
            })
    }

    /// Judges one batch with this much fuel.
    pub fn check(&mut self, settings: &str, batch: Batch, fuel: u64) -> Result<Judgement, Fault> {
        self.0.call(fuel, |(_, check), store| {
            let check: CheckFunc = check.typed(&*store)?;
            Ok(check.call(store, (settings, batch))?.0)
        })
    }

    /// The fuel that all calls so far have used.
    pub fn fuel_used(&self) -> u64 {
        self.0.fuel_used()
    }
}

impl State {
    fn granted_tree(&self) -> Result<&dyn Tree, Fault> {
        self.tree
            .as_deref()
            .ok_or_else(|| Fault::Denied("tree".into()))
    }
}

impl tree::Host for State {
    fn kind_of(&mut self, path: String) -> wasmtime::Result<Option<FileKind>> {
        self.charge(path.len());
        Ok(self.granted_tree()?.kind_of(&path))
    }

    fn read(&mut self, path: String) -> wasmtime::Result<Option<Vec<u8>>> {
        let content = self.granted_tree()?.read(&path);
        self.charge(path.len() + content.as_ref().map_or(0, Vec::len));
        Ok(content)
    }

    fn children(&mut self, folder: String) -> wasmtime::Result<Vec<String>> {
        let names = self.granted_tree()?.children(&folder);
        self.charge(folder.len() + names.iter().map(String::len).sum::<usize>());
        Ok(names)
    }

    fn same_but_for_case(&mut self) -> wasmtime::Result<Vec<Vec<String>>> {
        let groups = self.granted_tree()?.same_but_for_case();
        self.charge(groups.iter().flatten().map(String::len).sum());
        Ok(groups)
    }
}
