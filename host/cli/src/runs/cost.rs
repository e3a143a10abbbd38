//! What model calls cost, for each role and model.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use ringfence_gateway::Charge;
use ringfence_run::record::{Call, Event, role_name};
use serde::Serialize;

use super::{count, money};

#[derive(Serialize)]
pub(crate) struct Cost {
    role: &'static str,
    /// As the replies name it.
    model: String,
    calls: usize,
    usd: f64,
    input_tokens: u64,
    output_tokens: u64,
}

/// Sums over any number of runs.
#[derive(Default)]
pub(crate) struct Costs(BTreeMap<(&'static str, String), (usize, Charge)>);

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
        let (calls, sum) = self
            .0
            .entry((
                role_name(call.role),
                answered_by.unwrap_or(&call.model).clone(),
            ))
            .or_default();
        *calls += 1;
        sum.nano_usd = sum.nano_usd.saturating_add(charge.nano_usd);
        sum.input_tokens = sum.input_tokens.saturating_add(charge.input_tokens);
        sum.output_tokens = sum.output_tokens.saturating_add(charge.output_tokens);
    }

    pub(crate) fn finish(self) -> Vec<Cost> {
        let cost = |(
            (role, model),
            (
                calls,
                Charge {
                    nano_usd,
                    input_tokens,
                    output_tokens,
                },
            ),
        )| Cost {
            role,
            model,
            calls,
            usd: nano_usd as f64 / 1e9,
            input_tokens,
            output_tokens,
        };
        self.0.into_iter().map(cost).collect()
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            role,
            model,
            input_tokens,
            output_tokens,
            ..
        } = self;
        let (usd, calls) = (money(self.usd), count(self.calls, "call"));
        write!(
            out,
            "{role}, `{model}`: {usd} for {calls} ({input_tokens} tokens in, {output_tokens} out)"
        )
    }
}
