//! Seeded schedules of concurrent calls, outages and crashes, against a server that keeps its own bill.
//!
//! The ledger is a run's own, and each life after a crash opens it anew.
//! A seed fixes the budget, the calls, each one's fate and the crashes. How threads interleave is left open.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use fastrand::Rng;
use ringfence_gateway::{CallError, Gateway, Left, Model};
use ringfence_journal::{Claim, Journal, RunId};
use ringfence_record::Event;
use ringfence_runtime::chat::{Message, Usage};

use crate::support::replies::{self, error};
use crate::support::{
    Accounts, PROVIDERS, Reply, Seen, Server, Step, cost, prepare, project, saying, table,
};

const SCHEDULES: u64 = 500;

/// What the server charged for each attempt, reported or not, by the number of its call.
type Bills = Mutex<BTreeMap<u64, Vec<Usage>>>;

/// A call's number stands between marks in its prompt. Its schedule is that number over 100.
fn number(request: &str) -> u64 {
    request.split('#').nth(1).unwrap().parse().unwrap()
}

fn serve(provider: &str, seen: &Seen, bills: &Bills) -> Reply {
    let (call, mut bills) = (number(&seen.body.to_string()), bills.lock().unwrap());
    let attempts = bills.entry(call).or_default();
    let mut random = Rng::with_seed(call * 100 + attempts.len() as u64);
    // A text counts alike in each request, and for half of the schedules as a token a byte.
    let total = seen.bytes / [1, 1, 3, 5][call as usize / 100 % 4];
    // Half the time as dear as can be: at the dearest rate, and all of the cap.
    let (cap, dearest) = (replies::cap(seen), random.bool());
    let output = if dearest { cap } else { random.u64(1..=cap) };
    let cache_read = if dearest { 0 } else { random.u64(..total) };
    let cache_write = if dearest && provider != "gemini" {
        total
    } else {
        0
    };
    let usage = Usage {
        input: total - cache_read - cache_write,
        cache_read,
        cache_write,
        output,
    };
    let answer = Reply::events(replies::events(provider, usage));
    let (billed, reply) = match random.u8(..10) {
        0 => (false, error(429, "rate_limit_error")),
        1 => (true, error(504, "timeout_error")),
        4 => (false, error(529, "overloaded_error")),
        2 => (true, answer.after(2, Step::Cut)),
        3 => (
            true,
            answer
                .clone()
                .chunked(&answer.text().replace("\"usage", "\"other"), 9999),
        ),
        _ => (true, answer.clone().chunked(&answer.text(), 9999)),
    };
    let nothing = Usage {
        input: 0,
        cache_read: 0,
        cache_write: 0,
        output: 0,
    };
    attempts.push(if billed { usage } else { nothing });
    reply
}

/// One schedule, on an order of its own.
struct Schedule<'a> {
    seed: u64,
    folder: &'a Path,
    /// Stays open throughout, as a crashed process leaves the journal's log unmerged.
    journal: &'a Journal,
    /// Counts the ways in which calls went.
    tally: &'a Mutex<BTreeMap<&'static str, u32>>,
}

