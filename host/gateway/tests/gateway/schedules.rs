//! Seeded schedules of concurrent calls, outages and crashes, against a server that keeps its own bill.
//!
//! A seed fixes the budget, the calls, each one's fate and the crashes. How threads interleave is left open.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;

use fastrand::Rng;
use ringfence_gateway::{CallError, Model};
use ringfence_runtime::chat::Usage;

use crate::support::replies::{self, error};
use crate::support::{
    Book, PROVIDERS, Reply, Rig, Seen, Server, Step, cost, prepare, project, saying, table,
};

const SCHEDULES: u64 = 1000;

/// What the server charged for each attempt, reported or not, by the number of its call.
type Bills = Mutex<BTreeMap<u64, Vec<Usage>>>;

/// A call's number stands between marks in its prompt. Its schedule is that number over 100.
fn number(request: &str) -> u64 {
    request.split('#').nth(1).unwrap().parse().unwrap()
}

fn serve(provider: &str, seen: &Seen, bills: &Bills) -> Reply {
    let (call, mut bills) = (number(&seen.body.to_string()), bills.lock().unwrap());
    let attempts = bills.entry(call).or_default();
    let mut random = Rng::with_seed(call * 10 + attempts.len() as u64);
    // Half the time as dear as can be: a token a byte, at the dearest rate, and all of the cap.
    let (cap, dearest) = (replies::cap(seen), random.bool());
    let (total, output) = match dearest {
        true => (seen.bytes, cap),
        false => (random.u64(1..=seen.bytes), random.u64(1..=cap)),
    };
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
        1 => (true, error(503, "server_error")),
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

/// Runs one schedule, and counts the ways in which its calls went.
fn run(seed: u64, model: &Model, bills: &Bills, tally: &Mutex<BTreeMap<&str, u32>>) {
    let mut random = Rng::with_seed(seed);
    let tokens = random.bool().then(|| random.u64(1000..16_000));
    let book = Book::new(random.u64(2_000_000..40_000_000), tokens);
    let count = |what| *tally.lock().unwrap().entry(what).or_default() += 1;
    // The first life may crash at any write to the ledger. The second goes on from what that left.
    for (life, writes) in [(0, random.u32(..10)), (1, u32::MAX)] {
        book.pages().writes_left = writes;
        let gateway = &Rig::with(model.clone(), book.clone()).gateway;
        thread::scope(|scope| {
            for caller in 0..random.u64(1..=3) {
                let padding = "x".repeat(random.usize(..1000));
                let question = saying(&format!("#{}#{padding}", seed * 100 + life * 10 + caller));
                scope.spawn(move || match gateway.ask(&question) {
                    Ok(_) => count("answered"),
                    Err(CallError::BudgetSpent { .. }) => count("budget spent"),
                    Err(CallError::Outage { .. }) => count("outage"),
                    Err(CallError::Ledger(_)) => count("crashed"),
                    Err(error) => panic!("seed {seed}: {error}"),
                });
            }
        });
    }
    let (pages, bills) = (book.pages(), bills.lock().unwrap());
    let mut attempts = BTreeMap::<u64, usize>::new();
    for (call, end) in &pages.calls {
        let attempt = attempts.entry(number(&call.request)).or_default();
        let billed = cost(bills[&number(&call.request)][*attempt]);
        *attempt += 1;
        if let Some(end) = end.as_ref().filter(|end| end.usage.is_some()) {
            assert_eq!(end.charged.nano_usd, billed, "seed {seed}");
        }
        count(if call.cap < 1000 {
            "lowered cap"
        } else {
            "full cap"
        });
    }
    let billed = bills
        .range(seed * 100..(seed + 1) * 100)
        .flat_map(|(_, attempts)| attempts);
    let money: u64 = billed.clone().copied().map(cost).sum();
    let used: u64 = billed
        .map(|it| it.input + it.cache_read + it.cache_write + it.output)
        .sum();
    let spent = pages.spent();
    assert!(
        money <= spent.0 && spent.0 <= pages.budget.nano_usd,
        "seed {seed}"
    );
    assert!(
        used <= spent.1 && spent.1 <= tokens.unwrap_or(u64::MAX),
        "seed {seed}"
    );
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
            let (project, folder) = project(&config);
            let model = prepare(&project).unwrap();
            let seeds = (first..SCHEDULES).step_by(PROVIDERS.len());
            scope.spawn(move || {
                seeds.for_each(|seed| run(seed, &model, bills, tally));
                drop(folder);
            });
        }
    });
    let tally = tally.into_inner().unwrap();
    println!("{tally:?}");
    assert!(
        tally.len() == 6 && tally.values().all(|count| *count > 50),
        "{tally:?}"
    );
}
