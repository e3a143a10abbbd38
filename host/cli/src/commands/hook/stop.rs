//! The answer to a stop hook, in the form that Claude Code and Codex share.

use ringfence_check::{Report, Request, Scope, Verdict};
use ringfence_project::{Project, Rules};
use ringfence_repo::RepoError;
use serde_json::{Value, json};

use crate::error::CliError;
use crate::exit::Exit;
use crate::{context, format, terminal};

/// More would crowd out the agent's task.
const SHOWN_FINDINGS: usize = 50;

/// Agents take exit code 2 as "go on working", and Codex would do so for ever. So errors exit 1.
pub(super) fn answer() -> Exit {
    let input = serde_json::from_reader(std::io::stdin()).unwrap_or(Value::Null);
    let is_first_stop = input["stop_hook_active"] == false;
    match check_uncommitted().and_then(|report| reply(report, is_first_stop)) {
        Ok(()) => Exit::Pass,
        Err(error) => {
            error.report();
            Exit::Fail
        }
    }
}

fn check_uncommitted() -> Result<Report, CliError> {
    let project = Project::open(context::host()?, Rules::WorkingTree)?;
    let scope = match project.host.repo.head() {
        Err(RepoError::NoCommit) => Scope::WorkingTree,
        _ => Scope::Since("HEAD".into()),
    };
    let request = Request {
        scope,
        ..Request::default()
    };
    Ok(ringfence_check::check(&project, &request)?.report)
}

fn reply(mut report: Report, is_first_stop: bool) -> Result<(), CliError> {
    report.findings.retain(|finding| finding.is_error());
    let errors = match (
        terminal::count(report.findings.len(), "error"),
        report.omitted(),
    ) {
        (errors, 0) => errors,
        (errors, _) => format!("at least {errors}"),
    };
    report.findings.truncate(SHOWN_FINDINGS);
    let lines = anstream::adapter::strip_str(&format::as_text(&report)).to_string();
    terminal::print_json(&match report.verdict {
        Verdict::Pass => return Ok(()),
        Verdict::Fail if is_first_stop => json!({
            "decision": "block",
            "reason": format!(
                "ringfence found {errors} in the uncommitted changes. Repair those that are yours; \
                 `ringfence explain RULE` says how.\n{lines}"
            ),
        }),
        _ => {
            json!({"systemMessage": format!("The uncommitted changes do not pass ringfence.\n{lines}")})
        }
    })
}
