//! Runs the built-ins' machine code where it lies in the binary. Copying it out first would take
//! longer than checking a few files.

use std::ptr::NonNull;
use std::sync::Arc;

use ringfence_trace::OkOrTrace;
use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::component::Component;
use wasmtime::{CustomCodeMemory, Engine};

use crate::Builtin;

/// Bytes that start at the border of a page.
#[repr(C, align(4096))]
pub struct Pages<Bytes: ?Sized>(pub Bytes);

/// `None` if the code is for another processor.
pub(crate) fn component(engine: &Engine, builtin: &'static Builtin) -> Option<Component> {
    let code = &builtin.compiled.0;
    // SAFETY: `Builtin::new` vouches for these bytes, and they are constant.
    unsafe {
        Component::deserialize_raw(engine, NonNull::from(code))
            .or_else(|_| Component::deserialize(engine, code))
            .ok_or_trace()
    }
}

/// Without this wasmtime runs only memory of its own. Other systems need more than a change of
/// permissions, such as flushing the instruction cache, so there the code is copied.
pub(crate) fn code_memory() -> Option<Arc<dyn CustomCodeMemory>> {
    cfg!(all(target_os = "linux", target_arch = "x86_64")).then(|| Arc::new(InPlace) as _)
}

struct InPlace;

impl CustomCodeMemory for InPlace {
    fn required_alignment(&self) -> usize {
        align_of::<Pages<()>>()
    }

    fn publish_executable(&self, start: *const u8, bytes: usize) -> wasmtime::Result<()> {
        let flags = MprotectFlags::READ | MprotectFlags::EXEC;
        // SAFETY: these are whole pages of code, which nothing writes to.
        Ok(unsafe { mprotect(start.cast_mut().cast(), bytes, flags) }?)
    }

    /// Wasmtime unmaps its own memory next, and another engine may still run the binary's.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}
