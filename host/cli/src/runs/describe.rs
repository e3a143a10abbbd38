//! Events in words, for the log and for progress. The words may hold other people's text.

use ringfence_gateway::{Charge, Notice};
use ringfence_journal::Digest;
use ringfence_run::record::{
    Assignment, Awaited, CommandRecord, Event, Footing, Gated, Job, Message, Part, Review, Start,
    finding_line, located, role_name,
};
use ringfence_runtime::Verdict;
use ringfence_runtime::policy::{Opinion, Step};

use super::{count, duration, money};

pub(crate) const REWRITTEN: &str = "the branch was rewritten, as by a force-push, and no longer holds the run's base; only the run's own change is applied";

/// What happened, in a line and then any details, one a line.
pub(crate) fn event(event: &Event) -> String {
    match event {
        Event::Started(start) => started(start),
        Event::SetUp { command } => format!("setup ran{}", ran(std::slice::from_ref(command))),
        Event::Baselined { base, commands } => format!(
            "learned what holds on the base {}{}",
            base.short(),
            ran(commands)
        ),
        Event::TurnBegan {
            assignment,
            agent,
            prompt,
            ..
        } => {
            format!(
                "{}\nagent {agent}, prompt {}",
                turn(*assignment),
                short(prompt)
            )
        }
        Event::Acting { intent, .. } => format!("the agent {intent}"),
        Event::Acted { result, fuel, .. } => format!("that gave {} ({fuel} fuel)", short(result)),
        Event::Calling(call) => format!(
            "call {}: the {} asks {} through {}, reserving {}\nrequest {}, output cap {}, reasoning {}, commit {}",
            call.ticket,
            role_name(call.role),
            call.model,
            call.provider,
            charge(call.reserved),
            short(&call.request),
            call.cap,
            call.reasoning.as_deref().unwrap_or("not set"),
            call.commit.short(),
        ),
        Event::Called {
            ticket,
            charged,
            usage,
            answered_by,
            trouble,
            reply,
            ..
        } => {
            let what = match trouble {
                Some(trouble) => trouble.to_string(),
                None => format!(
                    "{} answered",
                    answered_by.as_deref().unwrap_or("an unnamed model")
                ),
            };
            let unmetered = if usage.is_none() && *charged != Charge::default() {
                ", as reserved: no usage was reported"
            } else {
                ""
            };
            format!(
                "call {ticket}: {what}\ncharged {}{unmetered}; reply {}",
                charge(*charged),
                short(reply)
            )
        }
        Event::Noted {
            notice: Notice::Waiting { name, wait },
        } => format!("waiting {} for model {name}", duration(*wait)),
        Event::Noted {
            notice: Notice::FallingBack { from, to },
        } => format!("model {from} is out, so {to} takes over"),
        Event::Noted {
            notice: Notice::Recalled { name },
        } => format!("model {name} had answered this already, so it is not asked again"),
        Event::Noted {
            notice: Notice::Refused { reason },
        } => format!("the gateway refused a request: {reason}"),
        Event::Misanswered { reason } => {
            format!("the answer is not valid, so the agent is asked again: {reason}")
        }
        Event::BrokeDown { reason, output } => {
            format!("the agent broke down: {reason}\noutput {}", short(output))
        }
        Event::Authored { answer, .. } if !answer.milestones.is_empty() => {
            let titles = answer
                .milestones
                .iter()
                .map(|milestone| format!("\n{}", milestone.title));
            format!(
                "the planner proposes {}{}",
                count(answer.milestones.len(), "milestone"),
                titles.collect::<String>()
            )
        }
        Event::Authored { answer, .. } | Event::Spiked { answer, .. }
            if answer.summary.is_empty() =>
        {
            "the agent has finished".into()
        }
        Event::Authored { answer, .. } | Event::Spiked { answer, .. } => {
            format!("the agent says: {}", answer.summary)
        }
        Event::Rebased(footing) => rebased(footing),
        Event::Carried { conflicts, .. } if conflicts.is_empty() => {
            "earlier work is carried over to its new base".into()
        }
        Event::Carried { conflicts, .. } => format!(
            "earlier work conflicts with its new base in {}",
            conflicts.join(", ")
        ),
        Event::Sent { messages } => format!(
            "sent {}{}",
            count(messages.len(), "message"),
            listed(messages)
        ),
        Event::Delivered { messages } => format!(
            "delivered {}{}",
            count(messages.len(), "message"),
            listed(messages)
        ),
        Event::Coordinated { counsel: None } => "the coordinator gave no answer".into(),
        Event::Coordinated {
            counsel: Some(counsel),
        } => match &counsel.question {
            Some(question) => format!("the coordinator asks: {}", question.text),
            None => "the coordinator has finished".into(),
        },
        Event::Integrated(together) => format!(
            "in {} with the work of {}, {}{}",
            together.commit.short(),
            count(together.runs.len(), "run"),
            judged(&together.gated),
            ran(&together.gated.commands)
        ),
        Event::Woken {
            awaited: Awaited::Needs,
        } => "woken, because the orders that it needs have changed".into(),
        Event::Woken {
            awaited: Awaited::Mail,
        } => "woken by a message".into(),
        Event::Woken {
            awaited: Awaited::Provider,
        } => "woken, because its provider is back".into(),
        Event::Shared { .. } => "a person set the shared budget".into(),
        Event::Committed {
            commit, formatters, ..
        } => format!("committed {}{}", commit.short(), ran(formatters)),
        Event::Gated(gated) => judged(gated) + &ran(&gated.commands),
        Event::Regated {
            onto,
            gated,
            rewritten,
            ..
        } => {
            let note = rewritten
                .then(|| format!("\n{REWRITTEN}"))
                .unwrap_or_default();
            format!(
                "on {}, {}{note}{}",
                onto.short(),
                judged(gated),
                ran(&gated.commands)
            )
        }
        Event::Reviewed(review) => reviewed(review),
        Event::Split { answer } => format!("the milestone is cut into {}", answer.milestones.len()),
        Event::Decided { step, .. } => format!("the policy {}", decided(step)),
        Event::Abandoned { command, output } => {
            format!("`{command}` was ended early\noutput {}", short(output))
        }
        Event::Salvaged { tree } => format!("the unfinished work is kept as tree {}", tree.short()),
        Event::CutShort { ending } => format!("cut short: {ending}"),
        Event::Ended { ending } => format!("{}: {ending}", ending.state()),
        Event::Resumed {
            allow_dependencies: true,
        } => "resumed, with new dependencies allowed".into(),
        Event::Resumed { .. } => "resumed".into(),
        Event::Raised { .. } => "a person raised the budget".into(),
        Event::Reworked { part, text } => format!("a person sent {} back: {text}", name_of(*part)),
        Event::Overturned { assumption, text } => {
            format!("a person overturned {assumption}: {text}")
        }
        Event::Landing(landing) => {
            let risk = landing
                .risk
                .iter()
                .map(|risk| format!("\nat this risk: {risk}"))
                .collect::<String>();
            format!(
                "landing {} on {}{risk}",
                count(landing.commits.len(), "commit"),
                landing.branch
            )
        }
        Event::Imported(import) => {
            let how = if import.trusted {
                "trusted"
            } else {
                "not trusted, so the verdicts above are only claims"
            };
            format!("imported; the exporter's key {} is {how}", import.signer)
        }
        Event::Accepted { tags } => format!("a person accepted {}", tags.join(", ")),
        Event::Rejected { milestone: 1 } => "a person rejected the run".into(),
        Event::Rejected { milestone } => {
            format!("a person rejected the milestones from {milestone} on")
        }
        Event::Reverted { milestone, commit } => format!(
            "a person reverted milestone {milestone} in {}",
            commit.short()
        ),
    }
}

