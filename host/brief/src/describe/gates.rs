//! Verdicts, reviews and commands in words.

use ringfence_record::{CommandRecord, Gated, Opinion, Review, Verdict, finding_line, role_name};
use ringfence_repo::ObjectId;

use super::short;
use crate::figures::duration;

/// What `accept` says of a branch that no longer descends from the run's base.
pub const REWRITTEN: &str = "the branch was rewritten, as by a force-push, and no longer holds the run's base; only the run's own change is applied";

/// The gates' verdict, and what stands in the way of a pass.
pub fn judged(gated: &Gated) -> String {
    let tests = gated.report.tests.map(|tests| format!(" ({tests})"));
    let mut lines = vec![verdict_of(gated) + &tests.unwrap_or_default()];
    let held = gated.report.proof.filter(|it| it.all() > it.untried);
    lines.extend(held.map(|it| it.to_string()));
    lines.extend(gated.errors().map(finding_line).chain(gated.doubts()));
    lines.join("\n")
}

pub(super) fn regated(onto: ObjectId, gated: &Gated, rewritten: bool) -> String {
    let mut text = format!("on {}, {}", onto.short(), judged(gated));
    text.extend(rewritten.then(|| format!("\n{REWRITTEN}")));
    text + &ran(&gated.commands)
}

/// What the gates said, as a clause. A pass that rests on changes to tests names them.
pub fn verdict_of(gated: &Gated) -> String {
    match (gated.report.verdict, gated.proposed.join("`, `")) {
        (Verdict::Pass, tests) if !tests.is_empty() => {
            format!("the gates need permission for the changes to `{tests}`")
        }
        (plain, _) => verdict(plain).into(),
    }
}

/// A verdict as a clause.
pub fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "the gates pass",
        Verdict::Fail => "the gates refuse it",
        Verdict::Inconclusive => "the gates are inconclusive",
    }
}

/// To stand between the reviewer and what it read.
pub fn opinion(opinion: Opinion) -> &'static str {
    match opinion {
        Opinion::Approve => "approves",
        Opinion::Reject => "rejects",
        Opinion::Inconclusive => "gave no verdict on",
    }
}

pub(super) fn reviewed(review: &Review) -> String {
    let (role, opinion) = (role_name(review.by), opinion(review.opinion));
    let mut lines = vec![format!("the {role} {opinion} {}", review.commit.short())];
    lines.extend(review.reason.clone());
    lines.extend(review.findings.iter().map(ToString::to_string));
    let failing = review.counter_example.iter().flat_map(|it| &it.0.failing);
    lines.extend(failing.map(|it| format!("its test fails on that commit: {it}")));
    lines.join("\n")
}

/// A line of detail for each command.
pub(super) fn ran(commands: &[CommandRecord]) -> String {
    let line = |command: &CommandRecord| {
        let outside = if command.unconfined {
            ", outside the jail"
        } else {
            ""
        };
        let (phrase, took, output) = (
            command.purpose.phrase(),
            duration(command.duration),
            short(&command.output),
        );
        format!(
            "\ncommand {} {phrase}{outside}: {} after {took}; output {output}",
            command.name, command.end
        )
    };
    commands.iter().map(line).collect()
}
