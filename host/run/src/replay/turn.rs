//! Taking an agent through its recorded turn.

use bstr::ByteSlice;
use ringfence_agent::{Outcome, Stepper};
use ringfence_journal::Digest;
use ringfence_record::{Answer, CoordinatorAnswer, Event, Job, OpenTurn, Review};
use ringfence_repo::ObjectId;
use ringfence_runtime::agent::{self, Action, NewFile};
use ringfence_runtime::chat::{Conversation, Reply};
use ringfence_runtime::{Fault, Kind, Plugin};

use super::{Checked, Miss, Replayer, same};
use crate::Run;
use crate::inputs::Briefing;

/// The agent of the turn under way.
pub(super) struct Agent {
    plugin: Plugin,
    briefing: Briefing,
    /// A fault is a difference only if the record goes on as if there had been none.
    rehearsal: Result<Stepper, Fault>,
    /// How many results it has been told.
    told: usize,
    /// Its action has begun and not ended.
    is_acting: bool,
    /// What the provider made of the reply to the action under way.
    pub(super) reply: Option<Reply>,
}

impl Agent {
    fn start(plugin: Plugin, briefing: Briefing) -> Self {
        Self {
            rehearsal: Stepper::start(&plugin, &briefing.settings, &briefing.task),
            plugin,
            briefing,
            told: 0,
            is_acting: false,
            reply: None,
        }
    }

    /// What it is asking its model just now.
    pub(super) fn asking(&self) -> Option<&Conversation> {
        match self.rehearsal.as_ref().ok()?.action() {
            Action::Ask(conversation) if self.is_acting => Some(conversation),
            _ => None,
        }
    }

    fn rehearsal(&self) -> Checked<&Stepper> {
        self.rehearsal.as_ref().map_err(broke)
    }

    fn tell(&mut self, event: &agent::Event) {
        (self.told, self.is_acting) = (self.told + 1, false);
        if let Ok(Err(fault)) = self.rehearsal.as_mut().map(|it| it.tell(event)) {
            self.rehearsal = Err(fault);
        }
    }

    fn answer(self) -> Checked<Option<String>> {
        match self.rehearsal.map_err(|fault| broke(&fault))?.outcome() {
            Some(Outcome::Ended { answer }) => Ok(answer),
            _ => Err(Miss::Differs("the agent does not end its turn here".into())),
        }
    }
}

fn broke(fault: &Fault) -> Miss {
    Miss::Differs(format!("the agent {fault}"))
}

