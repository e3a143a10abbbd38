//! Each way in which green tests can hide broken code has its defence here.
//!
//! A defence is plain sequential code. It asks for the runs that it needs, and the job runner makes
//! each once, side by side with the others.

mod accepted;
mod canary;
mod commands;
mod compare;
pub(crate) mod dependencies;
mod evidence;
mod experiments;
mod flaky;
mod held_out;
mod interference;
mod losses;
mod proof;
mod source_probe;
mod test_changes;
mod unseen;

use std::thread;

use ringfence_config::FILE_NAME;

use crate::Result;
use crate::baseline::Baseline;
use crate::case::Case;
use crate::job_runner::JobRunner;
use crate::parallel::{each, joined};
use crate::ruling::Ruling;
use crate::suite::Ran;
use crate::tool::Tool;
use crate::trial::Trial;
pub(crate) use evidence::commonest_error;

/// A choice of defences. There is one baseline for each tool.
pub(crate) type Defences = fn(&Trial, &JobRunner, &[Tool], &[Baseline]) -> Result<Ruling>;

/// Puts a candidate through every defence.
pub(crate) fn all(
    trial: &Trial,
    job_runner: &JobRunner,
    tools: &[Tool],
    baselines: &[Baseline],
) -> Result<Ruling> {
    let (testing, others): (Vec<_>, Vec<_>) = tools
        .iter()
        .zip(baselines)
        .partition(|(tool, _)| tool.runs_tests());
    let cases = each(testing, |(tool, baseline)| {
        Case::new(trial, job_runner, tool, baseline)
    })?;
    let other_command = |&(tool, baseline): &(_, &Baseline)| {
        commands::judge(trial, job_runner, tool, &baseline.ran.run)
    };
    let mut ruling = thread::scope(|scope| -> Result<Ruling> {
        let others = scope.spawn(|| each(&others, other_command));
        let tests = each(&cases, test_command)?;
        Ok(tests.into_iter().chain(joined(others)?).collect())
    })?;
    configuration(trial, tools, &mut ruling);
    let mut have_results = true;
    for case in &cases {
        let written = case.as_written()?;
        have_results &= written.has_results();
        commands::reports(case.tool, &case.baseline.run, &written.run, &mut ruling);
    }
    if have_results {
        proof::judge(&cases, &mut ruling)?;
        // These cost more runs, and would only repeat a failure.
        if !ruling.fails() {
            ruling.merge(held_out::judge(trial, &cases)?);
            ruling.merge(held_out::judge_accepted(trial, &cases)?);
            ruling.merge(experiments::judge(trial, job_runner, &cases)?);
        }
        if ruling.passes() {
            ruling.merge(unseen::judge(
                trial,
                job_runner,
                &cases,
                &others,
                &ruling.probed,
            )?);
        }
    }
    Ok(ruling)
}

/// Puts a candidate that has no tests of its own through the base's and the held-out ones.
pub(crate) fn tests_alone(
    trial: &Trial,
    job_runner: &JobRunner,
    tools: &[Tool],
    baselines: &[Baseline],
) -> Result<Ruling> {
    let mut testing: Vec<_> = tools.iter().zip(baselines).collect();
    testing.retain(|(tool, _)| tool.runs_tests());
    let cases = each(testing, |(tool, baseline)| {
        Case::new(trial, job_runner, tool, baseline)
    })?;
    let mut with_tests: Vec<_> = cases.iter().collect();
    with_tests.retain(|case| compare::base_has_protected_tests(case));
    let mut ruling = Ruling::default();
    if with_tests.is_empty() && trial.demands.held_out.is_empty() {
        ruling.doubt("there is no test to judge the change".into());
    }
    for case in with_tests {
        ruling.merge(test_command(case)?);
        proof::where_present(case, &mut ruling)?;
    }
    if !ruling.fails() {
        ruling.merge(held_out::judge(trial, &cases)?);
    }
    Ok(ruling)
}

/// Says where the commands themselves fall short, whatever the candidate.
fn configuration(trial: &Trial, tools: &[Tool], ruling: &mut Ruling) {
    let options = trial.demands.options;
    let asks_for_proof = !options.proves.is_empty() || options.proof.is_required();
    if tools.is_empty() {
        ruling.doubt(format!(
            "there is no command to judge the change; \
            add `[commands.test]` to {FILE_NAME} on the base, as `ringfence init` does"
        ));
    } else if asks_for_proof && !tools.iter().any(Tool::runs_tests) {
        let message =
            "a test is asked for as proof, but no command runs tests; give one a `junit` report";
        ruling.error("proves", "", message.into());
    }
    for Tool { name, .. } in tools.iter().filter(|tool| tool.command.is_unconfined()) {
        ruling.note("unconfined", "", format!("`{name}` ran outside the jail"));
    }
}

/// All that can be said from one test command alone.
fn test_command(case: &Case) -> Result<Ruling> {
    let canaries = canary::Plan::new(case)?;
    thread::scope(|scope| {
        let written = scope.spawn(|| case.as_written());
        let others = [
            scope.spawn(|| compare::judge(case)),
            scope.spawn(|| canary::under_base_tests(case, &canaries)),
            scope.spawn(|| canary::as_written(case, &canaries)),
            scope.spawn(|| source_probe::judge(case, &canaries.canary_set)),
            scope.spawn(|| interference::judge(case)),
            scope.spawn(|| proof::red_to_green(case)),
        ];
        // The other runs would only hang or break in the same way.
        let written = joined(written).inspect_err(|_| case.job_runner.abandon(case.tool))?;
        if let Some(reason) = written.no_results_reason() {
            case.job_runner.abandon(case.tool);
            return Ok(no_results(case, &written, &reason));
        }
        let mut ruling = Ruling::default();
        accepted::judge(case, &written, &mut ruling);
        evidence::judge(case, &written, &mut ruling);
        for defence in others {
            ruling.merge(joined(defence)?);
        }
        if !ruling.fails() {
            evidence::require_a_whole_run(case, &written, &canaries.canary_set, &mut ruling)?;
        }
        Ok(ruling)
    })
}

fn no_results(case: &Case, written: &Ran, reason: &str) -> Ruling {
    let (mut ruling, name) = (Ruling::default(), &case.tool.name);
    if let Some(on_base) = case.baseline.no_results_reason() {
        ruling.doubt(format!(
            "the tests of `{name}` ran on neither side: \
            on the change it {reason}, and on the base it {on_base}{}; \
            see its output, and check its `run` and `reports` and `commands.setup`",
            evidence::last_error(&written.run.output)
        ));
    } else {
        let message = format!(
            "`{name}` {reason}, though its tests run on the base; its output shows where it stops"
        );
        ruling.error("no-results", "", message);
    }
    ruling
}