fn started(start: &Start) -> String {
    let components = start
        .components
        .iter()
        .map(|each| format!("\n{} {} {}", each.kind, each.name, short(&each.digest)));
    format!(
        "order {} began on {}{}",
        start.order.id,
        start.base.short(),
        components.collect::<String>()
    )
}

fn rebased(footing: &Footing) -> String {
    let handoffs = footing.handoffs.iter().map(|it| {
        format!(
            "\nhandoff from {}: {} on {}; {}",
            it.order,
            it.commit.short(),
            it.branch,
            it.review
        )
    });
    let under = match footing.under.as_slice() {
        [] => String::new(),
        orders => format!(", with the work of {}", orders.join(", ")),
    };
    let why = if footing.objection.is_some() {
        ", together with which it fails"
    } else {
        ""
    };
    format!(
        "it now stands on {}{under}{why}{}",
        footing.commit.short(),
        handoffs.collect::<String>()
    )
}

fn listed(messages: &[Message]) -> String {
    let line = |it: &Message| {
        format!(
            "\nfrom {} to {}: {}",
            it.from,
            it.to,
            it.text.lines().next().unwrap_or_default()
        )
    };
    messages.iter().map(line).collect()
}

pub(crate) fn turn(Assignment { job, part, round }: Assignment) -> String {
    match job {
        Job::Plan => format!("the planner writes the plan, round {round}"),
        Job::Spike => "the worker tries the plan out".into(),
        Job::Work => format!("the worker starts round {round} of {}", name_of(part)),
        Job::Review(role) => format!("the {} reviews {}", role_name(role), name_of(part)),
        Job::Coordinate => "the coordinator reads its mail".into(),
        Job::Split => format!("the planner cuts {} smaller", name_of(part)),
    }
}

