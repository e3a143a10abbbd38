//! What each command does on the base, for a person who is setting a project up.

use crate::{CommandRun, Gate, Obstacle, Options, Result};

/// One command's run on the base.
pub struct Trial<'a> {
    /// The run.
    pub run: &'a CommandRun,
    /// How many tests passed, failed and were skipped, if it names its tests.
    pub counts: Option<[usize; 3]>,
    /// Why no work could pass with this command.
    pub obstacle: Option<Obstacle>,
}

impl Gate {
    /// One for each command that has run on the base.
    pub fn trials(&self) -> Result<Vec<Trial<'_>>> {
        let trials = self.baselined().map(|(command, baseline)| {
            let suite = &baseline.ran.suite;
            let (passed, failed) = (suite.passing().count(), suite.failing().count());
            Ok(Trial {
                run: &baseline.ran.run,
                counts: command
                    .names_tests()
                    .then(|| [passed, failed, suite.iter().count() - passed - failed]),
                obstacle: self.obstacle_in(command, baseline, &Options::default())?,
            })
        });
        trials.collect()
    }
}
