//! What a person is told of a run.

use ringfence_record::*;

use crate::story::{Story, gated};

fn built_on(need: &Story) -> Story {
    let mut story = Story::starting(|start| {
        (start.order.id, start.order.needs) = ("b".into(), vec!["a".into()]);
    });
    let handoff = need.run.handoff().unwrap();
    story.add(Event::Rebased(Box::new(RunBase {
        commit: handoff.commit,
        under: vec!["a".into()],
        works: works_of(&[&need.run]),
        handoffs: vec![handoff],
        objection: None,
    })));
    story.ready()
}

#[test]
fn a_run_is_accepted_together_with_what_is_open_under_it() {
    let mut need = Story::new("a", &[]).ready();
    let story = built_on(&need);
    let view = story.view_among(&[&need]);
    assert_eq!(view.owner, Some(Owner::Person));
    assert_eq!(view.owed, ["a person's acceptance"]);
    assert_eq!(view.next.commands[0], "ringfence accept a b-1");
    need.accept(1);
    assert_eq!(
        story.view_among(&[&need]).next.commands[0],
        "ringfence accept b-1"
    );
}

#[test]
fn nothing_is_to_be_accepted_once_the_order_under_it_is_reworked() {
    let mut need = Story::new("a", &[]).ready();
    let story = built_on(&need);
    need.add(Event::Reworked {
        part: Part::Milestone(1),
        text: "again".into(),
    });
    let view = story.view_among(&[&need]);
    assert_eq!(view.next.recommendation, Recommendation::MoveToNewBase);
    assert_eq!(
        view.owed,
        ["a new base: it stands on `a`, which has changed since"]
    );
    assert_eq!(view.next.commands, ["ringfence resume a b-1"]);
}

#[test]
fn a_verdict_on_several_runs_ends_with_the_work_of_any() {
    let [mut one, mut other] = ["a", "b"].map(|order| Story::new(order, &[]).ready());
    one.add(Event::Integrated(Box::new(Integration {
        branch: "together".into(),
        commit: one.fresh(),
        runs: vec![one.run.id.clone(), other.run.id.clone()],
        works: works_of(&[&one.run, &other.run]),
        gated: gated(Verdict::Pass),
    })));
    assert!(one.view_among(&[&one, &other]).integration.is_some());
    other.add(Event::Rejected { milestone: 1 });
    assert!(one.view_among(&[&one, &other]).integration.is_none());
}

#[test]
fn a_pass_that_needs_changed_tests_is_none_until_a_person_allows_them() {
    let mut story = Story::new("a", &[]);
    let proposed = vec!["tests/[a b].py".into()];
    let gated = Gated {
        proposed,
        ..gated(Verdict::Pass)
    };
    story
        .round(Answer::default(), gated.clone())
        .decide(Step::Ready(0))
        .end();
    let verdicts = |story: &Story| {
        [
            story.view().verdict,
            story.run.milestones[0].verdict_on(&gated),
        ]
    };
    assert_eq!(verdicts(&story), [Verdict::Inconclusive; 2]);
    assert_eq!(
        story.view().next.commands[0],
        "ringfence accept a-1 --may-change 'tests/[[]a b[]].py'"
    );
    assert_eq!(verdicts(story.accept(1)), [Verdict::Pass; 2]);
}
