//! Asks a policy for its step after each attempt, and after each review.

use ringfence_runtime::policy::{
    self, Assumption, Attempt, Context, Cost, Opinion, Progress, Review, Stage, Step,
};
use ringfence_runtime::{Role, Verdict};
use serde::Deserialize;

use super::case::{Case, Named};
use super::transcript::{flags, name};
use super::{CaseError, CaseRun, CaseRunner, Input};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct History {
    stage: Named<Stage>,
    fix_rounds: u32,
    roles: Vec<Named<Role>>,
    may_split: bool,
    attempts: Vec<Made>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Made {
    verdict: Named<Verdict>,
    #[serde(default)]
    failures: Vec<String>,
    /// The default differs from every other attempt's.
    fingerprint: Option<String>,
    review: Option<Named<Opinion>>,
    #[serde(default)]
    findings: u32,
    #[serde(default)]
    changed: Vec<String>,
    #[serde(default)]
    assumptions: Vec<Assumption>,
    /// By the run, up to this attempt's end.
    #[serde(default)]
    usd: f64,
}

impl Default for History {
    fn default() -> Self {
        Self {
            stage: Named(Stage::Code),
            fix_rounds: ringfence_config::Mandate::default().fix_rounds,
            roles: vec![Named(Role::Worker), Named(Role::Reviewer)],
            may_split: false,
            attempts: Vec::new(),
        }
    }
}

impl Input for History {
    fn play(self, case: &Case, runner: &CaseRunner, run: &mut CaseRun) -> Result<(), CaseError> {
        let (plugin, settings) = (&runner.plugin, case.settings.to_json());
        let demands = policy::describe(plugin, &settings)?;
        let roles = Vec::from_iter(demands.roles.iter().map(name)).join(", ");
        let independent = flags([(demands.independent, "an independent reviewer")]);
        run.transcript
            .line(format_args!("needs the roles [{roles}]{independent}"));

        let mut progress = Progress {
            stage: self.stage.0,
            attempts: Vec::new(),
            rounds_left: self.fix_rounds,
            roles: self.roles.iter().map(|role| role.0).collect(),
            may_split: self.may_split,
        };
        let mut ask = |after: String, progress: &Progress, context: &Context| {
            let (step, _) = policy::decide(plugin, &settings, progress, context.clone())?;
            run.transcript
                .line(format_args!("{after}: {}", words(step)));
            Ok::<_, CaseError>(())
        };
        let mut context = Context::default();
        for (index, mut made) in self.attempts.into_iter().enumerate() {
            made.failures.sort();
            made.changed.sort();
            context.changed_paths.push(made.changed);
            context.assumptions.push(made.assumptions);
            context.spent = Some(Cost {
                nano_usd: (made.usd * 1e9).round() as u64,
                input_tokens: 0,
                output_tokens: 0,
            });
            progress.attempts.push(Attempt {
                fingerprint: made.fingerprint.unwrap_or(format!("#{index}")),
                verdict: made.verdict.0,
                failures: made.failures,
                review: None,
            });
            ask(
                format!("after attempt {} ({})", index + 1, name(made.verdict.0)),
                &progress,
                &context,
            )?;
            if let Some(Named(opinion)) = made.review {
                let findings = made.findings;
                progress.attempts[index].review = Some(Review { opinion, findings });
                ask(
                    format!("after its review ({})", name(opinion)),
                    &progress,
                    &context,
                )?;
            }
            progress.rounds_left = progress.rounds_left.saturating_sub(1);
        }
        Ok(())
    }
}

fn words(step: Step) -> String {
    match step {
        Step::Review(role) => format!("review by the {}", name(role)),
        Step::Ready(index) => format!("ready with attempt {}", u64::from(index) + 1),
        Step::GiveUp(verdict) => format!("give up with {}", name(verdict)),
        Step::Stop(reason) => format!("stop, since {reason}"),
        Step::Fix | Step::ChangeApproach | Step::Split => name(step),
    }
}
