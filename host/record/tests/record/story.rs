//! A run that a test adds events to.

use ringfence_record::*;

use crate::stored::sample;

pub(crate) struct Story {
    pub(crate) run: Run,
    pub(crate) events: Vec<Event>,
}

pub(crate) fn object(number: usize) -> ObjectId {
    format!("{number:040x}").try_into().unwrap()
}

pub(crate) fn digest() -> Digest {
    Digest::of(b"")
}

pub(crate) fn gated(verdict: Verdict) -> Gated {
    let Event::Gated(gated) = sample("gated") else {
        unreachable!()
    };
    let report = Report {
        verdict,
        ..Report::default()
    };
    Gated {
        report,
        proposed: Vec::new(),
        needs_dependencies: None,
        needs_kind: false,
        ..*gated
    }
}

/// A pass in which a fault survives.
pub(crate) fn with_a_survivor() -> Gated {
    let mut gated = gated(Verdict::Pass);
    gated.report.proof = Some(LineCounts {
        unpinned: 1,
        ..LineCounts::default()
    });
    gated
}

pub(crate) fn given() -> Box<GivenTests> {
    let Event::Tested(tests) = sample("tested") else {
        unreachable!()
    };
    tests
}

pub(crate) fn plan_of(titles: &[&str]) -> Answer {
    let milestone = |title: &&str| Milestone {
        title: (*title).into(),
        ..Milestone::default()
    };
    Answer {
        milestones: titles.iter().map(milestone).collect(),
        ..Answer::default()
    }
}

pub(crate) fn turn(job: Job, part: Part, round: u32) -> Option<Action> {
    Some(Action::Turn(Assignment { job, part, round }))
}

impl Story {
    /// A feature with one repair, for these roles beside the worker.
    pub(crate) fn new(order: &str, roles: &[Role]) -> Self {
        Self::starting(|start| {
            start.order.id = order.into();
            start.roles.extend(roles);
        })
    }

    pub(crate) fn starting(change: impl FnOnce(&mut Start)) -> Self {
        let Event::Started(mut start) = sample("started") else {
            unreachable!()
        };
        (start.roles, start.fix_rounds, start.plan_only) = (vec![Role::Worker], 1, false);
        (start.order.kind, start.order.needs) = (OrderKind::Feature, Vec::new());
        (start.stop_classes, start.spike) = (vec!["schema".into()], None);
        start.delegated = vec![Power::Repair, Power::Wake, Power::Mail];
        change(&mut start);
        let id = RunId(format!("{}-1", start.order.id));
        let events = vec![Event::Started(start)];
        Self {
            run: Run::from_events(&id, &events).unwrap(),
            events,
        }
    }

    #[track_caller]
    pub(crate) fn add(&mut self, event: Event) -> &mut Self {
        self.run.apply(&event).unwrap();
        self.events.push(event);
        self
    }

    /// A tree or commit that no earlier event has.
    pub(crate) fn fresh(&self) -> ObjectId {
        object(self.events.len())
    }

    #[track_caller]
    pub(crate) fn begin_turn(&mut self) -> &mut Self {
        let Some(Action::Turn(assignment)) = self.run.next() else {
            panic!("no turn is due, but {:?}", self.run.next())
        };
        let (agent, prompt, briefing, tree) = ("loop".into(), digest(), digest(), object(0));
        self.add(Event::TurnBegan {
            assignment,
            agent,
            prompt,
            briefing,
            tree,
        })
    }

    #[track_caller]
    pub(crate) fn answer(&mut self, answer: Answer) -> &mut Self {
        let (tree, left_out) = (self.fresh(), Vec::new());
        self.add(Event::Authored {
            answer,
            tree,
            left_out,
        })
    }

    #[track_caller]
    pub(crate) fn commit(&mut self, commit: ObjectId) -> &mut Self {
        assert_eq!(self.run.next(), Some(Action::Commit));
        self.add(Event::Committed {
            commit,
            tree: commit,
            formatters: Vec::new(),
        })
    }

    /// A whole round, up to the gates' verdict.
    #[track_caller]
    pub(crate) fn round(&mut self, answer: Answer, gated: Gated) -> &mut Self {
        let commit = self.fresh();
        self.begin_turn().answer(answer).commit(commit);
        assert_eq!(self.run.next(), Some(Action::Gate));
        self.add(Event::Gated(gated.into()))
    }

    #[track_caller]
    pub(crate) fn work(&mut self, verdict: Verdict) -> &mut Self {
        self.round(Answer::default(), gated(verdict))
    }

    /// What the host makes of a policy's step.
    #[track_caller]
    pub(crate) fn vet(&self, step: Step) -> Result<Step, &'static str> {
        let Some(Action::Decide(choice)) = self.run.next() else {
            panic!("nothing is to be decided, but {:?}", self.run.next())
        };
        self.run.vet(step, choice)
    }

    #[track_caller]
    pub(crate) fn decide(&mut self, step: Step) -> &mut Self {
        let step = self.vet(step).unwrap();
        self.add(Event::Decided { step, fuel: 0 })
    }

    #[track_caller]
    pub(crate) fn end(&mut self) -> Ending {
        let Some(Action::End(ending)) = self.run.next() else {
            panic!("no end is due, but {:?}", self.run.next())
        };
        self.add(Event::Ended {
            ending: ending.clone(),
        });
        ending
    }

    /// Takes the only milestone from its first turn to `ready`.
    pub(crate) fn ready(mut self) -> Self {
        assert_eq!(
            self.work(Verdict::Pass).decide(Step::Ready(0)).end(),
            Ending::Ready
        );
        self
    }

    #[track_caller]
    pub(crate) fn accept(&mut self, milestones: usize) -> &mut Self {
        let (branch, commits) = ("main".into(), vec![self.fresh(); milestones]);
        self.add(Event::Landing(Landing {
            branch,
            commits,
            risk: None,
            mended: false,
        }))
        .add(Event::Accepted { tags: Vec::new() })
    }

    #[track_caller]
    pub(crate) fn resume(&mut self) -> &mut Self {
        self.add(Event::Resumed {
            allow_dependencies: false,
            kind: None,
        })
    }

    pub(crate) fn view_among(&self, others: &[&Self]) -> RunView {
        let mut orders = Orders::default();
        others
            .iter()
            .for_each(|other| orders.push(other.run.links()));
        orders.view(self.run.summary(Outside::default()), &[])
    }

    pub(crate) fn view(&self) -> RunView {
        self.view_among(&[])
    }
}
