//! What holds for any command: it ends well, and writes the reports that it promises.

use ringfence_config::JUNIT;
use ringfence_jail::End;
use ringfence_repo::Change;

use crate::command_run::lacks_a_program;
use crate::comparison::Comparison;
use crate::findings::Findings;
use crate::gate_command::GateCommand;
use crate::job::Job;
use crate::job_runner::JobRunner;
use crate::{CommandRun, Purpose, Result};

/// Runs and judges a command that runs no tests. A formatter must find nothing to do.
pub(super) fn judge(
    comparison: &Comparison,
    job_runner: &JobRunner,
    command: &GateCommand,
    on_base: &CommandRun,
) -> Result<Findings> {
    let mut findings = Findings::default();
    let watched = if command.config.fix {
        &comparison.changes[..]
    } else {
        &[]
    };
    let job = Job::new(command, Purpose::Candidate, comparison.candidate);
    let (run, mut rewritten) = job_runner.format(command, &job, watched)?;
    ending(command, on_base.end, &run, &mut findings);
    reports(command, on_base, &run, &mut findings);
    // A file that the base has unformatted is no new fault.
    let old =
        (comparison.changes.iter()).filter(|it| rewritten.iter().any(|(path, _)| *path == it.path));
    let old = Vec::from_iter(old.map(|it| Change {
        after: it.before,
        ..it.clone()
    }));
    if old.iter().any(|it| it.after.is_some()) {
        let job = Job::new(command, Purpose::Retry, comparison.base).on_base();
        let (_, on_base) = job_runner.format(command, &job, &old)?;
        rewritten.retain(|(path, _)| on_base.iter().all(|(old, _)| old != path));
    }
    for (path, _) in rewritten {
        let (name, script) = (
            &command.name,
            command.config.script().replace(" || exit\n", " && "),
        );
        let message = format!("`{name}` would change this file; run `{script}`");
        findings.error("unformatted", &path.to_string(), message);
    }
    Ok(findings)
}

fn ending(command: &GateCommand, on_base: End, run: &CommandRun, findings: &mut Findings) {
    let (name, end) = (&command.name, run.end);
    // Such a tool exits with an error for old findings too. Its report tells them from new ones.
    let is_judged_by_report =
        (command.failure_reports.iter()).any(|kind| run.reports_of(kind).is_ok());
    let why = match (on_base, end) {
        (_, End::Exited(0)) => return,
        (End::Exited(0), _) => "its output says why",
        (_, End::Exited(_)) if end == on_base && is_judged_by_report && !lacks_a_program(end) => {
            return;
        }
        _ if end == on_base && lacks_a_program(end) => {
            return findings.inconclusive(format!(
                "`{name}` names a program that the jail cannot run; \
                install it in `commands.setup`, or add its folder to `[jail] read`"
            ));
        }
        (End::Exited(_), _) | (_, End::Exited(_)) => {
            "it fails on the base too, \
            but only a `junit`, `sarif` or `lint` report can tell old faults from new"
        }
        _ => return findings.inconclusive(format!("`{name}` {end}, and on the base it {on_base}")),
    };
    findings.error("command-fails", "", format!("`{name}` {end}; {why}"));
}

/// Requires the reports that checks read. Test results have their own defences.
pub(super) fn reports(
    command: &GateCommand,
    on_base: &CommandRun,
    run: &CommandRun,
    findings: &mut Findings,
) {
    for kind in command.config.reports.keys().filter(|kind| *kind != JUNIT) {
        match (on_base.reports_of(kind), run.reports_of(kind)) {
            (_, Ok(_)) => {}
            (Ok(_), Err(reason)) => findings.error(
                "no-report",
                "",
                format!(
                    "`{}` {reason}, though the base has a good one",
                    command.name
                ),
            ),
            (Err(_), Err(reason)) => findings.inconclusive(format!(
                "`{}` {reason}, and the base has none either; check its `reports`",
                command.name
            )),
        }
    }
}
