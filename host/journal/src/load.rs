//! Reading a run from its verified events.

use ringfence_record::{Event, Run, State};

use crate::{Entry, Journal, Result, RunId};

impl Journal {
    /// The run that its events make, if their chain of hashes is whole.
    pub fn load(&self, id: &RunId) -> Result<Run> {
        Ok(self.load_with_events(id)?.0)
    }

    /// As [`load`](Self::load), with those events.
    pub fn load_with_events(&self, id: &RunId) -> Result<(Run, Vec<Entry<Event>>)> {
        let entries = self.events(id)?;
        let run = Run::from_events(id, entries.iter().map(|entry| &entry.event))?;
        Ok((run, entries))
    }

    /// As [`load`](Self::load), with none for a run that is damaged.
    pub fn intact(&self, id: &RunId) -> Result<Option<Run>> {
        match self.load(id) {
            Err(error) if error.is_damage() => Ok(None),
            loaded => loaded.map(Some),
        }
    }

    /// Where a run stands. One that has not ended is running only while its order's lock is held.
    pub fn state_of(&self, run: &Run) -> State {
        run.state(|| self.is_locked(&run.start.order.id))
    }
}
