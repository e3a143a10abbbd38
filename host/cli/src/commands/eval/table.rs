//! The scores, for a terminal.

use ringfence_eval::{Estimate, Score};

use crate::runs::{count, money, seconds};
use crate::terminal::{FAINT, Inert, STRONG};

pub(super) fn text(scores: &[Score], tasks: usize) -> String {
    let heading = format!("{}, with 95% intervals\n", count(tasks, "task"));
    scores.iter().fold(heading, |text, score| {
        text + &block(score, &scores[0].config)
    })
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
