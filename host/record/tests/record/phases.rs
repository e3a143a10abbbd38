//! Events that cannot come where they do.

use ringfence_record::*;

use crate::stored::sample;
use crate::story::{Story, gated};

#[track_caller]
fn refusal(story: &mut Story, event: Event) -> String {
    story.run.apply(&event).unwrap_err().to_string()
}

#[test]
fn the_error_names_the_event_its_place_and_the_phase() {
    let mut story = Story::new("a", &[]);
    assert_eq!(
        refusal(&mut story, sample("authored")),
        "event 2 of run a-1, `authored`, cannot come between turns"
    );
    assert_eq!(
        refusal(story.begin_turn(), sample("gated")),
        "event 3 of run a-1, `gated`, cannot come in the worker's turn"
    );
    let headless = Run::from_events(&story.run.id, &story.events[1..]).unwrap_err();
    assert_eq!(
        headless.to_string(),
        "event 1 of run a-1, `turn-began`, cannot come before the run has started"
    );
}

#[test]
fn a_worker_cannot_answer_as_a_reviewer() {
    let mut story = Story::new("a", &[Role::Reviewer]);
    story.work(Verdict::Fail).decide(Step::Fix).begin_turn();
    assert!(refusal(&mut story, sample("reviewed")).ends_with("in the worker's turn"));
}

#[test]
fn a_verdict_is_never_replaced_or_skipped() {
    let mut story = Story::new("a", &[]);
    story.work(Verdict::Fail);
    for (event, why) in [
        (
            Event::Gated(gated(Verdict::Pass).into()),
            "no commit lacks its verdict",
        ),
        (sample("committed"), "no attempt lacks its commit"),
        (
            Event::Decided {
                step: Step::Ready(0),
                fuel: 0,
            },
            "that attempt has not passed its gates",
        ),
        (
            Event::Ended {
                ending: Ending::Ready,
            },
            "a part has not passed",
        ),
    ] {
        assert!(refusal(&mut story, event).ends_with(&format!("between turns: {why}")));
    }
}

#[test]
fn an_ended_run_does_no_work_and_a_decided_one_takes_no_decision() {
    let mut story = Story::new("a", &[]).ready();
    assert!(
        refusal(&mut story, sample("turn-began")).ends_with("after the run has ended as ready")
    );
    story.accept(1);
    for kind in ["resumed", "reworked", "rejected", "landing", "ended"] {
        assert!(refusal(&mut story, sample(kind)).ends_with("after the run was accepted"));
    }
}
