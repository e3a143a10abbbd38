//! One turn, from its first action to its outcome.

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use ringfence_gateway::Gateway;
use ringfence_runtime::agent::{Action, Ending, Event, Instance, Task};
use ringfence_runtime::{Fault, Plugin};
use ringfence_workspace::Workspace;

use crate::files::ANSWER_BYTES;
use crate::outcome::Halt;
use crate::stage::Stage;
use crate::{Breakdown, Intent, Observer, Outcome, Performed};

/// Actions in one turn. Past it the agent counts as broken, so even one that spends nothing ends.
///
/// Waiting for an opened command's lines is not counted; the deadline ends that.
pub const MAX_ACTIONS: usize = 5_000;

/// How much of the last command's output a [`Breakdown`] holds.
const TAIL_BYTES: usize = 4_000;

/// All that one turn needs.
pub struct Turn<'a> {
    /// The agent component.
    pub plugin: &'a Plugin,
    /// Its `settings`, as JSON.
    pub settings: &'a str,
    /// What it is to do. A model's `provider` is the name that the configuration gives.
    pub task: &'a Task,
    /// For `$RINGFENCE_ROUND`, from 1.
    pub round: u32,
    /// Where it works.
    pub workspace: &'a Workspace,
    /// The way to the role's model, if it has one.
    pub gateway: Option<&'a Gateway>,
    /// When it is cut short.
    pub deadline: Instant,
    /// Setting this cuts it short within about 100 ms.
    pub interrupted: &'a AtomicBool,
}

/// Whether an agent would take on this task, whose prompt may be empty. Nothing is done or spent.
///
/// [`Fault::Settings`] is a configuration error.
pub fn check(plugin: &Plugin, settings: &str, task: &Task) -> Result<(), Fault> {
    Instance::start(plugin, settings, task).map(drop)
}

impl Turn<'_> {
    /// Does the turn. `earlier` is empty, or every event that was observed before it was cut short.
    ///
    /// Those are fed back without doing anything again. A turn that had a command open starts over.
    pub fn drive<O: Observer>(
        &self,
        earlier: &[Event],
        observer: &mut O,
    ) -> Result<Outcome, O::Error> {
        let mut record = Record::default();
        let begun = Player::rebuild(self, earlier, &mut record)
            .and_then(|player| Ok((player, Stage::new(self)?)));
        let ended = match begun {
            Ok((player, mut stage)) => {
                let ended = Self::play(player, &mut stage, &mut record, observer)?;
                if let Some(output) = stage.abandon() {
                    observer.abandoned(&output)?;
                }
                ended
            }
            Err(halt) => Err(halt),
        };
        Ok(match ended {
            Ok(ending) => record.outcome(ending),
            Err(Halt::Broke(reason)) => record.broke(reason),
            Err(Halt::Cut(cut)) => Outcome::CutShort(cut),
        })
    }

    fn play<O: Observer>(
        mut player: Player,
        stage: &mut Stage,
        record: &mut Record,
        observer: &mut O,
    ) -> Result<Result<Ending, Halt>, O::Error> {
        loop {
            // A command that is left open is closed in a step of its own, for its changes and its answer.
            let closing = matches!(player.action, Action::Finish(_)) && stage.has_open();
            let action = if closing {
                &Action::Close
            } else {
                &player.action
            };
            let intent = match Intent::of(action) {
                Ok(intent) => intent,
                Err(ending) => return Ok(Ok(ending.clone())),
            };
            if record.counted >= MAX_ACTIONS && !closing {
                return Ok(Err(Halt::Broke(format!(
                    "the agent did not finish within {MAX_ACTIONS} actions"
                ))));
            }
            if let Err(cut) = stage.bounds.check() {
                return Ok(Err(cut.into()));
            }
            observer.before(record.steps + 1, &intent)?;
            let event = match stage.perform(action) {
                Ok(event) => event,
                Err(halt) => return Ok(Err(halt)),
            };
            // Even a refused write may have made folders, or left part of a file.
            let changed = matches!(event, Event::Ran(_)) || matches!(intent, Intent::Write { .. });
            let performed = Performed {
                event,
                fuel: player.fuel,
                changed,
            };
            observer.after(&performed)?;
            record.note(&performed.event);
            if !closing && let Err(halt) = player.tell(&performed.event) {
                return Ok(Err(halt));
            }
        }
    }
}

/// The component, and what it wants next.
struct Player<'a> {
    plugin: &'a Plugin,
    instance: Instance,
    action: Action,
    /// What choosing that action took.
    fuel: u64,
}

impl<'a> Player<'a> {
    fn rebuild(turn: &Turn<'a>, earlier: &[Event], record: &mut Record) -> Result<Self, Halt> {
        let plugin = turn.plugin;
        let (instance, action) = Instance::start(plugin, turn.settings, turn.task)
            .map_err(|fault| blame(plugin, &fault))?;
        let mut player = Self {
            plugin,
            fuel: instance.fuel_used(),
            instance,
            action,
        };
        let mut has_open = false;
        for event in earlier {
            has_open = match (event, &player.action) {
                (Event::Opened(_), _) => true,
                (Event::Ran(_), Action::Talk(_) | Action::Close | Action::Finish(_)) => false,
                _ => has_open,
            };
            record.note(event);
            if !matches!(player.action, Action::Finish(_)) {
                player.tell(event)?;
            }
        }
        if has_open {
            *record = Record::default();
            return Self::rebuild(turn, &[], record);
        }
        Ok(player)
    }

    fn tell(&mut self, event: &Event) -> Result<(), Halt> {
        let before = self.instance.fuel_used();
        self.action = self
            .instance
            .step(event)
            .map_err(|fault| blame(self.plugin, &fault))?;
        self.fuel = self.instance.fuel_used() - before;
        Ok(())
    }
}

fn blame(plugin: &Plugin, fault: &Fault) -> Halt {
    Halt::Broke(format!("agent `{}` {fault}", plugin.source().name()))
}

/// What the events so far add up to. The outcome rests on nothing else, so resuming cannot change it.
#[derive(Default)]
pub(crate) struct Record {
    steps: usize,
    /// The steps that count towards [`MAX_ACTIONS`].
    counted: usize,
    answer_file: Option<String>,
    tail: String,
}

impl Record {
    pub(crate) fn note(&mut self, event: &Event) {
        self.steps += 1;
        self.counted += usize::from(!matches!(event, Event::Heard(_)));
        if let Event::Ran(ran) = event {
            self.answer_file = ran.answer.clone().or(self.answer_file.take());
            let start = ran.output.len().saturating_sub(TAIL_BYTES);
            self.tail = ran.output[ran.output.ceil_char_boundary(start)..].into();
        }
    }

    pub(crate) fn outcome(self, ending: Ending) -> Outcome {
        match ending {
            Ending::Answered(answer) if answer.len() as u64 > ANSWER_BYTES => self.broke(format!(
                "the agent's answer is larger than {} MiB",
                ANSWER_BYTES >> 20
            )),
            Ending::Answered(answer) => Outcome::Ended {
                answer: Some(answer),
            },
            Ending::Broke(reason) if self.answer_file.is_none() => self.broke(reason),
            Ending::Done | Ending::Broke(_) => Outcome::Ended {
                answer: self.answer_file,
            },
        }
    }

    fn broke(self, mut reason: String) -> Outcome {
        reason.truncate(reason.floor_char_boundary(TAIL_BYTES));
        Outcome::Broke(Breakdown {
            reason,
            tail: self.tail,
        })
    }
}
