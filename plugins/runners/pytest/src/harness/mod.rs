//! Builds Python's mutants in, for a plugin of pytest's that tries each in a fork of one process.

use ringfence_mutants::{Form, Insertion, Sites, Wrap, helper, weave};
use ringfence_sdk::runner::{Harness, Request};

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
