//! A run as it stands: what it is, and what its person can do next.

use anstyle::Style;
use ringfence_journal::{Journal, RunId};
use ringfence_repo::ObjectId;
use ringfence_run::Run;
use ringfence_run::record::{
    Assumed, Assumption, Ending, RunLoader, StaleReason, State, Summary, Upstreams, finding_line,
};

use super::progress::Progress;
use super::{RunFormat, cost, count, describe, money};
use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, BAD, GOOD, HINT, Inert, UNSURE};

/// The most errors that are listed. `report` has them all.
const MAX_ERRORS: usize = 10;

/// Prints a run, and returns the exit code that `run` has for it.
pub(crate) fn print(run: &Run, journal: &Journal, format: RunFormat) -> Result<Exit, CliError> {
    print_in(&mut RunLoader::new(journal), run, format)
}

/// The same for one of many, which share a look at the journal.
pub(crate) fn print_in(
    loader: &mut RunLoader,
    run: &Run,
    format: RunFormat,
) -> Result<Exit, CliError> {
    let summary = loader.summary(run)?;
    Progress::around(|| match format {
        RunFormat::Text => terminal::print(text(run, &summary)),
        RunFormat::Json => terminal::print_json(&summary),
    })?;
    Ok(match summary.state {
        _ if run.ending == Some(Ending::Planned) => Exit::Pass,
        State::Ready => summary
            .integration
            .map_or(Exit::Pass, |together| together.verdict.into()),
        State::Accepted | State::Running => Exit::Pass,
        State::Failed | State::Rejected => Exit::Fail,
        State::Inconclusive => Exit::Inconclusive,
        State::Stopped => Exit::Stopped,
    })
}

pub(crate) fn style_of(state: State) -> Style {
    match state {
        State::Ready | State::Accepted => GOOD,
        State::Failed => BAD,
        State::Inconclusive | State::Stopped => UNSURE,
        State::Running | State::Rejected => Style::new(),
    }
}

fn text(run: &Run, summary: &Summary) -> String {
    let (state, style) = (summary.state, style_of(summary.state));
    let mut text = format!("{style}{state}:{style:#} {}\n", Inert(&summary.title));
    for (label, value) in rows(run, summary) {
        let lines = terminal::indented(&" ".repeat(11), &value);
        text += &format!("  {label:<8} {}", lines.trim_start());
    }
    text.extend(
        next_step(run, summary).map(|step| format!("{HINT}next:{HINT:#} {}\n", Inert(step))),
    );
    text
}

/// Each with its label.
fn rows(run: &Run, summary: &Summary) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    let mut row = |label: &str, value: String| rows.push((label.to_owned(), value));
    if let Some(reason) = &summary.reason
        && summary.state != State::Ready
    {
        row("because", reason.clone());
    }
    if let Some(key) = &summary.claimed_by {
        row(
            "claim",
            format!("the verdict is only that of a stranger, whose key is {key}"),
        );
    }
    let errors = summary.findings.iter().filter(|finding| finding.is_error());
    for finding in errors.take(MAX_ERRORS) {
        row("error", finding_line(finding));
    }
    row("run", run.id.to_string());
    let place = |commit: ObjectId, branch: &str| format!("{} on {branch}", commit.short());
    if let Some(commit) = summary.commit {
        let (place, rounds) = (
            place(commit, &summary.branch),
            count(summary.rounds, "round"),
        );
        row("commit", format!("{place}, after {rounds}"));
    }
    if let Some(tests) = summary.tests {
        row("tests", tests.to_string());
    }
    for need in &summary.handoffs {
        let place = place(need.commit, &need.branch);
        row("needs", format!("{}: {place}", need.order));
    }
    if let Some(orders) = moved_onto(run) {
        row("on", format!("the work of {orders}"));
    }
    if let Some(together) = &summary.integration {
        let place = place(together.commit, &together.branch);
        let others = count(together.runs.len() - 1, "other run");
        let verdict = describe::verdict(together.verdict);
        row("together", format!("{place}, with {others}: {verdict}"));
    }
    if run.ending == Some(Ending::Planned) {
        for (stage, number) in run.milestones.iter().zip(1..) {
            row(&format!("step {number}"), stage.goal.title.clone());
        }
    }
    for Assumed { id, assumption, .. } in &run.assumptions {
        let Assumption { class, chosen, .. } = assumption;
        row("assumed", format!("{id} ({class}): {chosen}"));
    }
    for (reader, unread) in &summary.unread {
        let (messages, id) = (count(*unread, "message"), &run.id);
        row(
            "mail",
            format!("{messages} for the {reader}; see `ringfence mail {id}`"),
        );
    }
    for asked in &summary.questions {
        let lines = [&asked.text, &asked.consequences, &asked.recommendation];
        row("question", lines.map(String::as_str).join("\n"));
    }
    let (usd, tokens) = (money(summary.spent.usd), cost::tokens(summary.spent));
    row("spent", format!("{usd} ({tokens})"));
    rows
}

