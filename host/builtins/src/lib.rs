//! The components under `plugins/`, embedded as WebAssembly and as machine code.
//!
//! The build script makes both, so the first run after installing compiles nothing.

use ringfence_runtime::{Builtin, Code, Kind, Pages};

include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// Every built-in, sorted by kind and id.
pub static ALL: &[Builtin] = &TABLE;

#[cfg(test)]
mod tests {
    use ringfence_runtime::{Runtime, Source};

    use super::*;

    #[test]
    fn each_holds_the_webassembly_that_its_digest_names() {
        let runtime = Runtime::new(ALL, "unused".as_ref());
        for kind in Kind::ALL {
            assert_ne!(runtime.builtins(kind).count(), 0, "{kind}");
            for builtin in runtime.builtins(kind) {
                let read = Source::identify(builtin.name(), builtin.wasm().into()).unwrap();
                assert_eq!((read.kind(), read.digest()), (kind, builtin.digest()));
            }
        }
    }
}
