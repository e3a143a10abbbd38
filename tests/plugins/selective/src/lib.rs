//! A policy that has only changes to `auth/` reviewed, and stops for any assumption.

use ringfence_sdk::policy::{self, Policy, Progress, Step, context};
use ringfence_sdk::{NoSettings, Role, Verdict};

struct Selective;
policy::export!(Selective);

impl Policy for Selective {
    type Settings = NoSettings;

    fn decide(_: &NoSettings, progress: &Progress) -> Step {
        let last = progress.attempts.len() - 1;
        if let Some(assumption) = context::assumptions(last).first() {
            let spent = context::spent().nano_usd;
            return Step::Stop(format!(
                "it chose {} for {spent} nanodollars",
                assumption.chosen
            ));
        }
        let is_risky = (context::changed_paths(last).iter()).any(|it| it.starts_with("auth/"));
        if progress.attempts[last].verdict == Verdict::Pass && !is_risky {
            return Step::Ready(last as u32);
        }
        progress.with_approval_of(Role::Reviewer)
    }
}
