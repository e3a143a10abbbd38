//! Orders in one repository meet a provider's troubles together. Each rig prepares its own model,
//! so they share only files, as separate processes do.

use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;
use std::{fs, thread};

use ringfence_gateway::{Answer, CallError, Class, Model};
use ringfence_project::Project;
use tempfile::TempDir;

use crate::support::replies::{self, error};
use crate::support::{Book, KEY, Reply, Rig, Server, Step, prepare, project, saying, table};

const CHAT: &str = "openai-chat";
const ORDERS: usize = 10;

fn repository(server: &Server, more: &str) -> (Project, TempDir) {
    project(&(table("main", CHAT, &server.url, more) + &table("other", CHAT, &server.url, "")))
}

fn ask(rig: &Rig) -> Result<Answer, CallError> {
    rig.gateway.ask(&saying("Hello"))
}

fn limit(seconds: &str) -> Reply {
    error(429, "rate_limit_error").header("retry-after", seconds)
}

/// Makes a call that is interrupted in its first wait.
fn leave_waiting(project: &Project) {
    let rig = Rig::within(project);
    let gateway = (rig.gateway).sleeping_with(move |_| rig.interrupted.store(true, SeqCst));
    let result = gateway.ask(&saying("Hello"));
    assert!(matches!(result, Err(CallError::Interrupted)));
}

/// Holds the first call of every order until all have come, and fails them. Then follows `later`.
fn failing_all(later: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Server {
    let (count, all) = (AtomicUsize::new(0), Barrier::new(ORDERS));
    Server::new(
        move |_| match count.fetch_add(1, SeqCst).checked_sub(ORDERS) {
            Some(index) => later(index),
            None => {
                all.wait();
                error(503, "server_error")
            }
        },
    )
}

/// No order's first wait ends before all have failed once.
fn ask_together(project: &Project) -> Vec<Result<Answer, CallError>> {
    let all = Arc::new(Barrier::new(ORDERS));
    thread::scope(|scope| {
        let orders = [(); ORDERS].map(|()| {
            let (all, first) = (all.clone(), std::sync::Once::new());
            let meet = move |_| first.call_once(|| _ = all.wait());
            let gateway = Rig::within(project).gateway.sleeping_with(meet);
            scope.spawn(move || gateway.ask(&saying("Hello")))
        });
        orders.map(|order| order.join().unwrap()).into()
    })
}

#[test]
fn ten_orders_in_an_outage_share_one_set_of_retries() {
    let server = failing_all(|_| error(503, "server_error"));
    for result in ask_together(&repository(&server, "").0) {
        assert!(matches!(result, Err(CallError::Outage { .. })));
    }
    assert_eq!(server.seen().len(), ORDERS + 4);
}

#[test]
fn all_go_on_as_soon_as_one_is_being_answered() {
    let streaming = Arc::new(Barrier::new(ORDERS));
    let server = failing_all(move |index| match index {
        0 | 1 => error(503, "server_error"),
        _ => {
            let mut answer = replies::answer(CHAT);
            answer.steps.insert(2, Step::Meet(streaming.clone()));
            answer
        }
    });
    for result in ask_together(&repository(&server, "").0) {
        result.unwrap();
    }
    assert_eq!(server.seen().len(), 2 * ORDERS + 2);
}

#[test]
fn a_rate_limit_holds_back_every_model_of_that_key_and_no_other_key() {
    for (name, key, waits) in [
        ("main", KEY, true),
        ("other", KEY, true),
        ("main", "x", false),
    ] {
        let server = Server::giving([limit("290"), replies::answer(CHAT)]);
        let (project, _folder) = repository(&server, "");
        leave_waiting(&project);
        let model = Model::prepare_in(&project, name, &|_| Some(key.into())).unwrap();
        assert_eq!(model.is_back(), !waits);
        let rig = Rig::with(model, Book::new(u64::MAX, None));
        ask(&rig).unwrap();
        assert_eq!(rig.book.pages().slept > Duration::from_mins(3), waits);
        assert_eq!(rig.book.classes(), [None]);
    }
}

#[test]
fn a_long_wait_is_everybodys_outage_until_a_person_tries_again() {
    let server = Server::giving([limit("1e300"), replies::answer(CHAT)]);
    let (project, _folder) = repository(&server, "");
    ask(&Rig::within(&project)).unwrap_err();
    let (rig, model) = (Rig::within(&project), prepare(&project).unwrap());
    let message = ask(&rig).unwrap_err().to_string();
    assert!(message.contains("rate limit: No. (HTTP 429); it is not called for another"));
    assert!(rig.book.settled().is_empty() && !model.is_back());
    model.forget_outage();
    ask(&rig).unwrap();
}

#[test]
fn a_fallback_at_the_same_provider_does_not_wait_for_the_model_that_it_replaces() {
    let server = Server::giving([limit("200"), replies::answer(CHAT)]);
    let (project, _folder) = repository(&server, "retries = 0\nfallback = 'other'");
    let rig = Rig::within(&project);
    assert_eq!(ask(&rig).unwrap().name, "other");
    assert!(rig.book.pages().slept.is_zero());
}

#[test]
fn a_provider_is_back_when_it_answers_a_free_request() {
    let status = Arc::new(AtomicU16::default());
    let given = status.clone();
    let server = Server::new(move |_| Reply::new(given.load(SeqCst), ""));
    let (project, _folder) = repository(&server, "");
    let model = prepare(&project).unwrap();
    // 0 makes a reply that is not HTTP.
    for code in [0, 200, 404, 429, 500, 501, 503, 529] {
        status.store(code, SeqCst);
        assert_eq!(model.is_back(), [200, 404, 501].contains(&code), "{code}");
        assert_eq!(
            (&*server.last().path, server.last().bytes),
            ("/v1/models", 0)
        );
    }
}

#[test]
fn a_provider_that_only_seems_to_be_back_gets_a_rest() {
    let server = Server::new(|seen| match seen.bytes {
        0 => Reply::new(200, "{}"),
        _ => error(429, "insufficient_quota"),
    });
    let (project, _folder) = repository(&server, "");
    for is_back in [true, false] {
        ask(&Rig::within(&project)).unwrap_err();
        assert_eq!(prepare(&project).unwrap().is_back(), is_back);
    }
}

#[test]
fn a_damaged_record_is_no_record_and_none_holds_the_key() {
    let echo = Reply::new(429, format!("slow down, {KEY}")).header("retry-after", "200");
    let server = Server::giving([echo, limit("1"), replies::answer(CHAT)]);
    let (project, _folder) = repository(&server, "");
    leave_waiting(&project);
    let folder = project.host.repo.state_dir().join("providers/1");
    let mut files = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let record = files.find(|it| it.extension().unwrap() == "json").unwrap();
    assert!(
        fs::read_to_string(&record)
            .unwrap()
            .contains("slow down, [key]")
    );
    fs::write(record, "{\"main-mo").unwrap();
    let rig = Rig::within(&project);
    ask(&rig).unwrap();
    assert_eq!(rig.book.classes(), [Some(Class::RateLimit), None]);
    assert_eq!(rig.book.pages().slept, Duration::from_secs(1));
}
