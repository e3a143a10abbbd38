//! One instance of a component, and the metering of each call into it.

use std::sync::Arc;

use wasmtime::component::{Instance, InstancePre, ResourceTable};
use wasmtime::{CallHook, Store, StoreContextMut};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::check::Access;
use crate::limits::{HOST_CALL_FUEL, Meter, RETURN_BYTES, START_FUEL};
use crate::log::{Log, whole_lines};
use crate::{Failure, Fault, Plugin, Watch, inert, policy};

/// All that an instance can reach.
pub(crate) struct State {
    wasi: WasiCtx,
    resources: ResourceTable,
    meter: Meter,
    fuel_owed: u64,
    pub(crate) access: Access,
    pub(crate) run: policy::Context,
}

impl State {
    /// Bills the instance for the host call under way, which returns this many bytes.
    pub(crate) fn charge(&mut self, bytes: usize) {
        self.fuel_owed += HOST_CALL_FUEL + bytes as u64;
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.charge(0);
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.resources,
        }
    }
}

fn collect_fuel(mut store: StoreContextMut<State>, _: CallHook) -> wasmtime::Result<()> {
    match std::mem::take(&mut store.data_mut().fuel_owed) {
        0 => Ok(()),
        owed => store.set_fuel(store.get_fuel()?.saturating_sub(owed)),
    }
}

/// An instance, with the typed `exports` of its world.
pub(crate) struct Sandbox<E> {
    pub(crate) store: Store<State>,
    exports: E,
    log: Log,
    name: String,
    watch: Option<Arc<Watch>>,
    fuel_used: u64,
}

impl<E> Sandbox<E> {
    pub(crate) fn start(
        plugin: &Plugin,
        exports: impl FnOnce(&InstancePre<State>, &mut Store<State>, &Instance) -> wasmtime::Result<E>,
    ) -> Result<Self, Fault> {
        let log = Log::default();
        let state = State {
            wasi: inert::context(&log),
            resources: ResourceTable::new(),
            meter: Meter::default(),
            fuel_owed: 0,
            access: Access::default(),
            run: policy::Context::default(),
        };
        let mut store = Store::new(plugin.linked.engine(), state);
        store.limiter(|state| &mut state.meter);
        store.call_hook(collect_fuel);
        store.set_hostcall_fuel(RETURN_BYTES);
        let started = store.set_fuel(START_FUEL).and_then(|()| {
            let instance = plugin.linked.instantiate(&mut store)?;
            exports(&plugin.linked, &mut store, &instance)
        });
        match started {
            Ok(exports) => Ok(Self {
                store,
                exports,
                log,
                name: plugin.source().name().into(),
                watch: plugin.watch.clone(),
                fuel_used: 0,
            }),
            Err(error) => Err(Fault::classify(&error, START_FUEL, &log.take())),
        }
    }

    /// Makes one call with this much fuel.
    pub(crate) fn call<T>(
        &mut self,
        fuel: u64,
        call: impl FnOnce(&E, &mut Store<State>) -> wasmtime::Result<Result<T, Failure>>,
    ) -> Result<T, Fault> {
        let result = self
            .store
            .set_fuel(fuel)
            .and_then(|()| call(&self.exports, &mut self.store));
        let left = self.store.get_fuel().unwrap_or(0);
        self.fuel_used += fuel - left;
        let log = self.log.take();
        if !log.is_empty() {
            tracing::debug!("plugin `{}` wrote:\n{}", self.name, whole_lines(&log));
        }
        if let Some(watch) = &self.watch {
            watch.record(fuel - left, self.store.data().meter.memory_bytes, &log);
        }
        match result {
            Err(error) => Err(Fault::classify(&error, fuel, &log)),
            // Fuel is tested only at calls and loops, so a guest can overdraw and still return.
            Ok(_) if left == 0 => Err(Fault::OutOfFuel(fuel)),
            Ok(returned) => Ok(returned?),
        }
    }

    /// The fuel that all calls so far have used. Starting is not counted.
    pub(crate) fn fuel_used(&self) -> u64 {
        self.fuel_used
    }
}
