//! Finds tests in files that their runner does not know as tests, by what the base's report says.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use ringfence_runtime::runner::{Class, Part};

use crate::Result;
use crate::locate::{is_regular, mentions, module_name, names_file};
use crate::probe::imports;
use crate::suite::Ran;
use crate::tool::Tool;
use crate::trial::Trial;

/// Counts as a helper of the tests each changed file that is there only for its tests.
pub(crate) fn protect(
    trial: &Trial,
    tool: &Tool,
    baseline: &Ran,
    classes: &mut BTreeMap<String, Class>,
) -> Result<()> {
    let by_file = baseline.suite.iter().map(|it| (&it.test.file, &it.test));
    let by_file = BTreeMap::from_iter(by_file);
    for change in &trial.changes {
        let path = change.path.to_string();
        let Class { part, mixed } = classes[&path];
        if matches!(part, Part::Test | Part::Support)
            || !change.before.as_ref().is_some_and(is_regular)
        {
            continue;
        }
        // A piece that ends in a slash names only a folder.
        let mut tests = by_file.values().filter(|test| names_file(test, &path));
        let Some(test) = tests.find(|test| !test.file.ends_with('/')) else {
            continue;
        };
        let content = trial.content(change.before)?;
        let is_for_tests = part == Part::Other
            || mentions(&content, &test.name)
                && tool
                    .ask(|it| it.canary(&path, &content, "token"))?
                    .is_some()
                && !(mixed && tool.ask(|it| it.graft(&path, b"", &content))? != content)
                && !is_imported(trial, classes, &path)?;
        if is_for_tests {
            let (part, mixed) = (Part::Support, false);
            classes.insert(path, Class { part, mixed });
        }
    }
    Ok(())
}

/// Whether other source imports it, which makes it source with tests inside.
fn is_imported(trial: &Trial, classes: &BTreeMap<String, Class>, path: &str) -> Result<bool> {
    let module = [module_name(path)].into();
    for (other, entry) in trial.base_files {
        let class = other.to_str().ok().and_then(|other| classes.get(other));
        let is_source = is_regular(entry) && class.is_some_and(|it| it.part == Part::Source);
        if is_source && other != path && imports(&trial.repo.blob(entry.id)?, &module) {
            return Ok(true);
        }
    }
    Ok(false)
}
