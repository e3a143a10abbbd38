//! WASI with nothing behind it.
//!
//! Standard libraries and interpreters import all of WASI, so it is linked rather than refused.
//! There are no files, sockets, arguments or variables; time stands still and every wait is over at once.

use std::time::Duration;

use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::DynPollable;
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock;
use wasmtime_wasi::{Deterministic, HostWallClock, WasiCtx};

use crate::limits::HOST_CALL_FUEL;
use crate::log::Log;
use crate::sandbox::State;

pub(crate) fn context(log: &Log) -> WasiCtx {
    // A prime length, so that consecutive words differ.
    let mut noise = vec![0; 1021];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    WasiCtx::builder()
        .stdout(log.clone())
        .stderr(log.clone())
        .wall_clock(Epoch)
        .secure_random(Deterministic::new(noise.clone()))
        .insecure_random(Deterministic::new(noise))
        .insecure_random_seed(0)
        .max_random_size(4 * HOST_CALL_FUEL)
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .build()
}

pub(crate) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    // The stock clock really sleeps, whatever time it tells.
    linker.allow_shadowing(true);
    monotonic_clock::add_to_linker::<State, HasSelf<State>>(linker, |state| state)
}

struct Epoch;

impl HostWallClock for Epoch {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl monotonic_clock::Host for State {
    fn now(&mut self) -> wasmtime::Result<u64> {
        self.charge(0);
        Ok(0)
    }

    fn resolution(&mut self) -> wasmtime::Result<u64> {
        self.charge(0);
        Ok(1)
    }

    fn subscribe_instant(&mut self, _: u64) -> wasmtime::Result<Resource<DynPollable>> {
        self.subscribe_duration(0)
    }

    fn subscribe_duration(&mut self, _: u64) -> wasmtime::Result<Resource<DynPollable>> {
        self.clocks().subscribe_duration(0)
    }
}
