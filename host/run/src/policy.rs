//! Asking a run's policy for the next step.

use ringfence_record::{
    Amount, Assumption, Attempt, Choice, Event, Gated, Part, Role, Run, Step, bills,
};
use ringfence_repo::{Repo, RepoError};
use ringfence_runtime::{Fault, Plugin, policy};

/// The step that the policy asks for, which [`Run::vet`] may overrule, and the fuel that it used.
pub(crate) fn ask(
    plugin: &Plugin,
    settings: &str,
    run: &Run,
    choice: Choice,
    context: policy::Context,
) -> Result<(Step, u64), Fault> {
    let (part, stage) = run.under_way().expect("a choice is about a part");
    // The interface has no word for a tester, whom a policy cannot call on.
    let roles = run.start.roles.iter().filter(|it| **it != Role::Tester);
    let progress = policy::Progress {
        stage: match part {
            Part::Plan => policy::Stage::Plan,
            Part::Milestone(_) => policy::Stage::Code,
        },
        attempts: stage.current().iter().map(attempt).collect(),
        rounds_left: choice.rounds_left,
        roles: roles.map(|role| (*role).into()).collect(),
        may_split: choice.may_split,
    };
    let (step, fuel) = policy::decide(plugin, settings, &progress, context)?;
    Ok((step.into(), fuel))
}

/// What the policy may ask about. It follows from the run's events alone, so a replay gets the same.
pub(crate) fn context<'a>(
    repo: &Repo,
    run: &Run,
    events: impl IntoIterator<Item = &'a Event>,
) -> Result<policy::Context, RepoError> {
    let mut context = policy::Context::default();
    for attempt in run.under_way().iter().flat_map(|(_, it)| it.current()) {
        // The tree of an attempt that was never committed is not kept.
        let changes = attempt
            .commit
            .map(|commit| repo.changes(attempt.base, commit));
        let changes = changes.transpose()?.into_iter().flatten();
        (context.changed_paths).push(changes.map(|it| it.path.to_string()).collect());
        (context.assumptions).push(attempt.answer.assumptions.iter().map(assumption).collect());
    }
    let bills = bills(events.into_iter().take(run.length as usize));
    let sum = |part: fn(&Amount) -> u64| {
        bills
            .iter()
            .map(|it| part(&it.2))
            .fold(0, u64::saturating_add)
    };
    context.spent = Some(policy::Cost {
        nano_usd: sum(|it| it.nano_usd),
        input_tokens: sum(|it| it.input_tokens),
        output_tokens: sum(|it| it.output_tokens),
    });
    Ok(context)
}

fn assumption(it: &Assumption) -> policy::Assumption {
    policy::Assumption {
        class: it.class.clone(),
        chosen: it.chosen.clone(),
        rejected: it.rejected.clone(),
        reason: it.reason.clone(),
        rollback: it.rollback.clone(),
    }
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
