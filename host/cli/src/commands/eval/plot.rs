//! The scores as a picture: a panel for each measure, and in it a dot with its interval for each configuration.

use minijinja::value::Serde;
use minijinja::{Environment, Value};
use ringfence_eval::{Estimate, Score};
use serde::Serialize;

use super::table::percent;
use crate::runs::{count, money, seconds};
use crate::terminal::Inert;

#[derive(Serialize)]
struct Plot {
    tasks: String,
    labels: Vec<Label>,
    panels: [Panel; 4],
}

#[derive(Serialize)]
struct Label {
    name: String,
    /// Trials that could not be judged would else pass for unsolved ones.
    caveat: String,
}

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

pub(super) fn svg(scores: &[Score], tasks: usize) -> String {
    let each = |of: fn(&Score) -> Estimate| Vec::from_iter(scores.iter().map(of));
    let plot = Plot {
        tasks: count(tasks, "task"),
        labels: scores.iter().map(Label::of).collect(),
        panels: [
            Panel::new("Solved", each(|it| it.solved), &[1.0], percent),
            Panel::new(
                "Falsely claimed",
                each(|it| it.falsely_claimed),
                &[1.0],
                percent,
            ),
            Panel::new("Cost per trial", each(|it| it.usd), &[0.01], money),
            Panel::new(
                "Time per trial",
                each(|it| it.seconds),
                &[1.0, 60.0, 3600.0],
                seconds,
            ),
        ],
    };
    // The name's ending is what turns escaping on.
    let (name, template) = ("plot.xml", include_str!("plot.svg.jinja"));
    let picture = Environment::new().render_named_str(name, template, Value::from(Serde(&plot)));
    picture.expect("the template fits all scores")
}

impl Label {
    fn of(score: &Score) -> Self {
        Self {
            name: Inert(&score.config).to_string(),
            caveat: match score.inconclusive {
                0 => String::new(),
                trials => format!("{} inconclusive", count(trials, "trial")),
            },
        }
    }
}

impl Panel {
    /// Its axis ends at a round number of one of these `units`, which rise.
    fn new(
        title: &'static str,
        estimates: Vec<Estimate>,
        units: &[f64],
        show: fn(f64) -> String,
    ) -> Self {
        let highest = estimates.iter().map(|it| it.high).fold(units[0], f64::max);
        let unit = units
            .iter()
            .rfind(|unit| **unit <= highest)
            .unwrap_or(&units[0]);
        let step = unit * 10f64.powf((highest / unit).log10().floor());
        let end = (highest / step).ceil() * step;
        let row = |Estimate { mean, low, high }| Row {
            value: show(mean),
            place: Estimate {
                mean: mean / end,
                low: low / end,
                high: high / end,
            },
        };
        Self {
            title,
            end: show(end),
            rows: estimates.into_iter().map(row).collect(),
        }
    }
}
