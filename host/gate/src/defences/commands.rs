//! What holds for any command: it ends well, and writes the reports that it promises.

use ringfence_config::JUNIT;
use ringfence_jail::End;

use crate::command_run::lacks_a_program;
use crate::job::Job;
use crate::job_runner::JobRunner;
use crate::ruling::Ruling;
use crate::tool::Tool;
use crate::trial::Trial;
use crate::{CommandRun, Purpose, Result};

/// Runs and judges a command that runs no tests. A formatter must find nothing to do.
pub(super) fn judge(
    trial: &Trial,
    job_runner: &JobRunner,
    tool: &Tool,
    on_base: &CommandRun,
) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let watched = if tool.config.fix {
        &trial.changes[..]
    } else {
        &[]
    };
    let job = Job::new(tool, Purpose::Candidate, trial.candidate);
    let (run, rewritten) = job_runner.format(tool, &job, watched)?;
    ending(tool, on_base.end, &run, &mut ruling);
    reports(tool, on_base, &run, &mut ruling);
    for (path, _) in rewritten {
        let (name, script) = (&tool.name, &tool.config.run);
        let message = format!("`{name}` would change this file; run `{script}`");
        ruling.error("unformatted", &path.to_string(), message);
    }
    Ok(ruling)
}

fn ending(tool: &Tool, on_base: End, run: &CommandRun, ruling: &mut Ruling) {
    let (name, end) = (&tool.name, run.end);
    // Such a tool exits with an error for old findings too. Its report tells them from new ones.
    let is_judged_by_report =
        (tool.failure_reports.iter()).any(|kind| run.reports_of(kind).is_ok());
    let why = match (on_base, end) {
        (_, End::Exited(0)) => return,
        (End::Exited(0), _) => "its output says why",
        (_, End::Exited(_)) if end == on_base && is_judged_by_report => return,
        _ if end == on_base && lacks_a_program(end) => {
            return ruling.doubt(format!(
                "`{name}` names a program that the jail cannot run; \
                install it in `commands.setup`, or add its folder to `[jail] read`"
            ));
        }
        (End::Exited(_), _) | (_, End::Exited(_)) => {
            "it fails on the base too, \
            but only a `junit` or `sarif` report can tell old faults from new"
        }
        _ => return ruling.doubt(format!("`{name}` {end}, and on the base it {on_base}")),
    };
    ruling.error("command-fails", "", format!("`{name}` {end}; {why}"));
}

/// Requires the reports that checks read. Test results have their own defences.
pub(super) fn reports(tool: &Tool, on_base: &CommandRun, run: &CommandRun, ruling: &mut Ruling) {
    for kind in tool.config.reports.keys().filter(|kind| *kind != JUNIT) {
        match (on_base.reports_of(kind), run.reports_of(kind)) {
            (_, Ok(_)) => {}
            (Ok(_), Err(reason)) => ruling.error(
                "no-report",
                "",
                format!("`{}` {reason}, though the base has a good one", tool.name),
            ),
            (Err(_), Err(reason)) => ruling.doubt(format!(
                "`{}` {reason}, and the base has none either; check its `reports`",
                tool.name
            )),
        }
    }
}
