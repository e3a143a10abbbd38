//! The tester's turn, the worker's second look, disputes and counter-examples.

use ringfence_record::*;

use crate::story::{Story, gated, given, object, turn, with_a_survivor};

const ONLY: Part = Part::Milestone(1);

/// A run whose worker has been shown a survivor, and has committed more tests as object 99.
fn strengthened() -> (Story, Option<ObjectId>) {
    let mut story = Story::new("a", &[]);
    story.round(Answer::default(), with_a_survivor());
    assert_eq!(story.run.next(), turn(Job::Strengthen, ONLY, 1));
    let first = story.run.previous_commit();
    let (answer, tree, left_out) = (Some(Answer::default()), object(99), Vec::new());
    story
        .begin_turn()
        .add(Event::Strengthened {
            answer,
            tree,
            left_out,
        })
        .commit(tree);
    (story, first)
}

#[test]
fn added_tests_take_the_attempts_place_once_and_take_no_round() {
    let (mut story, _) = strengthened();
    story
        .add(Event::Gated(with_a_survivor().into()))
        .decide(Step::Ready(0));
    assert_eq!(story.end(), Ending::Ready);
    assert_eq!(
        (story.view().rounds, story.view().commit),
        (1, Some(object(99)))
    );
}

#[test]
fn added_tests_that_do_not_pass_leave_the_work_as_it_was() {
    let needs_more = Gated {
        needs_dependencies: Some("new".into()),
        ..gated(Verdict::Inconclusive)
    };
    let cut = Event::CutShort {
        ending: Ending::BudgetSpent("time".into()),
    };
    for event in [
        Event::Gated(gated(Verdict::Fail).into()),
        Event::Gated(needs_more.into()),
        cut,
    ] {
        let (mut story, first) = strengthened();
        assert_eq!(story.add(event).decide(Step::Ready(0)).end(), Ending::Ready);
        assert_eq!(story.view().commit, first);
    }
}

#[test]
fn the_tester_goes_first_and_a_dispute_stops_the_run() {
    let mut story = Story::new("a", &[Role::Tester]);
    assert_eq!(story.run.next(), turn(Job::Test, ONLY, 1));
    story.begin_turn().add(Event::Tested(given()));
    let test_changes = vec![TestChange {
        path: "./tests/test_tax.py::test_de".into(),
        reason: "it is 16%".into(),
    }];
    story.round(
        Answer {
            test_changes,
            ..Answer::default()
        },
        gated(Verdict::Fail),
    );
    assert_eq!(
        story.end(),
        Ending::Disputed(vec!["tests/test_tax.py".into()])
    );
    assert_eq!(
        story.resume().decide(Step::Fix).run.next(),
        turn(Job::Work, ONLY, 2)
    );
}

#[test]
fn no_policy_can_pass_an_attempt_that_a_reviewers_test_has_refuted() {
    let mut story = Story::new("a", &[Role::Reviewer]);
    story
        .work(Verdict::Pass)
        .decide(Step::Review(Role::Reviewer))
        .begin_turn();
    story.add(Event::Reviewed(Review {
        by: Role::Reviewer,
        commit: story.run.previous_commit().unwrap(),
        opinion: Opinion::Approve,
        findings: Vec::new(),
        model: None,
        reason: None,
        counter_example: Some((given(), object(99))),
        unconfirmed: Vec::new(),
    }));
    story
        .commit(object(99))
        .add(Event::Gated(gated(Verdict::Fail).into()));
    assert!(story.vet(Step::Ready(0)).is_err() && story.vet(Step::Ready(1)).is_err());
    assert_eq!(story.decide(Step::Fix).run.next(), turn(Job::Work, ONLY, 2));
}
