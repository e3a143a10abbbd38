//! How the nights have gone, over every run in the journal.

mod text;

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use ringfence_journal::{Entry, Journal, JournalError, RunId};
use ringfence_record::{Ending, Event, Notice, Run, State, Verdict};
use serde::Serialize;

use crate::cost::{Cost, Costs};

/// A class belongs on the stop list once it was overturned this often, and at least every second time.
const MIN_OVERTURNS: usize = 2;

/// How the nights have gone. It displays as a page for a terminal.
#[derive(Default, Serialize)]
pub struct Stats {
    overturn_rate: BTreeMap<String, Overturns>,
    /// The classes that belong on the stop list and are not on the latest run's.
    suggested_stop_classes: Vec<String>,
    time_to_first_proof: Times,
    time_to_acceptance: Times,
    nights: Nights,
    regressions: Regressions,
    provider_waits: Waits,
    interventions: BTreeMap<&'static str, usize>,
    cost: Vec<Cost>,
}

#[derive(Default, Serialize)]
struct Overturns {
    made: usize,
    overturned: usize,
}

/// By the clock, from the start of an order's first run.
#[derive(Default, Serialize)]
struct Times {
    orders: usize,
    median_seconds: Option<f64>,
}

/// A night is a run up to its first ending. It finished if that was `ready`.
#[derive(Default, Serialize)]
struct Nights {
    total: usize,
    finished: usize,
}

#[derive(Default, Serialize)]
struct Regressions {
    /// Commits that the gates refused because a test of the base no longer passed.
    caught: usize,
    /// Accepted milestones that a person undid.
    reverted: usize,
}

#[derive(Default, Serialize)]
struct Waits {
    count: usize,
    seconds: f64,
}

/// Follows each order over its runs, until it is accepted or rejected.
#[derive(Default)]
struct Clocks {
    /// When each open order began, and whether it has had a proof.
    open: BTreeMap<String, (SystemTime, bool)>,
    to_proof: Vec<Duration>,
    to_acceptance: Vec<Duration>,
}

impl Stats {
    /// Of every run that can be read. `damaged` hears of the others.
    pub fn of(
        journal: &Journal,
        damaged: impl Fn(&RunId, &JournalError),
    ) -> ringfence_journal::Result<Self> {
        let (mut stats, mut clocks, mut costs) =
            (Self::default(), Clocks::default(), Costs::default());
        let mut stop_classes = Vec::new();
        for id in journal.runs()? {
            let (run, entries) = match journal.load_with_events(&id) {
                Err(error) if error.is_damage() => {
                    damaged(&id, &error);
                    continue;
                }
                loaded => loaded?,
            };
            let events = || entries.iter().map(|entry| &entry.event);
            let state = journal.state_of(&run);
            events().for_each(|event| stats.count(event));
            stats.count_run(&run, state, events());
            clocks.follow(&run, state, &entries);
            costs.add(events());
            stop_classes = run.start.stop_classes;
        }
        let is_often =
            |it: &Overturns| it.overturned >= MIN_OVERTURNS && 2 * it.overturned >= it.made;
        let missing = stats
            .overturn_rate
            .iter()
            .filter(|(class, it)| is_often(it) && !stop_classes.contains(class));
        Ok(Self {
            suggested_stop_classes: missing.map(|(class, _)| class.clone()).collect(),
            time_to_first_proof: Times::of(clocks.to_proof),
            time_to_acceptance: Times::of(clocks.to_acceptance),
            cost: costs.finish(),
            ..stats
        })
    }

    fn count(&mut self, event: &Event) {
        let intervention = match event {
            Event::Noted {
                notice: Notice::Waiting { wait, .. },
            } => {
                self.provider_waits.count += 1;
                self.provider_waits.seconds += wait.as_secs_f64();
                return;
            }
            Event::Gated(gated) | Event::Regated { gated, .. } => {
                self.regressions.caught += usize::from(
                    gated
                        .report
                        .findings
                        .iter()
                        .any(|it| it.rule == "gate/regression"),
                );
                return;
            }
            Event::Reverted { .. } => {
                self.regressions.reverted += 1;
                "revert"
            }
            Event::Resumed { .. } => "resume",
            Event::Raised { .. } | Event::Shared { .. } => "raise",
            Event::Ended {
                ending: Ending::Paused,
            } => "pause",
            Event::Ended {
                ending: Ending::Revoked,
            } => "revoke",
            Event::Reworked { .. } => "rework",
            Event::Overturned { .. } => "overturn",
            Event::Rejected { .. } => "reject",
            Event::Landing(landing) if landing.risk.is_some() => "risk",
            _ => return,
        };
        *self.interventions.entry(intervention).or_default() += 1;
    }

    fn count_run<'a>(
        &mut self,
        run: &Run,
        state: State,
        mut events: impl Iterator<Item = &'a Event>,
    ) {
        for assumed in &run.assumptions {
            let class = self
                .overturn_rate
                .entry(assumed.assumption.class.clone())
                .or_default();
            class.made += 1;
            class.overturned += usize::from(assumed.overturned.is_some());
        }
        // A host that died left no ending, and somebody had to resume its run.
        let ending = events.find(|event| match event {
            Event::Ended { ending } => !matches!(ending, Ending::Planned | Ending::Superseded(_)),
            Event::Resumed { .. } => !run.start.plan_only,
            _ => false,
        });
        if ending.is_some() || state == State::Inconclusive {
            self.nights.total += 1;
            self.nights.finished += usize::from(matches!(
                ending,
                Some(Event::Ended {
                    ending: Ending::Ready
                })
            ));
        }
    }
}

impl Clocks {
    fn follow(&mut self, run: &Run, state: State, entries: &[Entry<Event>]) {
        let order = &run.start.order.id;
        let (began, has_proof) = self
            .open
            .entry(order.clone())
            .or_insert((entries[0].at, false));
        let since = |entry: &Entry<Event>| entry.at.duration_since(*began).unwrap_or_default();
        let proves = |entry: &&Entry<Event>| match &entry.event {
            Event::Gated(it) => it.report.verdict == Verdict::Pass && !it.red_to_green.is_empty(),
            _ => false,
        };
        if let Some(proof) = entries.iter().find(proves).filter(|_| !*has_proof) {
            *has_proof = true;
            self.to_proof.push(since(proof));
        }
        let accepted = entries
            .iter()
            .rfind(|entry| matches!(entry.event, Event::Accepted { .. }));
        self.to_acceptance
            .extend(accepted.filter(|_| state == State::Accepted).map(since));
        if run.is_closed() {
            self.open.remove(order);
        }
    }
}

impl Times {
    fn of(mut times: Vec<Duration>) -> Self {
        times.sort();
        let middle = times
            .get(times.len().saturating_sub(1) / 2)
            .zip(times.get(times.len() / 2));
        Self {
            orders: times.len(),
            median_seconds: middle.map(|(low, high)| (*low + *high).as_secs_f64() / 2.0),
        }
    }
}
