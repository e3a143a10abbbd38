//! What model calls cost, for each role and model.

use std::collections::BTreeMap;
use std::fmt;

use ringfence_journal::Amount;
use ringfence_record::{Event, Spent, bills, role_name};
use serde::Serialize;

use crate::figures::{count, money};

#[derive(Serialize)]
pub(crate) struct Cost {
    role: &'static str,
    /// As the replies name it.
    model: String,
    calls: usize,
    #[serde(flatten)]
    spent: Spent,
}

/// Each call's amount by role and model, over any number of runs.
#[derive(Default)]
pub(crate) struct Costs(BTreeMap<(&'static str, String), Vec<Amount>>);

/// Of one run.
pub(crate) fn by_role_and_model<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<Cost> {
    let mut costs = Costs::default();
    costs.add(events);
    costs.finish()
}

impl Costs {
    pub(crate) fn add<'a>(&mut self, events: impl Iterator<Item = &'a Event>) {
        for (call, model, amount) in bills(events) {
            let key = (role_name(call.role), model.into());
            self.0.entry(key).or_default().push(amount);
        }
    }

    pub(crate) fn finish(self) -> Vec<Cost> {
        let costs = self.0.into_iter().map(|((role, model), amounts)| Cost {
            role,
            model,
            calls: amounts.len(),
            spent: amounts.into_iter().sum::<Amount>().into(),
        });
        costs.collect()
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            role, model, spent, ..
        } = self;
        let (usd, calls) = (money(spent.usd), count(self.calls, "call"));
        write!(
            out,
            "{role}, `{model}`: {usd} for {calls} ({})",
            tokens(*spent)
        )
    }
}

/// Input and output, in words.
pub fn tokens(spent: Spent) -> String {
    format!(
        "{} tokens in, {} out",
        spent.input_tokens, spent.output_tokens
    )
}
