//! A run's calls wait out what passes by itself, and nothing else.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant, SystemTime};

use ringfence_gateway::{CallError, Gateway, Notice, Waits};
use serde_json::json;

use crate::support::replies::{self, USAGE, error};
use crate::support::{Reply, Rig, Server, Step, cost, post, prepare, project, table};

const CHAT: &str = "openai-chat";

fn waiting(rig: &Rig) -> Gateway {
    rig.gateway.clone().waiting(Arc::default())
}

/// Fails so many requests of any kind, and then works.
fn failing(count: u32, failure: Reply) -> Server {
    let turn = AtomicU32::new(0);
    Server::new(move |_| match turn.fetch_add(1, SeqCst) < count {
        true => failure.clone(),
        false => replies::answer(CHAT),
    })
}

fn outages(rig: &Rig) -> Vec<(SystemTime, bool)> {
    let notices = rig.book.pages().notices.clone().into_iter();
    let outage = |notice| match notice {
        Notice::Outage(it) => Some((it.until, it.is_stated)),
        _ => None,
    };
    notices.filter_map(outage).collect()
}

#[test]
fn an_outage_or_a_rate_limit_is_waited_out_for_nothing() {
    for failure in [
        error(529, "overloaded_error"),
        error(500, "api_error"),
        error(429, "rate_limit_error"),
        Reply::new(503, "<html>"),
    ] {
        let rig = Rig::new(CHAT, &failing(12, failure), "");
        waiting(&rig).greet().unwrap();
        assert_eq!(rig.book.pages().spent().0, cost(USAGE));
        assert_eq!(outages(&rig).len(), 1);
    }
}

#[test]
fn a_failure_that_may_be_billed_is_not_repeated_while_the_server_is_down() {
    let rig = Rig::new(CHAT, &failing(12, Reply::new(502, "<html>")), "");
    waiting(&rig).greet().unwrap();
    let calls = rig.book.settled();
    assert_eq!(calls.len(), 2);
    assert_eq!(calls[0].1.charged, calls[0].0.reserved);
}

#[test]
fn a_quota_is_waited_for_only_until_a_stated_reset_within_the_limit() {
    let quota = |message: &str| {
        Reply::new(
            429,
            json!({ "error": { "code": "insufficient_quota", "message": message } }),
        )
    };
    let rig = Rig::new(CHAT, &failing(1, quota("Try again in 3h.")), "");
    waiting(&rig).greet().unwrap();
    let [(until, true)] = outages(&rig)[..] else {
        panic!("it says no time")
    };
    assert!(
        (10_700..=10_800).contains(&until.duration_since(SystemTime::now()).unwrap().as_secs())
    );
    assert!((10_700..=10_800).contains(&rig.book.pages().slept.as_secs()));

    for failure in [
        quota("Try again in 9h."),
        quota("Add credit."),
        Reply::new(200, "<html>"),
    ] {
        let rig = Rig::new(CHAT, &failing(1, failure), "retries = 0");
        assert!(matches!(
            waiting(&rig).greet(),
            Err(CallError::Outage { .. })
        ));
        assert!(rig.book.pages().slept.is_zero());
    }
}

#[test]
fn waiting_ends_at_its_limit_and_the_next_order_does_not_begin_it_anew() {
    let server = failing(u32::MAX, error(503, "overloaded_error"));
    let (project, _folder) = project(&table(
        "main",
        CHAT,
        &server.url,
        "retries = 0\nmax-wait = '10m'",
    ));
    let model = prepare(&project).unwrap();
    for expected in [540..=600, 0..=0] {
        let rig = Rig::with(model.clone(), crate::support::Book::new(u64::MAX, None));
        assert!(matches!(
            waiting(&rig).greet(),
            Err(CallError::Outage { .. })
        ));
        assert!(expected.contains(&rig.book.pages().slept.as_secs()));
    }
}

#[test]
fn the_first_of_a_model_and_its_fallback_to_come_back_serves() {
    for (failures, expected) in [([3, 99], "main"), ([99, 3], "spare")] {
        let [main, spare] = failures.map(|count| failing(count, error(503, "overloaded_error")));
        let rig = Rig::configured(
            &(table("main", CHAT, &main.url, "retries = 0\nfallback = 'spare'")
                + &table("spare", CHAT, &spare.url, "retries = 0")),
        );
        let gateway = waiting(&rig);
        assert_eq!([0, 1].map(|_| gateway.greet().unwrap().name), [expected; 2]);
    }
}

#[test]
fn waiting_puts_the_deadline_off() {
    let rig = Rig::new(
        CHAT,
        &failing(1, error(429, "rate_limit_error").header("retry-after", "3")),
        "",
    );
    let waits = Arc::<Waits>::default();
    let gateway = rig
        .gateway
        .clone()
        .sleeping_with(std::thread::sleep)
        .waiting(waits.clone());
    gateway
        .until(Instant::now() + Duration::from_secs(2))
        .greet()
        .unwrap();
    assert!(waits.total() >= Duration::from_secs(3));
}

/// Gives this to so many calls, while its list of models works.
fn failing_calls(count: u32, failure: Reply) -> Server {
    let turn = AtomicU32::new(0);
    Server::new(
        move |seen| match seen.bytes > 0 && turn.fetch_add(1, SeqCst) < count {
            true => failure.clone(),
            false => replies::answer(CHAT),
        },
    )
}

#[test]
fn an_error_that_is_charged_is_tried_again_later_and_with_less_at_stake() {
    let rig = Rig::new(CHAT, &failing_calls(2, Reply::new(502, "<html>")), "");
    waiting(&rig).greet().unwrap();
    let caps = rig.book.settled().into_iter().map(|(call, _)| call.cap);
    assert_eq!(Vec::from_iter(caps), [64_000, 16_384, 16_384]);
    assert_eq!(rig.book.pages().slept.as_secs(), 80);
}

#[test]
fn a_request_that_always_fails_does_not_hold_up_the_night() {
    let rig = Rig::new(CHAT, &failing_calls(u32::MAX, error(500, "api_error")), "");
    assert!(matches!(
        waiting(&rig).greet(),
        Err(CallError::Outage { .. })
    ));
    assert!((600..700).contains(&rig.book.pages().slept.as_secs()));
}

#[test]
fn a_stream_that_breaks_after_an_outage_is_tried_again_unless_an_agent_has_seen_it() {
    let breaks_on_its_return = || {
        let (turn, answer) = (AtomicU32::new(0), replies::answer(CHAT));
        Server::new(
            move |seen| match turn.fetch_add((seen.bytes > 0).into(), SeqCst) {
                _ if seen.bytes == 0 => Reply::new(200, ""),
                ..7 => error(529, "overloaded_error"),
                7 => answer.clone().after(2, Step::Cut),
                _ => answer.clone(),
            },
        )
    };
    waiting(&Rig::new(CHAT, &breaks_on_its_return(), ""))
        .greet()
        .unwrap();

    let mut rig = Rig::new(CHAT, &breaks_on_its_return(), "");
    rig.gateway = waiting(&rig);
    let (endpoint, (path, body)) = (rig.serve(), replies::request(CHAT));
    assert!(post(&endpoint, path, &body).cut);
    assert_eq!(
        post(&endpoint, path, &body).body,
        replies::answer(CHAT).text()
    );
}
