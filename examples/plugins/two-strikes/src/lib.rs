//! A policy that stops for a person when one rule keeps blocking the work. Reviews only advise.

use ringfence_sdk::policy::{self, Policy, Progress, Step};

ringfence_sdk::settings! {
    struct Settings {
        /// How many attempts one rule may block.
        strikes: usize = 2,
    }
}

struct TwoStrikes;
policy::export!(TwoStrikes);

impl Policy for TwoStrikes {
    type Settings = Settings;

    fn decide(settings: &Settings, progress: &Progress) -> Step {
        let attempts = &progress.attempts;
        let strikes = |rule| {
            attempts
                .iter()
                .filter(|it| it.failures.contains(rule))
                .count()
        };
        let mut latest = attempts.last().into_iter().flat_map(|last| &last.failures);
        match latest.find(|&rule| strikes(rule) >= settings.strikes) {
            Some(rule) => Step::Stop(format!("{rule} has blocked {} attempts", strikes(rule))),
            None => progress.with_advice(),
        }
    }
}

#[cfg(test)]
mod tests {
    use ringfence_sdk::policy::testing::{after, failed};

    use super::*;

    #[test]
    fn different_failures_are_no_strikes() {
        let progress = after([failed("text/bom"), failed("syntax/json")]);
        assert_eq!(
            TwoStrikes::decide(&Settings::default(), &progress),
            Step::Fix
        );
    }
}
