//! The scores as a picture: a panel for each measure, and in it a dot with its interval for each configuration.

use std::time::Duration;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use ringfence_eval::{Estimate, Score};
use serde::Serialize;

use super::table::percent;
use crate::runs::{duration, money};
use crate::terminal::Inert;

#[derive(Serialize)]
struct Panel {
    title: &'static str,
    /// The value at the axis's right end. It starts at zero.
    end: String,
    rows: Vec<Row>,
}

/// Places are shares of the axis.
#[derive(Serialize)]
struct Row {
    value: String,
    #[serde(flatten)]
    place: Estimate,
}

pub(super) fn svg(scores: &[Score]) -> String {
    let panel = |title, least_end: f64, of: fn(&Score) -> Estimate, show: fn(f64) -> String| {
        let end = scores
            .iter()
            .map(|score| of(score).high)
            .fold(least_end, f64::max);
        let row = |Estimate { mean, low, high }| Row {
            value: show(mean),
            place: Estimate {
                mean: mean / end,
                low: low / end,
                high: high / end,
            },
        };
        Panel {
            title,
            end: show(end),
            rows: scores.iter().map(of).map(row).collect(),
        }
    };
    let panels = [
        panel("Solved", 1.0, |score| score.solved, percent),
        panel(
            "Falsely claimed",
            1.0,
            |score| score.falsely_claimed,
            percent,
        ),
        panel("Cost per trial", 0.01, |score| score.usd, money),
        panel(
            "Time per trial",
            1.0,
            |score| score.seconds,
            |seconds| duration(Duration::from_secs_f64(seconds)),
        ),
    ];
    let names: Vec<_> = scores
        .iter()
        .map(|score| Inert(&score.config).to_string())
        .collect();
    let longest = names.iter().map(|name| name.chars().count()).max();
    let values = context! { panels => Value::from(Serde(&panels)), names => Value::from(Serde(&names)), longest => longest };
    // The name's ending is what turns escaping on.
    let picture =
        Environment::new().render_named_str("plot.xml", include_str!("plot.svg.jinja"), values);
    picture.expect("the template fits all scores")
}