fn name_of(part: Part) -> String {
    match part {
        Part::Plan => "the plan".into(),
        Part::Milestone(number) => format!("milestone {number}"),
    }
}

/// The gates' verdict, and what stands in the way of a pass.
pub(crate) fn judged(gated: &Gated) -> String {
    let report = &gated.report;
    let errors = report.findings.iter().filter(|finding| finding.is_error());
    let errors = errors.map(|finding| format!("\n{}", finding_line(finding)));
    let unknown = report
        .checks
        .iter()
        .filter_map(|check| Some(format!("\n{}: {}", check.id, check.reason.as_ref()?)));
    [verdict(report.verdict).to_owned()]
        .into_iter()
        .chain(errors)
        .chain(unknown)
        .collect()
}

pub(crate) fn verdict(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "the gates pass",
        Verdict::Fail => "the gates refuse it",
        Verdict::Inconclusive => "the gates are inconclusive",
    }
}

fn reviewed(review: &Review) -> String {
    let opinion = match review.opinion {
        Opinion::Approve => "approves",
        Opinion::Reject => "rejects",
        Opinion::Inconclusive => "gave no verdict on",
    };
    let findings = review
        .findings
        .iter()
        .map(|remark| located(&remark.path, remark.line, &remark.message));
    let details: String = review
        .reason
        .iter()
        .cloned()
        .chain(findings)
        .map(|line| format!("\n{line}"))
        .collect();
    format!(
        "the {} {opinion} {}{details}",
        role_name(review.by),
        review.commit.short()
    )
}

fn decided(step: &Step) -> String {
    match step {
        Step::Review(role) => format!("asks the {} for a review", role_name(*role)),
        Step::Fix => "sends it back".into(),
        Step::ChangeApproach => "sends it back and demands another approach".into(),
        Step::Split => "has the milestone cut smaller".into(),
        Step::Ready(index) => format!("lets attempt {} pass", index + 1),
        Step::GiveUp(_) => "gives up".into(),
        Step::Stop(reason) => format!("stops for a person: {reason}"),
    }
}

fn ran(commands: &[CommandRecord]) -> String {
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

fn charge(charge: Charge) -> String {
    format!(
        "{} ({} in, {} out)",
        money(charge.nano_usd as f64 / 1e9),
        charge.input_tokens,
        charge.output_tokens
    )
}

/// Enough of a digest for `log --artifact`.
pub(crate) fn short(digest: &Digest) -> &str {
    &digest.hex()[..12]
}
