//! The paths that no change may touch, whichever checks are on.

use std::collections::BTreeSet;

use bstr::BString;
use ringfence_bundle::{LOCK_FILE, VENDOR_FOLDER};
use ringfence_check::Report;
use ringfence_config::{FILE_NAME, Patterns};
use ringfence_project::{Project, Rules};
use ringfence_repo::Entry;

use crate::Result;
use crate::comparison::Comparison;
use crate::findings::Findings;

const RULE: &str = "protected-path";

/// Refuses each change to a protected path that the checks' report does not refuse already.
pub(crate) fn judge(protected: &Patterns, comparison: &Comparison, checked: &Report) -> Findings {
    let refused = (checked.findings.iter()).filter(|it| it.is_error() && it.rule.ends_with(RULE));
    let refused = BTreeSet::from_iter(refused.map(|it| &it.path));
    let mut findings = Findings::default();
    for path in &comparison.changed_paths {
        if protected.matches(path) && !refused.contains(path) {
            let message =
                "this file is protected; leave it as it is, or have a person change it on the base";
            findings.error(RULE, path, message.into());
        }
    }
    findings
}

/// The mandate's patterns, and those of the configuration and every component and bundle that it names.
pub(crate) fn patterns(project: &Project, base_files: &[(BString, Entry)]) -> Result<Patterns> {
    let config = &project.config;
    let checks = config.checks.values().flat_map(|check| &check.component);
    let runners = config.commands.values().flat_map(|command| &command.runner);
    let providers = config.models.values().map(|model| &model.provider);
    let agents = config.roles.iter().map(|(_, role)| &role.agent);
    let named = checks
        .chain(runners)
        .chain(providers)
        .chain(agents)
        .chain([&config.mandate.policy]);
    let components = named
        .filter(|name| name.contains(['/', '.']))
        .map(|path| path.trim_start_matches("./"));
    // Under `--config` the change may be the very one that brings the file.
    let own = components
        .chain([FILE_NAME, LOCK_FILE])
        .filter(|path| base_files.iter().any(|(known, _)| known == path));
    let own = own.map(|path| format!("/{}", globset::escape(path)));
    let pins_bundles = matches!(project.rules, Rules::Commit(_)) && !config.bundles.is_empty();
    let own = own.chain(pins_bundles.then(|| format!("/{VENDOR_FOLDER}/**")));
    let mandated = config.mandate.protect.written().iter().cloned();
    Ok(Vec::from_iter(mandated.chain(own)).try_into()?)
}
