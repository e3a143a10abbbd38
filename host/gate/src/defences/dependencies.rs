//! Notices a change to what the project depends on, since installing it needs the network.

use ringfence_repo::{Change, Entry};
use ringfence_runtime::runner::Part;

use crate::Result;
use crate::comparison::Comparison;
use crate::gate_command::{GateCommand, is_manifest};
use crate::locate::is_regular;

/// The changed files whose dependencies differ. A file is cleared by any runner that can see into it.
pub(crate) fn changed(commands: &[GateCommand], comparison: &Comparison) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for change in comparison
        .changes
        .iter()
        .filter(|change| is_manifest(commands, change.path.as_ref()))
    {
        let verdicts = commands
            .iter()
            .map(|command| differs(command, comparison, change));
        if !verdicts.collect::<Result<Vec<_>>>()?.contains(&false) {
            changed.push(change.path.to_string());
        }
    }
    Ok(changed)
}

fn differs(command: &GateCommand, comparison: &Comparison, change: &Change) -> Result<bool> {
    let path = change.path.to_string();
    // A new manifest among the tests is their data: the base's setup cannot be reading it.
    if change.before.is_none() && command.classify([&path])?[&path].part == Part::Support {
        return Ok(false);
    }
    let declared = |entry: Option<Entry>| {
        let content = comparison.content(entry.filter(is_regular))?;
        command.ask(|runner| runner.dependencies(&path, &content))
    };
    Ok(declared(change.before)? != declared(change.after)?)
}