impl Replayer<'_> {
    pub(super) fn follow_turn(&mut self, run: &Run, event: &Event) -> Checked {
        let agent = self.agent.take();
        self.agent = match (event, agent.zip(run.turn())) {
            (
                Event::TurnBegan {
                    agent,
                    prompt,
                    briefing,
                    ..
                },
                _,
            ) => {
                let mut briefing: Briefing = self.json(briefing)?;
                briefing.task.prompt = self.text(prompt)?;
                Some(Agent::start(
                    self.of_crew(run, Kind::Agent, Some(agent))?,
                    briefing,
                ))
            }
            (Event::Authored { .. }, None) if run.turn().is_none() => {
                return Err(Miss::Differs("no turn was under way".into()));
            }
            (_, None) => None,
            (Event::Acting { number, intent }, Some((agent, turn))) => {
                let agent = self.resumed(agent, turn, number.saturating_sub(1))?;
                self.same_but_masked("the agent's action", intent, &agent.rehearsal()?.intent())?;
                Some(Agent {
                    is_acting: true,
                    ..agent
                })
            }
            (Event::Resumed { .. } | Event::Woken { .. }, Some((agent, _))) => Some(Agent {
                is_acting: false,
                ..agent
            }),
            (
                Event::Acted {
                    result, fuel, tree, ..
                },
                Some((agent, _)),
            ) => Some(self.acted(agent, result, *fuel, *tree)?),
            (_, Some((agent, turn))) => self.follow_answer(agent, turn, event)?,
        };
        Ok(())
    }

    /// The agent after this many steps. A resumed turn may go back to an earlier one.
    fn resumed(&self, agent: Agent, turn: &OpenTurn, steps: usize) -> Checked<Agent> {
        if agent.told == steps {
            return Ok(agent);
        }
        let mut agent = Agent::start(agent.plugin, agent.briefing);
        for (result, _) in turn.steps.iter().take(steps) {
            agent.tell(&self.json(result)?);
        }
        Ok(agent)
    }

    fn acted(
        &mut self,
        mut agent: Agent,
        result: &Digest,
        fuel: u64,
        tree: Option<ObjectId>,
    ) -> Checked<Agent> {
        let (result, reply) = (self.json(result)?, agent.reply.take());
        self.found.replayed.actions += 1;
        same("the agent's fuel", fuel, agent.rehearsal()?.fuel())?;
        match (&result, agent.rehearsal()?.action(), reply, tree) {
            (agent::Event::Replied(told), _, Some(read), _) => {
                same("the model's reply", told, &read)?
            }
            (agent::Event::Written, Action::Write(file), _, Some(tree)) => {
                self.written(file, tree)?
            }
            _ => {}
        }
        agent.tell(&result);
        Ok(agent)
    }

    /// A tree holds nothing of an ignored file, and git may have changed the line endings of another.
    fn written(&self, NewFile { path, content }: &NewFile, tree: ObjectId) -> Checked {
        match self.host.repo.read(tree, path) {
            Ok(Some(held)) if held.replace("\r\n", "\n") != content.replace("\r\n", "\n") => {
                let what = format!("the tree does not hold {path} as the agent writes it");
                Err(Miss::Differs(what))
            }
            _ => Ok(()),
        }
    }

    /// Compares an event that ends the turn with the agent's answer. After any other, the agent goes on.
    fn follow_answer(
        &self,
        agent: Agent,
        turn: &OpenTurn,
        event: &Event,
    ) -> Checked<Option<Agent>> {
        const ANSWER: &str = "the agent's answer";
        match (event, turn.assignment.job) {
            (Event::Authored { answer, tree, .. }, Job::Work) => {
                self.same_but_masked(
                    ANSWER,
                    Ok(answer),
                    Answer::of_worker(agent.answer()?.as_deref()).as_ref(),
                )?;
                same("the worker's tree", *tree, turn.workspace())?;
            }
            (Event::Authored { answer, .. } | Event::Split { answer }, _) => {
                self.same_but_masked(
                    ANSWER,
                    Ok(answer),
                    Answer::of_planner(agent.answer()?.as_deref()).as_ref(),
                )?;
            }
            // A spike that runs out of its time has no answer of the agent's.
            (
                Event::Spiked { answer, .. }
                | Event::Strengthened {
                    answer: Some(answer),
                    ..
                },
                _,
            ) => {
                if let Ok(text) = agent.answer() {
                    self.same_but_masked(
                        ANSWER,
                        Ok(answer),
                        Answer::of_worker(text.as_deref()).as_ref(),
                    )?;
                }
            }
            (Event::Tested(tests), _) => {
                let answer = Answer::of_worker(agent.answer()?.as_deref());
                self.same_but_masked(
                    ANSWER,
                    Ok(&tests.summary),
                    answer.as_ref().map(|it| &it.summary),
                )?;
            }
            (Event::Reviewed(review), _) if review.reason.is_none() => {
                let said = Ok((review.opinion, review.findings.clone()));
                self.same_but_masked("the review", said, Review::read(agent.answer()?.as_deref()))?;
            }
            (
                Event::Coordinated {
                    counsel: Some(counsel),
                },
                _,
            ) => {
                self.same_but_masked(
                    ANSWER,
                    Ok(counsel),
                    CoordinatorAnswer::read(agent.answer()?.as_deref()).as_ref(),
                )?;
            }
            _ => return Ok(Some(agent)),
        }
        Ok(None)
    }
}
