//! A run as it stands: what it is, and what its person can do next.

use anstyle::Style;
use ringfence_journal::Journal;
use ringfence_repo::ObjectId;
use ringfence_run::Run;
use ringfence_run::record::{Assumed, Assumption, Ending, State, Summary, finding_line};

use super::progress::Progress;
use super::{RunFormat, cost, count, describe, money};
use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, BAD, GOOD, HINT, Inert, UNSURE};

/// The most errors that are listed. `report` has them all.
const MAX_ERRORS: usize = 10;

/// Prints a run, and returns the exit code that `run` has for it.
pub(crate) fn print(run: &Run, journal: &Journal, format: RunFormat) -> Result<Exit, CliError> {
    let summary = run.summary(journal)?;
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
    text.extend(next_step(run, state).map(|step| format!("{HINT}next:{HINT:#} {}\n", Inert(step))));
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
    for need in &summary.handoffs {
        let place = place(need.commit, &need.branch);
        row("needs", format!("{}: {place}", need.order));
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
pub(crate) fn next_step(run: &Run, state: State) -> Option<String> {
    let id = &run.id;
    let resume = format!("`ringfence resume {id}`");
    let rework = format!("`ringfence rework {id} TEXT`");
    let anew = "`ringfence run` again if you change the configuration, since a run keeps its own";
    let ending = match state {
        State::Accepted | State::Rejected => return None,
        State::Running => return Some(format!("follow it with `ringfence status {id}`")),
        _ => run.ending.as_ref().unwrap_or(&Ending::Interrupted),
    };
    Some(match ending {
        Ending::Ready => format!(
            "read `ringfence report {id}`, then `ringfence accept {}`",
            with_needs(run)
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
            "read them in `ringfence report {id}`, then `ringfence accept {id} {}`",
            allowing(paths)
        ),
        Ending::Superseded(by) => format!("see `ringfence status {by}`"),
    })
}

/// A run's name, after those of the runs that it needs and that were not on its base.
pub(crate) fn with_needs(run: &Run) -> String {
    let needs = run
        .start
        .order
        .needs
        .iter()
        .filter(|order| run.footing.under.contains(order));
    needs
        .cloned()
        .chain([run.id.to_string()])
        .collect::<Vec<_>>()
        .join(" ")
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
