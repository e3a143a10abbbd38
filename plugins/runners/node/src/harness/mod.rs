//! Builds JavaScript's mutants in, and has each test run again with those that it reaches.
//!
//! A test runs again in the process and the state that it left. Code that runs in a browser cannot
//! write to the log, so the harness is not exact.

mod callbacks;

use ringfence_mutants::{Form, Insertion, Sites, Wrap, helper, insert, weave};
use ringfence_sdk::runner::{Harness, Request};

use crate::mutants;

pub(crate) fn build(request: &Request) -> Option<Harness> {
    let mut harness = Harness {
        files: Vec::new(),
        helpers: vec![helper("driver.cjs", include_str!("driver.cjs"))],
        env: Vec::new(),
        switches: Vec::new(),
        exact: false,
    };
    for source in &request.sources {
        let (path, text) = (&source.file.path, &source.file.content);
        let frame =
            |sites: &mut Sites| Some(frame(request, mutants::find(path, sites)?, text.len()));
        weave(&mut harness, source, frame, |wrap| {
            switch(is_typed(path), wrap)
        })?;
    }
    for file in &request.tests {
        let wrapped = mutants::parsed(&file.path, &file.content, |program| {
            let mut insertions = callbacks::wrappers(program, &request.only);
            insertions.extend(frame(request, mutants::start(program), file.content.len()));
            insert(&file.content, &insertions).0
        });
        harness
            .files
            .extend(wrapped.map(|it| helper(&file.path, &it)));
    }
    Some(harness)
}

fn is_typed(path: &str) -> bool {
    ringfence_runners::extension(path).contains("ts")
}

/// What goes at either end of a file. A declaration is hoisted, so it is there before any code runs.
/// It loads the driver in a way that no bundler follows, and does nothing in a browser.
fn frame(request: &Request, start: usize, end: usize) -> Vec<Insertion> {
    let driver = format!("{}/driver.cjs", request.folder);
    let load = format!(
        "\n;function __mutants() {{ var g = globalThis, p = g.process; \
        if (!g.__ringfence && p && p.versions && p.versions.node) g.Object.defineProperty(g, '__ringfence', \
        {{ value: (p.getBuiltinModule ? p.getBuiltinModule('module').createRequire('/') : eval('require'))({driver:?}) }}); \
        return g.__ringfence || {{ on: () => false, hook: (_, it) => it, test: (_, it) => it }}; }}\n"
    );
    vec![
        Insertion::at(start, "// @ts-nocheck\n"),
        Insertion::at(end, load),
    ]
}

fn switch(is_typed: bool, wrap: Wrap) -> (String, String) {
    let is_on = format!("__mutants().on({})", wrap.number);
    // The types that other files see stay as they were.
    let cast = if is_typed { " as never" } else { "" };
    match wrap.form {
        Form::Statement => (format!("{{ if (!{is_on}) {{ "), " } }".into()),
        Form::Property => {
            let name = wrap.mutated.split(':').next().unwrap_or_default();
            (
                String::new(),
                format!(": {is_on} ? undefined{cast} : {name}"),
            )
        }
        _ => {
            // A bracket at the start of a statement would continue the line before.
            let leads = wrap.marks.binary_search(&wrap.start).is_ok();
            let lead = if leads { "0, " } else { "" };
            (
                format!("{lead}({is_on} ? ({}){cast} : (", wrap.mutated),
                "))".into(),
            )
        }
    }
}
