//! Generated from `wit/`: every world at once, so that they share their types.
#![allow(missing_docs, unreachable_pub, clippy::undocumented_unsafe_blocks)]

wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "
        package ringfence:host;
        world every {
            include ringfence:plugin/agent@0.1.1;
            include ringfence:plugin/check@0.1.1;
            include ringfence:plugin/policy@0.1.1;
            include ringfence:plugin/runner@0.1.1;
            include ringfence:plugin/provider@0.1.1;
        }
    ",
    world: "ringfence:host/every",
    imports: { default: trappable },
    additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
});

/// The version of `wit/` that this host speaks.
pub(crate) const VERSION: &str = "0.1.1";

/// How each version starts whose components this host loads.
pub(crate) const COMPATIBLE: &str = "0.1.";
