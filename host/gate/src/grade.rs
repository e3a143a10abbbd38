//! Tells whether a candidate's code is right, by tests that its author did not write.

use ringfence_check::Report;
use ringfence_repo::ObjectId;
use ringfence_runtime::runner::Part;

use crate::altered::{Altered, Grafter};
use crate::comparison::Comparison;
use crate::requirements::Requirements;
use crate::{Gate, Options, Result, Watch, defences};

impl Gate {
    /// Judges a candidate by the base's tests and the held-out ones alone.
    ///
    /// Its own tests, the checks and the commands that run no tests have no say. The defences
    /// against forged results do.
    pub fn grade(&self, candidate: ObjectId, options: &Options, watch: Watch) -> Result<Report> {
        let repo = &self.project.host.repo;
        let requirements = Requirements::read(options, &self.project)?;
        let trial_of =
            |tree| Comparison::new(&self.project, &requirements, self.base, &self.files, tree);
        let mut comparison = trial_of(candidate)?;
        for command in self.commands.iter().filter(|command| command.runs_tests()) {
            let grafter = Grafter {
                comparison: &comparison,
                command,
                classes: &command.classify(&comparison.changed_paths)?,
            };
            let mut edits = Vec::new();
            for file in grafter.altered()? {
                let Altered { change, .. } = &file;
                // Neither version of a test that may change is a judge: one is outdated, and one the author's.
                let entry = match file.part {
                    _ if !file.may_change => file.restored,
                    Part::Test => None,
                    Part::Source if change.after.is_some() => {
                        grafter.graft(&change.path, None, change.after)?
                    }
                    _ => continue,
                };
                edits.push((change.path.clone(), entry));
            }
            comparison = trial_of(repo.edited(comparison.candidate, &edits)?)?;
        }
        let mut report = Report::default();
        let mut results = self.judge_commands(&comparison, defences::tests_alone, watch)?;
        results.findings.enter(&mut report);
        Ok(report)
    }
}
