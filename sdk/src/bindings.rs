//! Generated from `wit/`. Plugins use the re-exports, never these modules.
#![allow(missing_docs)]

pub mod shared {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package ringfence:sdk; world shared { import ringfence:plugin/chat@0.1.1; }",
        world: "ringfence:sdk/shared",
        generate_all,
        generate_unused_types: true,
        additional_derives: [PartialEq, Clone],
    });
}

/// Generates one world, and a macro `$export` that exports a type as that world.
macro_rules! world {
    ($module:ident, $world:literal, $export:literal $(, $shared:literal => $rust:ident)*) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "wit",
                world: $world,
                pub_export_macro: true,
                export_macro_name: $export,
                additional_derives: [PartialEq, Clone],
                with: {
                    "ringfence:plugin/types@0.1.1": crate::bindings::shared::ringfence::plugin::types,
                    $($shared: crate::bindings::shared::ringfence::plugin::$rust,)*
                },
            });
        }
    };
}

world!(agent, "agent", "export_agent", "ringfence:plugin/chat@0.1.1" => chat);
world!(check, "check", "export_check");
world!(policy, "policy", "export_policy");
world!(runner, "runner", "export_runner");
world!(provider, "provider", "export_provider", "ringfence:plugin/chat@0.1.1" => chat);

/// Exports `$guest` as a world. Native builds only name it, so that nothing counts as unused.
#[doc(hidden)]
#[macro_export]
macro_rules! export_world {
    ($world:ident, $export:ident, $guest:ty) => {
        const _: () = {
            #[allow(dead_code)]
            type Exported = $guest;
            #[cfg(target_family = "wasm")]
    $crate::bindings::$world::$export!(Exported with_types_in $crate::bindings::$world);
        };
    };
}
