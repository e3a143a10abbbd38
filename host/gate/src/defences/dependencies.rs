//! Notices a change to what the project depends on, since installing it needs the network.

use ringfence_repo::{Change, Entry};
use ringfence_runtime::runner::Part;

use crate::Result;
use crate::locate::is_regular;
use crate::tool::{Tool, is_manifest};
use crate::trial::Trial;

/// The changed files whose dependencies differ. A file is cleared by any runner that can see into it.
pub(crate) fn changed(tools: &[Tool], trial: &Trial) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for change in trial
        .changes
        .iter()
        .filter(|change| is_manifest(tools, change.path.as_ref()))
    {
        let verdicts = tools.iter().map(|tool| differs(tool, trial, change));
        if !verdicts.collect::<Result<Vec<_>>>()?.contains(&false) {
            changed.push(change.path.to_string());
        }
    }
    Ok(changed)
}

fn differs(tool: &Tool, trial: &Trial, change: &Change) -> Result<bool> {
    let path = change.path.to_string();
    // A new manifest among the tests is their data: the base's setup cannot be reading it.
    if change.before.is_none() && tool.classify([&path])?[&path].part == Part::Support {
        return Ok(false);
    }
    let declared = |entry: Option<Entry>| {
        let content = trial.content(entry.filter(is_regular))?;
        tool.ask(|runner| runner.dependencies(&path, &content))
    };
    Ok(declared(change.before)? != declared(change.after)?)
}