impl Schedule<'_> {
    fn count(&self, what: &'static str) {
        *self.tally.lock().unwrap().entry(what).or_default() += 1;
    }

    /// The first life may crash at any write. The second resumes its run, or is a new run of the order.
    fn live(&self, model: &Model) -> (Left, Vec<RunId>) {
        let (mut random, id) = (Rng::with_seed(self.seed), &self.seed.to_string());
        let budget = Left {
            tokens: random.bool().then(|| random.u64(1000..16_000)),
            nano_usd: random.u64(2_000_000..60_000_000),
        };
        let (claim, mut runs) = (
            Claim {
                id,
                text: id,
                path: None,
            },
            Vec::new(),
        );
        for (life, writes) in [(0, random.u32(..15)), (1, u32::MAX)] {
            if runs.is_empty() || random.bool() {
                runs.push(
                    self.journal
                        .begin(
                            &claim,
                            &Accounts::start(id, budget),
                            &[],
                            |_| unreachable!(),
                        )
                        .unwrap(),
                );
            }
            let ledger = Accounts::open(self.folder, runs.last().unwrap(), writes);
            let gateway = Gateway::new(model.clone(), Arc::new(ledger), Arc::default());
            let gateway = &gateway.sleeping_with(drop);
            thread::scope(|scope| {
                for caller in 0..random.u64(1..=3) {
                    let number = self.seed * 100 + life * 10 + caller;
                    let mut question =
                        saying(&format!("#{number}#{}", "x".repeat(random.usize(..1000))));
                    let more = Message::User("y".repeat(random.usize(1..1000)));
                    scope.spawn(move || {
                        // The second request extends the first, and is bounded by it.
                        let answer = gateway.ask(&question).and_then(|first| {
                            question
                                .messages
                                .extend([Message::Assistant(first.reply.turn), more]);
                            gateway.ask(&question)
                        });
                        match answer {
                            Ok(_) => self.count("answered"),
                            Err(CallError::BudgetSpent { .. }) => self.count("budget spent"),
                            Err(CallError::Outage { .. }) => self.count("outage"),
                            Err(CallError::Ledger(_)) => self.count("crashed"),
                            Err(error) => panic!("seed {}: {error}", self.seed),
                        }
                    });
                }
            });
        }
        (budget, runs)
    }

    fn check_each_call(&self, runs: &[RunId], bills: &BTreeMap<u64, Vec<Usage>>) {
        let (mut attempts, mut billed) = (BTreeMap::<u64, usize>::new(), BTreeMap::new());
        for entry in runs
            .iter()
            .flat_map(|run| self.journal.events(run).unwrap())
        {
            match entry.event {
                Event::Calling(call) => {
                    let request = self.journal.get(&call.request).unwrap();
                    let number = number(str::from_utf8(&request).unwrap());
                    let attempt = attempts.entry(number).or_default();
                    // The process may have died before it sent this.
                    let bill = bills.get(&number).and_then(|it| it.get(*attempt));
                    billed.insert(call.ticket, bill.copied().map(cost));
                    *attempt += 1;
                    self.count(if call.cap < 1000 {
                        "lowered cap"
                    } else {
                        "full cap"
                    });
                }
                Event::Called {
                    ticket,
                    charged,
                    usage: Some(_),
                    ..
                } => {
                    assert_eq!(
                        Some(charged.nano_usd),
                        billed[&ticket],
                        "seed {}",
                        self.seed
                    );
                }
                _ => {}
            }
        }
    }

    fn run(&self, model: &Model, bills: &Bills) {
        let (seed, (budget, runs)) = (self.seed, self.live(model));
        let bills = bills.lock().unwrap();
        self.check_each_call(&runs, &bills);
        let billed = bills.range(seed * 100..(seed + 1) * 100);
        let billed = billed.flat_map(|(_, attempts)| attempts);
        let money: u64 = billed.clone().copied().map(cost).sum();
        let used: u64 = billed
            .map(|it| it.input + it.cache_read + it.cache_write + it.output)
            .sum();
        let spent = self.journal.spent_by_order(&runs[0]).unwrap().amount;
        let tokens = spent.input_tokens + spent.output_tokens;
        assert!(
            (money..=budget.nano_usd).contains(&spent.nano_usd),
            "seed {seed}"
        );
        assert!(
            (used..=budget.tokens.unwrap_or(u64::MAX)).contains(&tokens),
            "seed {seed}"
        );
    }
}

#[test]
fn spend_never_exceeds_the_budget_and_equals_the_bill_where_usage_is_reported() {
    let (bills, tally) = (Arc::<Bills>::default(), Mutex::default());
    thread::scope(|scope| {
        for (first, provider) in (0..).zip(PROVIDERS) {
            let (bills, tally, shared) = (&bills, &tally, bills.clone());
            let server = Server::new(move |seen| serve(provider, seen, &shared));
            let config = table(
                "main",
                provider,
                &server.url,
                "max-output-tokens = 1000\nretries = 1",
            );
            scope.spawn(move || {
                let (project, _folder) = project(&config);
                let (model, folder) = (prepare(&project).unwrap(), &project.host.repo.state_dir());
                let journal = &Journal::open(folder).unwrap();
                for seed in (first..SCHEDULES).step_by(PROVIDERS.len()) {
                    Schedule {
                        seed,
                        folder,
                        journal,
                        tally,
                    }
                    .run(&model, bills);
                }
            });
        }
    });
    let tally = tally.into_inner().unwrap();
    println!("{tally:?}");
    assert!(
        tally.len() == 6 && tally.values().all(|count| *count > 25),
        "{tally:?}"
    );
}
