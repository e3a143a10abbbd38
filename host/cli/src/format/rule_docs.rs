//! What each rule is about: in its check's own words, or else in the manual's.

use std::collections::BTreeMap;

use ringfence_project::Project;
use ringfence_runtime::check::Manifest;
use ringfence_trace::OkOrTrace;

/// Findings that come from no check: how their rules start, and the section of the manual about them.
const OWN_RULES: [(&str, &str, &str); 4] = [
    (
        "run",
        include_str!("../../../../docs/runs.md"),
        "## Rounds\n",
    ),
    (
        "gate",
        include_str!("../../../../docs/gate.md"),
        "## What blocks\n",
    ),
    (
        "snapshot",
        include_str!("../../../../docs/workspaces.md"),
        "## Snapshots\n",
    ),
    (
        "bundle",
        include_str!("../../../../docs/bundles.md"),
        "## Required checks\n",
    ),
];

/// Bytes of one rule's text that a report holds.
const DOC_BYTES: usize = 4096;

/// The checks' manifests, by id.
pub(super) struct RuleDocs(BTreeMap<String, Manifest>);

impl RuleDocs {
    /// A check that cannot be described has said so in the report.
    pub(super) fn new(project: Option<&Project>) -> Self {
        let manifests = project.and_then(|it| ringfence_check::manifests(it).ok_or_trace());
        Self(manifests.unwrap_or_default())
    }

    /// The text for `CHECK/RULE`. It is never empty, and its first paragraph is a summary.
    pub(super) fn of(&self, id: &str) -> String {
        let (check, name) = id.split_once('/').unwrap_or((id, ""));
        let rules = self.0.get(check).into_iter().flat_map(|it| &it.rules);
        let mut docs = rules.filter(|it| it.id == name).map(|it| it.doc.trim());
        if let Some(doc) = docs.find(|doc| !doc.is_empty()) {
            return doc[..doc.floor_char_boundary(DOC_BYTES)].into();
        }
        let summary = match what_blocks(name).filter(|_| check == "gate") {
            Some(deed) => format!("The change {deed}."),
            None => format!("A finding of `{id}`."),
        };
        format!("{summary}\n\nFor help, run `ringfence explain {id}`.")
    }
}

/// What the manual's table says that a change does to get this finding of the gate's.
fn what_blocks(name: &str) -> Option<String> {
    own_rules("gate")?.lines().find_map(|row| {
        let (names, deed) = row
            .strip_prefix("| ")?
            .strip_suffix(" |")?
            .split_once(" | ")?;
        names.contains(&format!("`{name}`")).then(|| deed.into())
    })
}

/// The manual's section about a rule that comes from no check.
pub(crate) fn own_rules(name: &str) -> Option<String> {
    let owner = name.split('/').next()?;
    let (_, page, heading) = OWN_RULES.iter().find(|(id, ..)| *id == owner)?;
    Some(page[page.find(heading)?..].split("\n## ").next()?.into())
}
