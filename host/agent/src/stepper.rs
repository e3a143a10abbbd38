//! An agent going through a turn, live or recorded. Nothing that it asks for is done here.

use ringfence_runtime::agent::{Action, Event, Instance, Task};
use ringfence_runtime::{Fault, Plugin};

use crate::turn::Record;
use crate::{Intent, Outcome};

/// An agent that is told what came of each action, and shows what it wants next.
pub struct Stepper {
    instance: Instance,
    action: Action,
    fuel_before: u64,
    pub(crate) record: Record,
}

impl Stepper {
    /// Begins the turn.
    pub fn start(plugin: &Plugin, settings: &str, task: &Task) -> Result<Self, Fault> {
        let (instance, action) = Instance::start(plugin, settings, task)?;
        Ok(Self {
            instance,
            action,
            fuel_before: 0,
            record: Record::default(),
        })
    }

    /// What it wants next.
    pub fn action(&self) -> &Action {
        &self.action
    }

    /// That in short. Once it has finished, all that can follow is the closing of its command.
    pub fn intent(&self) -> Intent {
        crate::step::intent_of(&self.action).unwrap_or(Intent::Close)
    }

    /// What choosing that took.
    pub fn fuel(&self) -> u64 {
        self.instance.fuel_used() - self.fuel_before
    }

    /// Tells it what came of the action.
    pub fn tell(&mut self, event: &Event) -> Result<(), Fault> {
        self.record.note(event);
        if !matches!(self.action, Action::Finish(_)) {
            self.fuel_before = self.instance.fuel_used();
            self.action = self.instance.step(event)?;
        }
        Ok(())
    }

    /// How the turn ends, if the agent has finished.
    pub fn outcome(self) -> Option<Outcome> {
        let ending = crate::step::intent_of(&self.action).err()?;
        Some(self.record.outcome(ending.clone()))
    }
}