/// What a person would do now, with the commands for it.
pub(crate) fn next_step(run: &Run, summary: &Summary) -> Option<String> {
    let (id, upstreams) = (&run.id, &summary.upstreams);
    let resume = format!("`ringfence resume {id}`");
    let rework = format!("`ringfence rework {id} TEXT`");
    let anew = "`ringfence run` again if you change the configuration, since a run keeps its own";
    let ending = match summary.state {
        State::Accepted | State::Rejected => return None,
        State::Running => return Some(format!("follow it with `ringfence status {id}`")),
        _ => run.ending.as_ref().unwrap_or(&Ending::Interrupted),
    };
    if let Some(step) = step_before_deciding(run, summary) {
        return Some(step);
    }
    Some(match ending {
        _ if run.lacks_a_round() => format!(
            "no round is left to resume; answer it with {rework}, or `ringfence reject {id}`"
        ),
        Ending::Ready => format!(
            "read `ringfence report {id}`, then `ringfence accept {}`",
            upstreams.with(id)
        ),
        Ending::Planned => format!("read the plan in `ringfence report {id}`; {resume} builds it"),
        Ending::Failed(_) => format!("read `ringfence report {id}`; {rework} gives it more rounds"),
        Ending::Inconclusive(_) => {
            format!("`ringfence log {id}` shows what ran; then {resume}, or {anew}")
        }
        Ending::Outage(_) => {
            format!("once the server answers, {resume}; or {anew}")
        }
        Ending::Waiting { .. } => {
            format!("see to what it needs; then {resume}, or let `ringfence watch` do that")
        }
        Ending::SharedBudgetSpent => {
            format!("decide on other orders and {resume}, or add `--shared-budget usd=N` to that")
        }
        Ending::Clash(_) => format!("{resume} has its worker mend that"),
        Ending::Revoked => {
            format!("close it with `ringfence reject {id}`, or start afresh with `ringfence run`")
        }
        Ending::Interrupted | Ending::Paused | Ending::Policy(_) => {
            format!("{resume} goes on where it stopped")
        }
        Ending::BudgetSpent(_) => format!(
            "raise it with `ringfence resume {id} --budget LIMIT`, as `usd=N`, `tokens=N` or `time=3h`"
        ),
        Ending::Cannot(_) => format!("answer it with {rework}, or `ringfence reject {id}`"),
        Ending::Assumption(assumption) => {
            format!("{resume} lets it stand; `ringfence overturn {id} {assumption} TEXT` does not")
        }
        Ending::Dependencies(_) => format!(
            "read the change in `ringfence report {id}`, then `ringfence resume {id} --allow-dependencies`"
        ),
        Ending::TestChanges(paths) => format!(
            "read them in `ringfence report {id}`, then `ringfence accept {} {}`",
            upstreams.with(id),
            allowing(paths)
        ),
        Ending::Superseded(by) => format!("see `ringfence status {by}`"),
    })
}

/// What comes first for a run that has been judged, because its verdict is not the whole story.
pub(crate) fn step_before_deciding(run: &Run, summary: &Summary) -> Option<String> {
    let is_judged = matches!(
        run.ending,
        Some(Ending::Ready | Ending::Failed(_) | Ending::TestChanges(_) | Ending::Clash(_))
    );
    if !is_judged || run.is_closed() {
        return None;
    }
    let unfinished = || {
        let names = summary.upstreams.with(&run.id);
        format!("an `accept` of it was cut short; repeat it: `ringfence accept {names}`")
    };
    stale_upstream_remedy(&run.id, &summary.upstreams).or(run.is_landing().then(unfinished))
}

/// What has given way under a run, and the way on that keeps its work.
pub(crate) fn stale_upstream_remedy(run: &RunId, upstreams: &Upstreams) -> Option<String> {
    let stale = upstreams.stale.as_ref()?;
    let resume = format!("`ringfence resume {}`", upstreams.with(run));
    Some(match stale.reason {
        StaleReason::Changed => {
            format!("{stale}; {resume} moves the work along and gates it again")
        }
        _ if stale.is_needed => format!("{stale}; run that order again, then {resume}"),
        _ => format!("{stale}; {resume} takes the work off it and gates it again"),
    })
}

/// The orders whose work a run was put on, beyond those that it names as needs.
pub(crate) fn moved_onto(run: &Run) -> Option<String> {
    let under = &run.run_base.under;
    let others = under
        .iter()
        .filter(|order| !run.start.order.needs.contains(order));
    Some(Vec::from_iter(others.cloned()).join(", ")).filter(|others| !others.is_empty())
}

/// The options that allow these paths, safe to paste into a shell.
pub(crate) fn allowing(paths: &[String]) -> String {
    let option = |path: &String| {
        format!(
            "--may-change {}",
            shell_words::quote(&globset::escape(path))
        )
    };
    paths.iter().map(option).collect::<Vec<_>>().join(" ")
}
