//! Nothing is sent that the budget does not cover.

use std::sync::{Arc, Barrier};

use ringfence_gateway::{Amount, CallError, Left};

use crate::support::replies::{self, USAGE};
use crate::support::{PROVIDERS, Rig, Server, Step, cost, saying};

/// What a call under a cap of 1,000 reserves when nothing is short.
fn worst_case(provider: &str, server: &Server) -> Amount {
    let rig = Rig::new(provider, server, "max-output-tokens = 1000");
    rig.gateway.ask(&saying("Hello")).unwrap();
    rig.book.settled()[0].0.reserved
}

#[test]
fn a_cap_that_does_not_fit_is_lowered_to_what_does() {
    for provider in PROVIDERS {
        let server = Server::giving([replies::answer(provider)]);
        let worst = worst_case(provider, &server);
        assert_eq!(worst.nano_usd, worst.input_tokens * 2000 + 1000 * 4000);
        for budget in [
            Left {
                nano_usd: worst.nano_usd - 700 * 4000,
                tokens: None,
            },
            Left {
                nano_usd: u64::MAX,
                tokens: Some(worst.input_tokens + 300),
            },
        ] {
            let rig = Rig::new(provider, &server, "max-output-tokens = 1000");
            rig.book.pages().budget = budget;
            rig.gateway.ask(&saying("Hello")).unwrap();
            assert_eq!(replies::cap(&server.last()), 300, "{provider}");
        }
    }
}

#[test]
fn a_call_whose_input_does_not_fit_is_not_sent() {
    let server = Server::giving([replies::answer("openai-chat")]);
    let rig = Rig::new("openai-chat", &server, "");
    rig.book.pages().budget.tokens = Some(10_000);
    let result = rig.gateway.ask(&saying(&"é".repeat(5000)));
    assert!(matches!(result, Err(CallError::BudgetSpent { .. })));
    assert!(server.seen().is_empty() && rig.book.settled().is_empty());
}

#[test]
fn a_call_that_cannot_be_recorded_is_not_sent_or_not_believed() {
    for writes in [0, 1] {
        let server = Server::giving([replies::answer("openai-chat")]);
        let rig = Rig::new("openai-chat", &server, "");
        rig.book.pages().writes_left = writes;
        assert!(matches!(
            rig.gateway.ask(&saying("Hello")),
            Err(CallError::Ledger(_))
        ));
        assert_eq!(server.seen().len(), writes as usize);
    }
}

#[test]
fn a_call_waits_for_the_reservation_of_another_instead_of_ending_the_run() {
    let barrier = Arc::new(Barrier::new(2));
    let (answer, mut held) = (
        replies::answer("openai-chat"),
        replies::answer("openai-chat"),
    );
    held.steps.splice(
        1..1,
        [Step::Meet(barrier.clone()), Step::Meet(barrier.clone())],
    );
    let server = Server::giving([answer.clone(), held, answer]);
    let rig = Rig::new("openai-chat", &server, "max-output-tokens = 1000");
    rig.book.pages().budget.nano_usd = worst_case("openai-chat", &server).nano_usd;
    std::thread::scope(|scope| {
        let first = scope.spawn(|| rig.gateway.ask(&saying("Hello")));
        barrier.wait();
        let second = scope.spawn(|| rig.gateway.ask(&saying("Hello")));
        while rig.book.pages().refusals == 0 {
            std::thread::yield_now();
        }
        barrier.wait();
        first.join().unwrap().unwrap();
        second.join().unwrap().unwrap();
    });
    assert_eq!(rig.book.pages().spent().0, 2 * cost(USAGE));
}

#[test]
fn a_changing_cap_does_not_change_how_a_request_starts() {
    for provider in PROVIDERS {
        let rig = Rig::new(provider, &Server::giving([replies::answer(provider)]), "");
        rig.book.pages().budget.tokens = Some(9000);
        let [first, second] = [0, 1].map(|index| {
            rig.gateway.ask(&saying("Hello")).unwrap();
            rig.book.settled().remove(index).0
        });
        assert_ne!(second.cap, first.cap);
        let start = first.request.split_inclusive("Hello").next().unwrap();
        assert!(second.request.starts_with(start), "{provider}");
    }
}
