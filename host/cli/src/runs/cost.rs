//! What model calls cost, for each role and model.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use ringfence_gateway::Charge;
use ringfence_journal::Amount;
use ringfence_run::record::{Call, Event, Spent, amount, role_name};
use serde::Serialize;

use super::{count, money};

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
    /// A call that never ended counts as reserved, as it does against the budget.
    pub(crate) fn add<'a>(&mut self, events: impl Iterator<Item = &'a Event>) {
        let mut open = HashMap::new();
        for event in events {
            match event {
                Event::Calling(call) => drop(open.insert(call.ticket, call)),
                Event::Called {
                    ticket,
                    charged,
                    answered_by,
                    ..
                } => {
                    if let Some(call) = open.remove(ticket) {
                        self.charge(call, answered_by.as_ref(), *charged);
                    }
                }
                _ => {}
            }
        }
        open.into_values()
            .for_each(|call| self.charge(call, None, call.reserved));
    }

    fn charge(&mut self, call: &Call, answered_by: Option<&String>, charge: Charge) {
        let model = answered_by.unwrap_or(&call.model).clone();
        let amounts = self.0.entry((role_name(call.role), model)).or_default();
        amounts.push(amount(charge));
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

pub(crate) fn tokens(spent: Spent) -> String {
    format!(
        "{} tokens in, {} out",
        spent.input_tokens, spent.output_tokens
    )
}
