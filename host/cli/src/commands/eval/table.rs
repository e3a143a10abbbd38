//! The scores, for a terminal.

use ringfence_eval::{Estimate, Score, Trial};

use crate::runs::{count, money, seconds};
use crate::terminal::{FAINT, Inert, STRONG};

pub(super) fn text(scores: &[Score], tasks: usize) -> String {
    let heading = format!("{}, with 95% intervals\n", count(tasks, "task"));
    scores.iter().fold(heading, |text, score| {
        text + &block(score, &scores[0].config)
    })
}

/// How many trials each configuration solved, with a row for each task. The trials are sorted by task.
pub(super) fn by_task(scores: &[Score], trials: &[Trial]) -> String {
    let row = |task: &str, cell: &dyn Fn(&str) -> String| {
        let padded = |Score { config, .. }: &Score| {
            let width = config.chars().count().max("10 of 10".len());
            format!("{:width$}  ", cell(config))
        };
        let cells: String = scores.iter().map(padded).collect();
        format!("{}\n", Inert(cells + task))
    };
    let rows = trials.chunk_by(|a, b| a.task == b.task).map(|of_task| {
        row(&of_task[0].task, &|config| {
            let own = of_task.iter().filter(|trial| trial.config == config);
            let solved = own.clone().filter(|trial| trial.solved == Some(true));
            format!("{} of {}", solved.count(), own.count())
        })
    });
    let heading = row("task", &str::to_owned);
    format!("{FAINT}{heading}{FAINT:#}{}", rows.collect::<String>())
}

fn block(score: &Score, first: &str) -> String {
    let share = |estimate: Estimate| {
        let trials = (estimate.mean * score.trials as f64).round();
        format!(
            "{trials} of {}: {}",
            score.trials,
            interval(estimate, percent)
        )
    };
    let points = |gain: Estimate| {
        format!(
            "{} points over {}",
            interval(gain, |share| format!("{:+.0}", share * 100.0)),
            Inert(first)
        )
    };
    let rows = [
        ("solved", Some(share(score.solved))),
        ("gain", score.gain.map(points)),
        ("falsely claimed", Some(share(score.falsely_claimed))),
        (
            "inconclusive",
            (score.inconclusive > 0)
                .then(|| format!("{}; see why above, and run this again", score.inconclusive)),
        ),
        ("cost per trial", Some(interval(score.usd, money))),
        ("time per trial", Some(interval(score.seconds, seconds))),
    ];
    let rows = rows
        .into_iter()
        .filter_map(|(label, value)| Some(format!("  {label:16} {}\n", value?)));
    format!(
        "\n{STRONG}{}{STRONG:#}\n{}",
        Inert(&score.config),
        rows.collect::<String>()
    )
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn interval(Estimate { mean, low, high }: Estimate, show: impl Fn(f64) -> String) -> String {
    format!(
        "{} {FAINT}({} to {}){FAINT:#}",
        show(mean),
        show(low),
        show(high)
    )
}
