//! A host, its agents, a policy and a person, who all do at random what they may do.

use fastrand::Rng;
use ringfence_record::*;

use crate::story::{Story, digest, gated, given, object, plan_of, with_a_survivor};

pub(crate) struct Simulation {
    pub(crate) story: Story,
    pub(crate) random: Rng,
}

impl Simulation {
    pub(crate) fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let story = Story::starting(|start| {
            let others = [
                Role::Planner,
                Role::Reviewer,
                Role::Coordinator,
                Role::Tester,
            ];
            start
                .roles
                .extend(others.into_iter().filter(|_| random.bool()));
            start.fix_rounds = random.u32(..3);
            start.plan_only = start.roles.contains(&Role::Planner) && random.u8(..8) == 0;
            start.spike = (random.u8(..4) == 0).then(Default::default);
            start.delegated.retain(|_| random.u8(..4) > 0);
        });
        Self { story, random }
    }

    /// Adds an event. Returns whether it came from outside the run, or none once the run is closed.
    pub(crate) fn step(&mut self) -> Option<bool> {
        let action = self.story.run.next();
        // A host may die at any moment, and leave the run to its person.
        let action = action.filter(|_| !self.one_in(60));
        let is_outside = action.is_none();
        match action {
            _ if self.story.run.is_closed() => return None,
            Some(action) => self.host(action),
            None => self.person(),
        }
        Some(is_outside)
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    fn pick<T, const N: usize>(&mut self, from: [T; N]) -> T {
        from.into_iter().nth(self.random.usize(..N)).unwrap()
    }

    fn host(&mut self, action: Action) {
        // Few trees, so that attempts repeat.
        let tree = object(self.random.usize(1..6));
        let reader = self.story.run.readers_before(&action).pop();
        let event = match (action, reader.filter(|_| self.one_in(6))) {
            (_, Some(to)) => Event::Delivered {
                messages: vec![Draft::default().seal(Party::Person, to, "a", tree, "")],
            },
            (Action::End(ending), _) => Event::Ended { ending },
            (Action::Send, _) => Event::Sent {
                messages: Vec::new(),
            },
            (Action::Decide(_), _) => self.policy(),
            _ if self.one_in(15) => return self.cut_short(),
            (Action::Carry, _) => Event::Carried {
                tree,
                conflicts: Vec::from_iter(self.one_in(3).then(|| "a.py".into())),
            },
            (Action::Commit | Action::Gate, _) if self.may_install() && self.one_in(8) => {
                Event::Installed(Box::new(Installed {
                    tree,
                    added: vec!["a".into()],
                    commands: Vec::new(),
                    works: !self.one_in(4),
                }))
            }
            (Action::Commit, _) => Event::Committed {
                commit: tree,
                tree,
                formatters: Vec::new(),
            },
            (Action::Gate, _) => Event::Gated(self.gated().into()),
            (Action::Turn(assignment), _) => match self.story.run.turn() {
                Some(turn) if turn.prompt.is_some() => self.agent(assignment.job, tree),
                _ => {
                    self.story.begin_turn();
                    return;
                }
            },
        };
        self.story.add(event);
    }

    fn may_install(&self) -> bool {
        let stage = self
            .story
            .run
            .under_way()
            .filter(|(part, _)| *part != Part::Plan);
        let attempt = stage.and_then(|(_, stage)| stage.attempts.last());
        attempt.is_some_and(|it| !it.carried && it.installed.is_none())
    }

    fn gated(&mut self) -> Gated {
        let verdict = self.pick([
            Verdict::Pass,
            Verdict::Pass,
            Verdict::Pass,
            Verdict::Fail,
            Verdict::Fail,
            Verdict::Inconclusive,
        ]);
        Gated {
            proposed: Vec::from_iter(self.one_in(10).then(|| "test.py".into())),
            needs_dependencies: self.one_in(20).then(|| "new ones".into()),
            ..if verdict == Verdict::Pass && self.one_in(3) {
                with_a_survivor()
            } else {
                gated(verdict)
            }
        }
    }

    fn policy(&mut self) -> Event {
        let attempts = self.story.run.under_way().unwrap().1.current().len() as u32;
        let last = Step::Ready(attempts - 1);
        loop {
            let rare = self.pick([
                Step::Ready(0),
                Step::ChangeApproach,
                Step::Split,
                Step::GiveUp(Verdict::Fail),
                Step::GiveUp(Verdict::Inconclusive),
                Step::Stop("why".into()),
            ]);
            let step = self.pick([
                last.clone(),
                last.clone(),
                last.clone(),
                Step::Fix,
                Step::Review(Role::Reviewer),
                rare,
            ]);
            if let Ok(step) = self.story.vet(step) {
                return Event::Decided { step, fuel: 0 };
            }
        }
    }

    fn agent(&mut self, job: Job, tree: ObjectId) -> Event {
        let turn = self.story.run.turn().unwrap();
        let (number, may_misanswer) = (turn.steps.len() + 1, turn.misanswer.is_none());
        if number == 1 && self.one_in(3) {
            self.story.add(Event::Acting {
                number,
                intent: Intent::Ask,
            });
            return Event::Acted {
                result: digest(),
                is_reply: true,
                fuel: 0,
                tree: Some(tree),
            };
        } else if may_misanswer && self.one_in(12) {
            return Event::Misanswered {
                reason: "no JSON".into(),
            };
        }
        let answer = self.answer(job);
        match job {
            Job::Plan | Job::Work => Event::Authored {
                answer,
                tree,
                left_out: Vec::new(),
            },
            Job::Spike => Event::Spiked { answer, tree },
            Job::Split => Event::Split { answer },
            Job::Review(by) => {
                let opinion = self.pick([Opinion::Approve, Opinion::Reject]);
                let counter_example = self.one_in(4).then(|| (given(), tree));
                Event::Reviewed(Review {
                    counter_example,
                    ..self.review(by, opinion)
                })
            }
            Job::Test => Event::Tested(given()),
            Job::Strengthen => Event::Strengthened {
                answer: (!self.one_in(4)).then_some(answer),
                tree,
                left_out: Vec::new(),
            },
            Job::Coordinate => Event::Coordinated {
                counsel: self.random.bool().then(CoordinatorAnswer::default),
            },
        }
    }

    fn answer(&mut self, job: Job) -> Answer {
        let count = if job.role() == Role::Planner {
            self.random.usize(1..4)
        } else {
            0
        };
        let mut answer = plan_of(&["one", "two", "three"][..count]);
        answer
            .milestones
            .iter_mut()
            .for_each(|it| it.keep = self.random.bool());
        let (class, chosen) = (
            self.pick(["schema", "naming"]).into(),
            self.random.u8(..3).to_string(),
        );
        answer
            .assumptions
            .extend(self.one_in(8).then(|| Assumption {
                class,
                chosen,
                ..Assumption::default()
            }));
        answer.messages.extend(self.one_in(8).then(Draft::default));
        if self.one_in(15) {
            answer.outcome = Outcome::Cannot;
        }
        answer
    }

    fn review(&self, by: Role, opinion: Opinion) -> Review {
        Review {
            by,
            commit: self.story.run.previous_commit().unwrap(),
            opinion,
            findings: Vec::new(),
            model: None,
            reason: (opinion == Opinion::Inconclusive).then(|| "cut short".into()),
            counter_example: None,
            unconfirmed: Vec::new(),
        }
    }

    fn cut_short(&mut self) {
        let ending = self.pick([
            Ending::Interrupted,
            Ending::Outage("down".into()),
            Ending::BudgetSpent("spent".into()),
        ]);
        let is_final = ending != Ending::Interrupted;
        self.story.add(Event::CutShort { ending });
        if let Some(Job::Review(by)) = self.story.run.turn().map(|it| it.assignment.job)
            && is_final
        {
            self.story
                .add(Event::Reviewed(self.review(by, Opinion::Inconclusive)));
        }
    }

    fn person(&mut self) {
        let (choice, run, text) = (self.random.u8(..12), &self.story.run, "again".into());
        let (landed, commit) = (run.landed_count(), self.story.fresh());
        let finished = run
            .milestones
            .iter()
            .filter(|it| it.finished().is_some())
            .count();
        let last = run
            .under_way()
            .map_or(Part::Milestone(run.milestones.len()), |(part, _)| part);
        let first_open = Part::Milestone(landed + 1).min(last);
        let standing = (run.assumptions.iter()).find(|it| it.overturned.is_none() && landed == 0);
        let event = match (choice, run.awaited(), standing) {
            (0..3, Some(awaited), _) => Event::Woken { awaited },
            (0..2, ..) if finished > landed => {
                self.story.accept(self.random.usize(1..=finished - landed));
                return;
            }
            (2, ..) if run.may_move() || run.may_leave_stale_base() => {
                Event::Rebased(Box::new(RunBase {
                    commit,
                    under: vec!["other".into()],
                    objection: self.random.bool().then(|| gated(Verdict::Fail)),
                    ..run.run_base.clone()
                }))
            }
            (3, ..) if run.amendable(landed + 1).is_some() => Event::Amended {
                milestone: landed + 1,
                branch: "branch".into(),
                tip: commit,
                commit,
                tree: commit,
                conflicts: Vec::from_iter(self.random.bool().then(|| "a.py".into())),
            },
            (4, _, Some(assumed)) => Event::Overturned {
                assumption: assumed.id.clone(),
                text,
            },
            (5, ..) if run.milestones.len() > landed => Event::Rejected {
                milestone: self.random.usize(landed + 1..=run.milestones.len()),
            },
            (6, ..) => Event::Reworked {
                part: first_open,
                text,
            },
            (7, ..) => Event::Reworked { part: last, text },
            (8, ..) => Event::Ended {
                ending: Ending::Paused,
            },
            _ => Event::Resumed {
                allow_dependencies: self.random.bool(),
                kind: None,
            },
        };
        self.story.add(event);
    }
}
