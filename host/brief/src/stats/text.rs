//! The figures, for people.

use std::fmt::{self, Display};

use super::{Stats, Times};
use crate::figures::{count, seconds};
use crate::style::{HINT, Inert, STRONG};

impl Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (nights, regressions, waits) = (&self.nights, &self.regressions, &self.provider_waits);
        let waited = seconds(waits.seconds);
        let overturns = self
            .overturn_rate
            .iter()
            .map(|(class, it)| format!("{class}: {}", share(it.overturned, it.made)));
        let interventions = self
            .interventions
            .iter()
            .map(|(kind, times)| format!("{kind}: {times}"));
        let rows: [(_, Vec<_>); _] = [
            (
                "Nights that finished",
                vec![share(nights.finished, nights.total)],
            ),
            (
                "Time to first proof",
                vec![self.time_to_first_proof.to_string()],
            ),
            (
                "Time to acceptance",
                vec![self.time_to_acceptance.to_string()],
            ),
            (
                "Regressions",
                vec![format!(
                    "{} caught by the gates, {} reverted later",
                    regressions.caught, regressions.reverted
                )],
            ),
            (
                "Provider waits",
                vec![format!("{}, {waited} in all", waits.count)],
            ),
            ("Interventions", interventions.collect()),
            ("Overturned", overturns.collect()),
            ("Cost", self.cost.iter().map(ToString::to_string).collect()),
        ];
        for (label, values) in rows {
            writeln!(
                out,
                "{STRONG}{label:22}{STRONG:#}{}",
                Inert(values.first().map_or("none", String::as_str))
            )?;
            values
                .iter()
                .skip(1)
                .try_for_each(|value| writeln!(out, "{:22}{}", "", Inert(value)))?;
        }
        self.suggested_stop_classes.iter().try_for_each(|class| {
            writeln!(out, "{HINT}hint:{HINT:#} `{}` is often overturned; add it to `stop` under [mandate], and runs will stop for it", Inert(class))
        })
    }
}

impl Display for Times {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.median_seconds {
            Some(median) => write!(
                out,
                "{}, the median of {}",
                seconds(median),
                count(self.orders, "order")
            ),
            None => write!(out, "none yet"),
        }
    }
}

fn share(part: usize, whole: usize) -> String {
    match (100 * part).checked_div(whole) {
        Some(percent) => format!("{part} of {whole} ({percent}%)"),
        None => "none yet".into(),
    }
}
