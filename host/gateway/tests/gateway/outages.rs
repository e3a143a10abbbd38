//! Retries, the fallback, and giving up.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use ringfence_gateway::{CallError, Class, Notice};

use crate::support::replies::{self, USAGE, error};
use crate::support::{Rig, Server, Step, cost, saying, table};

const CHAT: &str = "openai-chat";

#[test]
fn a_rate_limit_is_waited_out_as_the_server_asks_and_costs_nothing() {
    let limit = error(429, "rate_limit_exceeded").header("retry-after", "42");
    let rig = Rig::new(CHAT, &Server::giving([limit, replies::answer(CHAT)]), "");
    rig.gateway.ask(&saying("Hello")).unwrap();
    assert_eq!(rig.book.classes(), [Some(Class::RateLimit), None]);
    let (pages, wait) = (rig.book.pages(), Duration::from_secs(42));
    assert_eq!((pages.slept, pages.spent().0), (wait, cost(USAGE)));
    assert_eq!(
        pages.notices,
        [Notice::Waiting {
            name: "main".into(),
            wait
        }]
    );
}

#[test]
fn an_overload_is_backed_off_from_until_the_retries_end() {
    let rig = Rig::new(CHAT, &Server::giving([error(529, "overloaded_error")]), "");
    assert!(matches!(
        rig.gateway.ask(&saying("Hello")),
        Err(CallError::Outage { .. })
    ));
    assert_eq!(rig.book.classes(), [Some(Class::Overload); 5]);
    assert!((7.5..=15.0).contains(&rig.book.pages().slept.as_secs_f64()));
}

#[test]
fn what_waiting_cannot_mend_is_not_retried() {
    for (status, kind, expected) in [
        (
            429,
            "insufficient_quota",
            "model `main` is unavailable: quota spent: No. (HTTP 429)",
        ),
        (
            401,
            "authentication_error",
            "model `main` refused the key: No. (HTTP 401)",
        ),
        (
            400,
            "exceed_context_size_error",
            "the conversation is too long for model `main`: No. (HTTP 400)",
        ),
        (
            404,
            "not_found_error",
            "model `main` rejected the request: No. (HTTP 404)",
        ),
    ] {
        let server = Server::giving([error(status, kind)]);
        let rig = Rig::new(CHAT, &server, "");
        assert_eq!(
            rig.gateway.ask(&saying("Hello")).unwrap_err().to_string(),
            expected
        );
        assert_eq!((server.seen().len(), rig.book.pages().spent()), (1, (0, 0)));
    }
}

#[test]
fn a_server_that_is_down_is_given_up_within_three_seconds_at_no_cost() {
    // Bound, so that the port is nobody else's, and not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let rig = Rig::configured(&table("main", CHAT, &url, "retries = 99"));
    let message = rig.gateway.ask(&saying("Hello")).unwrap_err().to_string();
    assert!(
        message.contains(&format!("unreachable: {url}: Connection refused")),
        "{message}"
    );
    let pages = rig.book.pages();
    assert!(pages.slept <= Duration::from_secs(3) && pages.spent() == (0, 0));
}

fn with_fallback(first: &Server, second: &Server) -> Rig {
    let main = table("main", CHAT, &first.url, "fallback = 'other'\nretries = 1");
    Rig::configured(
        &(main
            + &table(
                "other",
                "anthropic",
                &second.url,
                "fallback = 'main'\nretries = 0",
            )),
    )
}

#[test]
fn the_fallback_takes_over_after_an_outage_and_stays() {
    let first = Server::giving([error(503, "server_error")]);
    let rig = with_fallback(&first, &Server::giving([replies::answer("anthropic")]));
    for _ in 0..2 {
        assert_eq!(rig.gateway.ask(&saying("Hello")).unwrap().name, "other");
    }
    let asked: Vec<_> = rig
        .book
        .settled()
        .into_iter()
        .map(|(call, _)| call.model)
        .collect();
    assert_eq!(
        asked,
        ["main-model", "main-model", "other-model", "other-model"]
    );
    let notice = Notice::FallingBack {
        from: "main".into(),
        to: "other".into(),
    };
    assert_eq!(rig.book.pages().notices.last(), Some(&notice));
}

#[test]
fn a_fallback_has_no_fallback_and_is_only_for_outages() {
    let second = Server::giving([error(503, "server_error")]);
    let rig = with_fallback(
        &Server::giving([error(401, "authentication_error")]),
        &second,
    );
    assert!(matches!(
        rig.gateway.ask(&saying("Hello")),
        Err(CallError::BadKey { .. })
    ));
    assert!(second.seen().is_empty());
    let rig = with_fallback(&Server::giving([error(402, "billing_error")]), &second);
    let result = rig.gateway.ask(&saying("Hello"));
    assert!(matches!(result, Err(CallError::Outage { name, .. }) if name == "other"));
    assert_eq!(
        rig.book.classes(),
        [Some(Class::Quota), Some(Class::Overload)]
    );
}

#[test]
fn an_interrupt_ends_a_call_and_settles_it() {
    let barrier = Arc::new(Barrier::new(2));
    let reply = replies::answer(CHAT)
        .after(1, Step::Meet(barrier.clone()))
        .after(2, Step::Stall);
    let rig = Rig::new(
        CHAT,
        &Server::giving([reply]),
        "stall-timeout = '10s'\nretries = 0",
    );
    std::thread::scope(|scope| {
        let asking = scope.spawn(|| rig.gateway.ask(&saying("Hello")));
        barrier.wait();
        rig.interrupted.store(true, SeqCst);
        assert!(matches!(
            asking.join().unwrap(),
            Err(CallError::Interrupted)
        ));
    });
    let (call, end) = rig.book.settled().remove(0);
    assert_eq!(
        (end.charged, end.trouble.unwrap().class),
        (call.reserved, Class::Abandoned)
    );
}

#[test]
fn an_interrupt_ends_a_wait() {
    let server = Server::giving([error(429, "rate_limit_error").header("retry-after", "60")]);
    let rig = Rig::new(CHAT, &server, "");
    let (book, interrupted) = (rig.book.clone(), rig.interrupted.clone());
    let gateway = rig.gateway.sleeping_with(move |time| {
        book.pages().slept += time;
        assert!(!interrupted.swap(true, SeqCst) && time <= Duration::from_millis(100));
    });
    assert!(matches!(
        gateway.ask(&saying("Hello")),
        Err(CallError::Interrupted)
    ));
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn the_deadline_ends_a_call_and_no_wait_outlasts_it() {
    let ask = |reply, seconds| {
        let rig = Rig::new(CHAT, &Server::giving([reply]), "stall-timeout = '10s'");
        let gateway = rig
            .gateway
            .until(Instant::now() + Duration::from_secs_f64(seconds));
        (
            gateway.ask(&saying("Hello")).unwrap_err(),
            rig.book.pages().slept,
        )
    };
    let stalled = replies::answer(CHAT).after(1, Step::Stall);
    assert!(matches!(ask(stalled, 0.2), (CallError::OutOfTime, _)));
    let limit = error(429, "rate_limit_error").header("retry-after", "200");
    assert!(matches!(
        ask(limit, 100.0),
        (CallError::Outage { .. }, Duration::ZERO)
    ));
}
