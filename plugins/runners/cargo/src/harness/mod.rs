//! Builds Rust's mutants in, for a script that Cargo runs each test program through.

// Only so that it is linted. The instrumented crate compiles it.
#[cfg(clippy)]
#[expect(
    dead_code,
    unreachable_pub,
    reason = "its callers are in the instrumented crate"
)]
mod switch;

use ringfence_mutants::{Form, Insertion, Sites, Wrap, helper, weave};
use ringfence_sdk::runner::{Harness, Request};

use crate::mutants::{self, Function};

/// Cargo takes a runner only by the name of a target.
const TARGETS: [&str; 4] = [
    "X86_64_UNKNOWN_LINUX_GNU",
    "X86_64_UNKNOWN_LINUX_MUSL",
    "AARCH64_UNKNOWN_LINUX_GNU",
    "AARCH64_UNKNOWN_LINUX_MUSL",
];

pub(crate) fn build(request: &Request) -> Option<Harness> {
    let folder = &request.folder;
    let runner = |target| {
        (
            format!("CARGO_TARGET_{target}_RUNNER"),
            format!("sh {folder}/driver.sh"),
        )
    };
    let mut harness = Harness {
        files: Vec::new(),
        helpers: vec![
            helper("switch.rs", include_str!("switch.rs")),
            helper("driver.sh", include_str!("driver.sh")),
            helper("only", &request.only.join("\n")),
        ],
        env: TARGETS.map(runner).into(),
        switches: Vec::new(),
        exact: true,
    };
    // Inside a function, the module needs no path and clashes with no name.
    let module = format!("mod __mutant {{ include!(\"{folder}/switch.rs\"); }} ");
    let allowed = "#[allow(warnings, unused, unreachable_pub, unused_qualifications, rust_2018_idioms, \
        overflowing_literals, unconditional_panic, arithmetic_overflow)] ";
    let prepare =
        |Function { head, body }| [Insertion::at(head, allowed), Insertion::at(body, &module)];
    for source in &request.sources {
        let find = |sites: &mut Sites| {
            Some(
                mutants::find(sites)?
                    .into_iter()
                    .flat_map(prepare)
                    .collect(),
            )
        };
        weave(&mut harness, source, find, switch)?;
    }
    Some(harness)
}

/// The original comes first, so that the compiler blames the mutant if their types differ.
fn switch(
    Wrap {
        number,
        form,
        mutated,
        ..
    }: Wrap,
) -> (String, String) {
    let (is_on, note) = (
        format!("__mutant::on({number})"),
        format!("__mutant::note({number}); "),
    );
    match form {
        Form::Statement => (format!("if !{is_on} {{ "), " }".into()),
        Form::Leaving => (format!(" if {is_on} {{ break; }}"), String::new()),
        Form::Probe => (note, String::new()),
        Form::ExpressionProbe => (format!("{{ {note}"), " }".into()),
        _ => (
            format!("(if !{is_on} {{ "),
            format!(" }} else {{ {mutated} }})"),
        ),
    }
}
