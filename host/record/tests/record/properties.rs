//! What holds for every history. A failure names its seed.

use ringfence_record::*;

use crate::simulation::Simulation;
use crate::stored::SAMPLES;

const SEEDS: u64 = 400;
const EVENTS: usize = 150;

/// Looks at each simulated run after each of its events, and is told if that came from outside.
fn after_each_event(mut look: impl FnMut(u64, &mut Simulation, bool)) {
    for seed in 0..SEEDS {
        let mut simulation = Simulation::new(seed);
        look(seed, &mut simulation, true);
        while simulation.story.events.len() < EVENTS
            && let Some(is_outside) = simulation.step()
        {
            look(seed, &mut simulation, is_outside);
        }
    }
}

#[test]
fn only_passing_gates_on_each_milestones_own_commit_make_a_run_ready() {
    let mut seen = 0;
    after_each_event(|seed, simulation, _| {
        let run = &simulation.story.run;
        if run.ending() != Some(&Ending::Ready) {
            return;
        }
        seen += 1;
        for (part, stage) in run.stages().filter(|(part, _)| *part != Part::Plan) {
            let attempt = stage.finished().unwrap_or_else(|| panic!("seed {seed}"));
            assert_eq!(
                stage.verdict_on(attempt.gated.as_ref().unwrap()),
                Verdict::Pass,
                "seed {seed}"
            );
            assert_eq!(
                (attempt.base, attempt.commit.is_some()),
                (run.base_of(part), true),
                "seed {seed}"
            );
        }
    });
    assert!(seen > SEEDS, "few runs got ready: {seen}");
}

#[test]
fn no_part_gets_more_rounds_than_the_mandate_allows_without_a_person() {
    let mut rounds = 0_u32;
    after_each_event(|seed, simulation, is_outside| {
        let (run, last) = (
            &simulation.story.run,
            simulation.story.events.last().unwrap(),
        );
        rounds = match last {
            _ if is_outside => 0,
            Event::Decided {
                step: Step::Ready(_),
                ..
            }
            | Event::Split { .. } => 0,
            Event::Authored { .. } => rounds + 1,
            // The turn that follows new dependencies takes no round.
            Event::Installed(it) if it.works => rounds.saturating_sub(1),
            _ => rounds,
        };
        assert!(rounds <= run.start.fix_rounds + 1, "seed {seed}");
    });
}

#[test]
fn an_open_run_has_an_owner_and_a_command_and_a_decided_one_has_neither() {
    after_each_event(|seed, simulation, _| {
        let (view, is_open) = (simulation.story.view(), !simulation.story.run.is_closed());
        let has = [
            view.owner.is_some(),
            view.next.hint.is_some(),
            !view.next.commands.is_empty(),
            !view.owed.is_empty(),
        ];
        assert_eq!(has, [is_open; 4], "seed {seed}");
    });
}

#[test]
fn a_run_and_its_summary_read_back_as_they_were_stored() {
    for seed in 0..SEEDS {
        let mut simulation = Simulation::new(seed);
        (0..seed % 100).for_each(|_| _ = simulation.step());
        let story = simulation.story;
        let events: Vec<Event> = serde_json::from_value(serde_json::json!(story.events)).unwrap();
        let run = Run::from_events(&story.run.id, &events).unwrap();
        assert_eq!(
            format!("{run:?}"),
            format!("{:?}", story.run),
            "seed {seed}"
        );
        let summary = serde_json::to_string(&run.summary(Outside::default())).unwrap();
        let view = Orders::default().view(serde_json::from_str(&summary).unwrap(), &[]);
        assert_eq!(
            serde_json::json!(view),
            serde_json::json!(story.view()),
            "seed {seed}"
        );
    }
}

#[test]
fn any_event_at_any_time_is_taken_whole_or_refused_by_name() {
    let (mut taken, mut refused) = (0, 0);
    after_each_event(|seed, simulation, _| {
        let (before, random) = (&simulation.story.run, &mut simulation.random);
        // Half are the run's own, which name parts and assumptions that it has had.
        let event = match random.bool() {
            true => random.choice(&simulation.story.events).unwrap(),
            false => &random.choice(&*SAMPLES).unwrap().1,
        };
        let mut run = before.clone();
        let Err(error) = run.apply(event) else {
            taken += 1;
            assert!(before.phase().allows(event), "seed {seed}");
            assert_eq!(
                run.next().is_none(),
                run.ending().is_some() || run.is_closed()
            );
            assert_eq!(
                run.summary(Outside::default()).is_open(),
                !run.is_closed() && !run.is_superseded()
            );
            return;
        };
        refused += 1;
        assert_eq!(
            format!("{run:?}"),
            format!("{before:?}"),
            "seed {seed}: {error}"
        );
        let kind = serde_json::json!(event)["event"].take();
        let named = format!(
            "`{}`, cannot come {}",
            kind.as_str().unwrap(),
            before.phase()
        );
        assert!(error.to_string().contains(&named), "{error}");
    });
    assert!(
        taken > SEEDS && refused > SEEDS,
        "{taken} were taken, {refused} refused"
    );
}
