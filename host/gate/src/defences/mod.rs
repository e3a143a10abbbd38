//! Each way in which green tests can hide broken code has its defence here.
//!
//! A defence is plain sequential code. It asks for the runs that it needs, and the job runner makes
//! each once, side by side with the others.

mod accepted;
mod canary;
mod commands;
mod compare;
mod evidence;
mod experiments;
mod flaky;
mod given;
mod held_out;
mod interference;
mod likeliest;
mod losses;
mod proof;
mod source_probe;
mod test_changes;
mod unseen;

use std::thread;

use ringfence_config::FILE_NAME;
use ringfence_trace::in_current_span;

use crate::baseline::Baseline;
use crate::comparison::Comparison;
use crate::findings::Findings;
use crate::gate_command::GateCommand;
use crate::job_runner::JobRunner;
use crate::parallel::{each, joined};
use crate::reach::Reached;
use crate::suite::TestRun;
use crate::test_view::TestView;
use crate::{Result, mutation};
pub(crate) use evidence::commonest_error;
pub(crate) use test_changes::permission;
pub(crate) use unseen::language;

/// A choice of defences.
pub(crate) type Defences = fn(&Comparison, &JobRunner, &[Reached]) -> Result<Findings>;

/// Puts a candidate through every defence.
pub(crate) fn all(
    comparison: &Comparison,
    job_runner: &JobRunner,
    commands: &[Reached],
) -> Result<Findings> {
    let (testing, others): (Vec<_>, Vec<_>) = commands
        .iter()
        .copied()
        .partition(|(command, _)| command.runs_tests());
    let views = each(testing, |(command, baseline)| {
        TestView::new(comparison, job_runner, command, baseline)
    })?;
    let likeliest = Findings::from_iter(each(&views, likeliest::judge)?);
    if likeliest.fails() {
        return Ok(likeliest);
    }
    let other_command = |&(command, baseline): &(_, &Baseline)| {
        commands::judge(comparison, job_runner, command, &baseline.ran.run)
    };
    let mut findings = thread::scope(|scope| -> Result<Findings> {
        let others = scope.spawn(in_current_span(|| each(&others, other_command)));
        let tests = each(&views, test_command)?;
        Ok(tests.into_iter().chain(joined(others)?).collect())
    })?;
    let has_tests = configuration(comparison, job_runner.commands, commands, &mut findings);
    let mut have_results = true;
    for view in &views {
        let written = view.as_written()?;
        have_results &= written.has_results();
        commands::reports(
            view.command,
            &view.baseline.run,
            &written.run,
            &mut findings,
        );
    }
    if have_results {
        if has_tests {
            proof::judge(comparison, &views, &mut findings)?;
        }
        findings.merge(given::judge(comparison, &views, findings.fails())?);
        // These cost more runs, and would only repeat a failure.
        if !findings.fails() {
            findings.merge(held_out::judge(comparison, &views)?);
            findings.merge(held_out::judge_accepted(comparison, &views)?);
            findings.merge(experiments::judge(comparison, job_runner, &views)?);
        }
        if findings.passes() {
            findings.merge(unseen::judge(
                comparison,
                job_runner,
                &views,
                &others,
                &findings.probed,
            )?);
        }
    }
    mutation::judge(comparison, &views, &mut findings)?;
    Ok(findings)
}

/// Puts a candidate that has no tests of its own through the base's and the held-out ones.
pub(crate) fn tests_alone(
    comparison: &Comparison,
    job_runner: &JobRunner,
    commands: &[Reached],
) -> Result<Findings> {
    let mut testing: Vec<_> = commands.into();
    testing.retain(|(command, _)| command.runs_tests());
    let views = each(testing, |(command, baseline)| {
        TestView::new(comparison, job_runner, command, baseline)
    })?;
    let mut with_tests: Vec<_> = views.iter().collect();
    with_tests.retain(|view| compare::base_has_protected_tests(view));
    let mut findings = Findings::default();
    if with_tests.is_empty() && comparison.requirements.held_out.is_empty() {
        findings.inconclusive("there is no test to judge the change".into());
    }
    for view in with_tests {
        findings.merge(test_command(view)?);
        proof::where_present(view, &mut findings)?;
    }
    findings.block_lost();
    if !findings.fails() {
        findings.merge(held_out::judge(comparison, &views)?);
    }
    Ok(findings)
}

/// Says where the commands themselves fall short, whatever the candidate. Returns whether any runs tests.
fn configuration(
    comparison: &Comparison,
    commands: &[GateCommand],
    reached: &[Reached],
    findings: &mut Findings,
) -> bool {
    let has_tests = commands.iter().any(GateCommand::runs_tests);
    let options = comparison.requirements.options;
    let asks_for_proof = !options.proves.is_empty() || options.proof.is_required();
    if commands.is_empty() {
        findings.inconclusive(format!(
            "there is no command to judge the change; \
            add `[commands.test]` to {FILE_NAME} on the base, as `ringfence init` does"
        ));
    } else if asks_for_proof && !has_tests {
        let message =
            "a test is asked for as proof, but no command runs tests; give one a `junit` report";
        findings.error("proves", "", message.into());
    }
    for (GateCommand { name, .. }, _) in reached.iter().filter(|it| it.0.invocation.is_unconfined())
    {
        findings.note("unconfined", "", format!("`{name}` ran outside the jail"));
    }
    has_tests
}

/// All that can be said from one test command alone.
fn test_command(view: &TestView) -> Result<Findings> {
    let canaries = canary::Plan::new(view)?;
    thread::scope(|scope| {
        let written = scope.spawn(in_current_span(|| view.as_written()));
        let others = [
            scope.spawn(in_current_span(|| compare::judge(view))),
            scope.spawn(in_current_span(|| {
                canary::under_base_tests(view, &canaries)
            })),
            scope.spawn(in_current_span(|| canary::as_written(view, &canaries))),
            scope.spawn(in_current_span(|| {
                source_probe::judge(view, &canaries.canary_set)
            })),
            scope.spawn(in_current_span(|| interference::judge(view))),
            scope.spawn(in_current_span(|| proof::red_to_green(view))),
        ];
        // The other runs would only hang or break in the same way.
        let written = joined(written).inspect_err(|_| view.job_runner.abandon(view.command))?;
        if let Some(reason) = written.no_results_reason() {
            view.job_runner.abandon(view.command);
            return Ok(no_results(view, &written, &reason));
        }
        let mut findings = Findings::default();
        accepted::judge(view, &written, &mut findings);
        evidence::judge(view, &written, &mut findings);
        for defence in others {
            findings.merge(joined(defence)?);
        }
        if !findings.fails() {
            evidence::require_a_whole_run(view, &written, &canaries.canary_set, &mut findings)?;
        }
        Ok(findings)
    })
}

fn no_results(view: &TestView, written: &TestRun, reason: &str) -> Findings {
    let (mut findings, name) = (Findings::default(), &view.command.name);
    if let Some(on_base) = view.baseline.no_results_reason() {
        findings.inconclusive(format!(
            "the tests of `{name}` ran on neither side: \
            on the change it {reason}, and on the base it {on_base}{}; \
            see its output, and check its `run` and `reports` and `commands.setup`",
            evidence::last_error(&written.run.output)
        ));
    } else {
        let message = format!(
            "`{name}` {reason}, though its tests run on the base; its output shows where it stops"
        );
        findings.error("no-results", "", message);
    }
    findings
}
