//! Calls `policy` components. Each call gets a fresh instance.

use crate::bindings::exports::ringfence::plugin::policy_api as api;
use crate::bindings::ringfence::plugin::run_context;
use crate::sandbox::{Sandbox, State};
use crate::{Fault, Plugin, default_fuel};

pub use api::{Attempt, Demands, Opinion, Progress, Review, Stage, Step};
pub use run_context::{Assumption, Cost};

/// What the interface `run-context` of `wit/policy.wit` answers.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// For each attempt of the progress.
    pub changed_paths: Vec<Vec<String>>,
    /// For each attempt of the progress.
    pub assumptions: Vec<Vec<Assumption>>,
    /// By the whole run. Absent, it is nothing.
    pub spent: Option<Cost>,
}

/// What the policy needs of the configuration.
pub fn describe(plugin: &Plugin, settings: &str) -> Result<Demands, Fault> {
    start(plugin)?.call(default_fuel(settings.len()), |policy, store| {
        policy.call_describe(store, &settings.into())
    })
}

/// The next step, and the fuel that picking it used.
pub fn decide(
    plugin: &Plugin,
    settings: &str,
    progress: &Progress,
    context: Context,
) -> Result<(Step, u64), Fault> {
    let mut sandbox = start(plugin)?;
    sandbox.store.data_mut().run = context;
    let step = sandbox.call(default_fuel(settings.len()), |policy, store| {
        policy.call_decide(store, &settings.into(), progress)
    })?;
    Ok((step, sandbox.fuel_used()))
}

fn start(plugin: &Plugin) -> Result<Sandbox<api::Guest>, Fault> {
    Sandbox::start(plugin, |linked, store, instance| {
        api::GuestIndices::new(linked)?.load(store, instance)
    })
}

impl run_context::Host for State {
    fn changed_paths(&mut self, attempt: u32) -> wasmtime::Result<Vec<String>> {
        let paths = self.run.changed_paths.get(attempt as usize);
        let paths = paths.cloned().unwrap_or_default();
        self.charge(paths.iter().map(String::len).sum());
        Ok(paths)
    }

    fn assumptions(&mut self, attempt: u32) -> wasmtime::Result<Vec<Assumption>> {
        let all = self.run.assumptions.get(attempt as usize);
        let all = all.cloned().unwrap_or_default();
        let texts = (all.iter()).flat_map(|it| {
            [
                &it.class,
                &it.chosen,
                &it.rejected,
                &it.reason,
                &it.rollback,
            ]
        });
        self.charge(texts.map(String::len).sum());
        Ok(all)
    }

    fn spent(&mut self) -> wasmtime::Result<Cost> {
        self.charge(0);
        Ok(self.run.spent.unwrap_or(Cost {
            nano_usd: 0,
            input_tokens: 0,
            output_tokens: 0,
        }))
    }
}
