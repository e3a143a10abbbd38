//! Which commands a change can reach, by their `paths`.

use ringfence_repo::Change;

use crate::Gate;
use crate::baseline::Baseline;
use crate::comparison::Comparison;
use crate::findings::Findings;
use crate::gate_command::GateCommand;
use crate::requirements::Requirements;

/// A command that judges a candidate, with what it did on the base.
pub(crate) type Reached<'a> = (&'a GateCommand, &'a Baseline);

/// Whether anything changes in a command's paths.
pub(crate) fn is_changed_for(command: &GateCommand, changes: &[Change]) -> bool {
    let config = &command.config;
    config.paths.is_none()
        || changes
            .iter()
            .any(|it| config.is_reached_by(&it.path.to_string()))
}

/// Whether a command has to run, for the change or for tests and faults that are laid over it.
pub(crate) fn is_reached(
    command: &GateCommand,
    changes: &[Change],
    requirements: &Requirements,
) -> bool {
    let mut hidden = requirements.hidden();
    let has_more_to_try =
        !requirements.patches.is_empty() || hidden.any(|it| command.config.is_reached_by(&it.path));
    is_changed_for(command, changes) || command.runs_tests() && has_more_to_try
}

impl Gate {
    /// The commands that judge this candidate, and a note on each of the others.
    pub(crate) fn reached(&self, comparison: &Comparison) -> (Vec<Reached<'_>>, Findings) {
        let requirements = comparison.requirements;
        let has_proof = |baseline: &Baseline| {
            let mut ids = baseline.ran.suite.iter().map(|it| &it.test.id);
            ids.any(|id| requirements.proves.iter().any(|glob| glob.matches(id)))
        };
        let reached = Vec::from_iter(self.baselined().filter(|(command, baseline)| {
            is_reached(command, &comparison.changes, requirements) || has_proof(baseline)
        }));
        let mut findings = Findings::default();
        let spared =
            (self.commands.iter()).filter(|it| reached.iter().all(|(own, _)| own.name != it.name));
        let names = Vec::from_iter(spared.map(|it| it.name.as_str()));
        if !names.is_empty() {
            let message = format!(
                "the change is outside the `paths` of `{}`, which did not run",
                names.join("`, `")
            );
            findings.note("not-run", "", message);
        }
        (reached, findings)
    }
}
