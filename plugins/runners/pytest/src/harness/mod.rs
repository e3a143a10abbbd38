//! Builds Python's mutants in, for a plugin of pytest's that tries each in a fork of one process.

use std::collections::BTreeSet;

use ringfence_mutants::{Form, Insertion, Sites, Wrap, helper, weave};
use ringfence_sdk::runner::{File, Harness, Request};

use crate::mutants;

pub(crate) fn build(request: &Request) -> Option<Harness> {
    let folder = &request.folder;
    let mut harness = Harness {
        files: Vec::new(),
        helpers: vec![
            helper("ringfence_switch.py", include_str!("ringfence_switch.py")),
            helper("ringfence_driver.py", include_str!("ringfence_driver.py")),
            helper("only", &request.only.join("\n")),
        ],
        env: vec![
            ("PYTHONPATH".into(), folder.clone()),
            ("PYTEST_ADDOPTS".into(), "-p ringfence_driver".into()),
        ],
        switches: Vec::new(),
        exact: true,
    };
    if request.command.contains("PYTHONPATH=") {
        harness.files.extend(shims(request));
    }
    // A test may start a process that has none of these variables.
    let path = format!("{folder}/ringfence_switch.py");
    let load = format!(
        "hasattr(__import__('builtins'), '__mutant__') or exec(open({path:?}).read(), {{'__file__': {path:?}}})\n"
    );
    for source in &request.sources {
        let header = |sites: &mut Sites| Some(vec![Insertion::at(mutants::find(sites)?, &load)]);
        weave(&mut harness, source, header, switch)?;
    }
    Some(harness)
}

/// A command that sets the path itself does so to find the source, so the driver is put above that.
fn shims(request: &Request) -> Vec<File> {
    let shim = format!(
        "import sys\nsys.path.insert(0, {:?})\nsys.modules.pop('ringfence_driver', None)\nimport ringfence_driver\ndel sys.path[0]\n",
        request.folder
    );
    let paths = request.sources.iter().map(|it| &it.file.path);
    let folders =
        paths.flat_map(|path| path.match_indices('/').take(2).map(|(at, _)| &path[..=at]));
    let folders = BTreeSet::from_iter(folders.chain([""]));
    folders
        .into_iter()
        .map(|it| helper(&format!("{it}ringfence_driver.py"), &shim))
        .collect()
}

fn switch(
    Wrap {
        number,
        form,
        mutated,
        ..
    }: Wrap,
) -> (String, String) {
    match form {
        Form::Statement => (format!("if not __mutant__({number}): "), String::new()),
        _ => (
            format!("(({mutated}) if __mutant__({number}) else ("),
            "))".into(),
        ),
    }
}
