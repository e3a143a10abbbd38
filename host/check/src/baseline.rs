//! The file of findings that a repository has accepted for now.

use std::path::Path;

use ringfence_config::files::{self, ANY_SIZE, Draft, FileError};
use ringfence_config::{Loosening, Problem};
use ringfence_repo::{Listing, RepoError};
use serde::{Deserialize, Serialize};

use crate::CheckError;
use crate::check_set::Check;
use crate::error::Result;
use crate::known::Known;
use crate::outcome::{self, Outcomes};

/// The baseline's name at the root of a repository.
pub const BASELINE_FILE: &str = "ringfence-baseline.json";

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Deserialize)]
struct Baseline {
    findings: Vec<Accepted>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Accepted {
    path: String,
    rule: String,
    fingerprint: String,
    /// How many findings it stands for, if that is more than one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<usize>,
}

/// The accepted findings, if there is a baseline. Those of a file that is gone may have moved.
pub(crate) fn read(root: &Path, listing: &Listing) -> Result<Option<Known>> {
    let read = files::read_if_present(&root.join(BASELINE_FILE), ANY_SIZE);
    let Some(bytes) = read.map_err(|error| invalid(error.source))? else {
        return Ok(None);
    };
    let text = Problem::decode(BASELINE_FILE, &bytes).map_err(invalid)?;
    let Versioned { version } = serde_json::from_str(text).map_err(invalid)?;
    if version != VERSION {
        return Err(invalid(format!(
            "it has version {version}, and this ringfence reads version {VERSION}"
        )));
    }
    let Baseline { findings } = serde_json::from_str(text).map_err(invalid)?;
    let mut known = Known::default();
    for it in findings {
        let fingerprint = u64::from_str_radix(&it.fingerprint, 16)
            .map_err(|_| invalid(format!("`{}` is no fingerprint", it.fingerprint)))?;
        let is_gone = listing.find(it.path.as_bytes()).is_none();
        known.add(&it.path, (fingerprint, it.times.unwrap_or(1)), is_gone);
    }
    Ok(Some(known))
}

/// Accepts all these findings. One to a line and sorted, they merge well.
pub(crate) fn write(root: &Path, outcomes: &Outcomes) -> Result<()> {
    let mut accepted = Vec::new();
    for found in outcome::findings(outcomes) {
        accepted.extend(
            found
                .fingerprints
                .iter()
                .map(|&(fingerprint, times)| Accepted {
                    path: found.path.clone(),
                    rule: found.rule.clone(),
                    fingerprint: format!("{fingerprint:016x}"),
                    times: (times > 1).then_some(times),
                }),
        );
    }
    accepted.sort();
    let line = |it| format!("\n{}", serde_json::to_string(it).expect("it is plain data"));
    let lines = Vec::from_iter(accepted.iter().map(line)).join(",");
    let text = format!("{{\"version\":{VERSION},\"findings\":[{lines}\n]}}\n");
    let written = Draft::new(&root.join(BASELINE_FILE), text.as_bytes()).and_then(Draft::commit);
    written.map_err(|FileError { path, source }| RepoError::Io { path, source }.into())
}

/// A sentence if the check has findings that no baseline may accept.
pub(crate) fn refused(check: &Check, outcomes: &Outcomes) -> Option<String> {
    let id = &check.id;
    (check.forbids(Loosening::Baseline) && !outcomes.get(id)?.findings.is_empty()).then(|| {
        format!(
            "`{id}` is required, so the baseline leaves out its findings; to accept them, \
             put `waivers = {{ baseline = \"THE REASON\" }}` under [checks.{id}]"
        )
    })
}

fn invalid(reason: impl ToString) -> CheckError {
    CheckError::Baseline(reason.to_string())
}
