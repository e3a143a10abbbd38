//! Rates and means with 95% intervals. Trials of one task are alike, so the task is the unit.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Trial;

/// The standard normal's 97.5th percentile.
const Z: f64 = 1.959_964;
const RESAMPLES: usize = 2_000;

/// How one configuration did.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// Its name.
    pub config: String,
    /// How many trials it had.
    pub trials: usize,
    /// How many of those could not be judged. They count as not solved.
    pub inconclusive: usize,
    /// The share of trials that the judge passed.
    pub solved: Estimate,
    /// The share that ended ready, and that the judge failed.
    pub falsely_claimed: Estimate,
    /// US dollars for one trial.
    pub usd: Estimate,
    /// Seconds for one trial.
    pub seconds: Estimate,
    /// Its share solved less the first configuration's, task by task. The first has none.
    pub gain: Option<Estimate>,
}

/// A mean over tasks, and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// What was measured.
    pub mean: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Score {
    /// One for each of these configurations, all of which had the same tasks.
    pub fn of_each<'a>(configs: impl IntoIterator<Item = &'a str>, trials: &[Trial]) -> Vec<Self> {
        let mut first = None;
        let score = |config: &str| {
            let own: Vec<_> = trials
                .iter()
                .filter(|trial| trial.config == config)
                .collect();
            let solved = by_task(&own, |trial| f64::from(trial.solved == Some(true)));
            let gains = |first: &Vec<f64>| {
                solved
                    .iter()
                    .zip(first)
                    .map(|(own, first)| own - first)
                    .collect::<Vec<_>>()
            };
            let gain = first
                .as_ref()
                .map(gains)
                .map(|gains| Estimate::of_gain(&gains));
            first.get_or_insert_with(|| solved.clone());
            Self {
                config: config.into(),
                trials: own.len(),
                inconclusive: own.iter().filter(|trial| trial.solved.is_none()).count(),
                solved: Estimate::of_share(&solved),
                falsely_claimed: Estimate::of_share(&by_task(&own, |trial| {
                    f64::from(trial.is_falsely_claimed())
                })),
                usd: Estimate::of_mean(&by_task(&own, |trial| trial.usd)),
                seconds: Estimate::of_mean(&by_task(&own, |trial| trial.seconds)),
                gain,
            }
        };
        configs.into_iter().map(score).collect()
    }
}

impl Estimate {
    /// Wilson's interval, which also holds where all tasks or none are solved.
    fn of_share(shares: &[f64]) -> Self {
        let (mean, tasks) = (mean(shares), shares.len() as f64);
        let weight = Z * Z / tasks;
        let centre = mean + weight / 2.0;
        let reach = Z * ((mean * (1.0 - mean) + weight / 4.0) / tasks).sqrt();
        let [low, high] =
            [centre - reach, centre + reach].map(|end| (end / (1.0 + weight)).clamp(0.0, 1.0));
        Self { mean, low, high }
    }

    /// For differences of shares. Two tasks are made up, half a win, half a loss and a tie, so that
    /// a few tasks that happen to agree do not pass for certainty.
    fn of_gain(gains: &[f64]) -> Self {
        let (mean, tasks) = (mean(gains), gains.len() as f64 + 2.0);
        let centre = gains.iter().sum::<f64>() / tasks;
        let squares = gains.iter().map(|gain| gain * gain).sum::<f64>() + 1.0;
        let reach = Z * ((squares / tasks - centre * centre) / tasks).sqrt();
        Self {
            mean,
            low: (centre - reach).clamp(-1.0, mean),
            high: (centre + reach).clamp(mean, 1.0),
        }
    }

    /// The percentile bootstrap, with a fixed seed.
    fn of_mean(values: &[f64]) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let mut resample = || {
            mean(
                &values
                    .iter()
                    .map(|_| values[random.usize(..values.len())])
                    .collect::<Vec<_>>(),
            )
        };
        let mut means: Vec<_> = (0..RESAMPLES).map(|_| resample()).collect();
        means.sort_by(f64::total_cmp);
        Self {
            mean: mean(values),
            low: means[RESAMPLES / 40],
            high: means[RESAMPLES - 1 - RESAMPLES / 40],
        }
    }
}

/// The mean of each task's trials, in the order of the tasks' ids.
fn by_task(trials: &[&Trial], value: impl Fn(&Trial) -> f64) -> Vec<f64> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for trial in trials {
        values.entry(&trial.task).or_default().push(value(trial));
    }
    values.values().map(|values| mean(values)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(estimate: Estimate) -> [f64; 2] {
        [estimate.low, estimate.high].map(|end| (end * 1000.0).round() / 1000.0)
    }

    #[test]
    fn a_share_has_wilsons_interval() {
        let shares = |solved, tasks| {
            (0..tasks)
                .map(|task| f64::from(task < solved))
                .collect::<Vec<_>>()
        };
        assert_eq!(ends(Estimate::of_share(&shares(0, 10))), [0.0, 0.278]);
        assert_eq!(ends(Estimate::of_share(&shares(5, 10))), [0.237, 0.763]);
        assert_eq!(ends(Estimate::of_share(&shares(81, 263))), [0.255, 0.366]);
    }

    #[test]
    fn equal_configurations_seldom_seem_to_differ_however_few_the_tasks() {
        let mut random = fastrand::Rng::with_seed(5);
        for tasks in [1, 2, 3, 5, 10, 30] {
            let differs = |_: &usize| {
                let gain = |_| f64::from(random.bool()) - f64::from(random.bool());
                let estimate = Estimate::of_gain(&Vec::from_iter((0..tasks).map(gain)));
                estimate.low > 0.0 || estimate.high < 0.0
            };
            assert!((0..2000).filter(differs).count() < 160, "{tasks}");
        }
        assert!(Estimate::of_gain(&[1.0; 6]).low > 0.0);
    }

    #[test]
    fn a_means_interval_holds_the_true_one_about_95_times_in_100() {
        let mut random = fastrand::Rng::with_seed(3);
        let covers = |_: &usize| {
            let estimate = Estimate::of_mean(&(0..30).map(|_| random.f64()).collect::<Vec<_>>());
            (estimate.low..=estimate.high).contains(&0.5)
        };
        assert!((88..=99).contains(&(0..100).filter(covers).count()));
    }
}
