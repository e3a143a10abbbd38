//! Asking a run's policy for the next step.

use ringfence_record::{Attempt, Choice, Gated, Part, Run, Step};
use ringfence_runtime::{Fault, Plugin, policy};

/// The step that the policy asks for, which [`Run::vet`] may overrule, and the fuel that it used.
pub(crate) fn ask(
    plugin: &Plugin,
    settings: &str,
    run: &Run,
    choice: Choice,
) -> Result<(Step, u64), Fault> {
    let (part, stage) = run.under_way().expect("a choice is about a part");
    let progress = policy::Progress {
        stage: match part {
            Part::Plan => policy::Stage::Plan,
            Part::Milestone(_) => policy::Stage::Code,
        },
        attempts: stage.current().iter().map(attempt).collect(),
        rounds_left: choice.rounds_left,
        roles: run.start.roles.iter().map(|role| (*role).into()).collect(),
        may_split: choice.may_split,
    };
    let (step, fuel) = policy::decide(plugin, settings, &progress)?;
    Ok((step.into(), fuel))
}

fn attempt(attempt: &Attempt) -> policy::Attempt {
    let errors = attempt.gated.iter().flat_map(Gated::errors);
    let mut failures: Vec<_> = errors.map(|error| error.rule.clone()).collect();
    failures.sort();
    failures.dedup();
    policy::Attempt {
        fingerprint: attempt.tree.to_string(),
        verdict: attempt.verdict().into(),
        failures,
        review: attempt.review.as_ref().map(|review| policy::Review {
            opinion: review.opinion.into(),
            findings: review.findings.len() as u32,
        }),
    }
}
