//! Judges one candidate: its dependencies, then every command, then the checks.

use std::collections::BTreeSet;
use std::thread;

use ringfence_check::CheckEntry;
use ringfence_config::{Dependencies, FILE_NAME};
use ringfence_repo::ObjectId;
use ringfence_workspace::WorkspaceError;

use crate::bench::Bench;
use crate::case::{Case, Trial};
use crate::defences::{self, commands, dependencies, experiments, held_out, proof};
use crate::gate::set_up;
use crate::job::Job;
use crate::options::Demands;
use crate::parallel::{each, joined};
use crate::ruling::Ruling;
use crate::suite::Ran;
use crate::tool::Tool;
use crate::{
    CommandRun, Gate, GateError, Judgement, Options, Progress, Proof, Purpose, Result, Watch,
};

impl Gate {
    /// Judges a commit or tree against the base.
    pub fn judge(&self, candidate: ObjectId, options: &Options, watch: Watch) -> Result<Judgement> {
        let repo = &*self.project.host.repo;
        let trial = Trial {
            repo,
            demands: &Demands::read(options, &self.project)?,
            base: self.base,
            candidate: repo.tree_of(candidate)?,
            base_files: &self.files,
            candidate_files: repo.files(candidate)?,
            changes: repo.changes(self.base, candidate)?,
        };
        let (mut ruling, mut runs) = (Ruling::default(), Vec::new());
        let changed = match self.project.config.setup() {
            Some(_) => dependencies::changed(&self.tools, &trial)?,
            None => Vec::new(),
        };
        let is_allowed = options.allow_dependencies
            || self.project.config.mandate.dependencies == Dependencies::Allow;
        let stop = (!changed.is_empty() && !is_allowed).then(|| {
            format!(
                "the change to {} needs setup to run again, with the network; allow that with `--allow-dependencies`, \
                 or with `dependencies = \"allow\"` under [mandate]",
                changed.join(", ")
            )
        });
        match &stop {
            Some(reason) => ruling.doubt(reason.clone()),
            None => self.run_commands(&trial, changed.first(), watch, &mut ruling, &mut runs)?,
        }
        (watch.progress)(Progress::Checking);
        let (mut report, change) =
            watch.over(&self.project.host, || {}, || self.run_checks(&trial, &runs))?;
        ruling.enter(&mut report);
        let components = BTreeSet::from_iter(
            self.tools
                .iter()
                .filter(|tool| tool.results.is_some())
                .map(Tool::component),
        );
        for component in &components {
            let entry = CheckEntry::checked(format!("runner:{}", component.name));
            report.add(
                CheckEntry {
                    digest: Some(component.digest.clone()),
                    ..entry
                },
                Vec::new(),
            );
        }
        Ok(Judgement {
            basis: self.basis(&trial, &runs, change)?,
            report,
            runs,
            red_to_green: ruling.red_to_green,
            unmet: ruling.unmet,
            stop,
            blocking_test_changes: ruling.blocking_test_changes.into_iter().collect(),
            components: components.into_iter().collect(),
        })
    }

    /// `new_dependencies` is a file that calls for setup to run on the candidate.
    fn run_commands(
        &self,
        trial: &Trial,
        new_dependencies: Option<&String>,
        watch: Watch,
        ruling: &mut Ruling,
        runs: &mut Vec<CommandRun>,
    ) -> Result<()> {
        let mut own_setup = None;
        if let Some(path) = new_dependencies {
            match set_up(
                &self.project,
                &self.workspaces,
                self.prepared.commit(),
                trial.candidate,
                watch,
            ) {
                Err(GateError::Workspace(WorkspaceError::Setup(outcome))) => {
                    ruling.error(
                        "setup-fails",
                        path,
                        format!(
                            "with these dependencies `setup` {}; its output says why",
                            outcome.end
                        ),
                    );
                    let setup = self.project.config.setup();
                    runs.push(CommandRun {
                        script: setup.map(|setup| setup.run.clone()).unwrap_or_default(),
                        ..CommandRun::new("setup", Purpose::Setup, trial.candidate, outcome)
                    });
                    return Ok(());
                }
                prepared => own_setup = Some(prepared?),
            }
            ruling.note(
                "dependencies",
                path,
                "the dependencies changed, so setup ran on the change, with the network".into(),
            );
        }
        let bench = Bench::new(
            trial.repo,
            &self.tools,
            &self.prepared,
            own_setup.as_ref(),
            watch,
        );
        match watch.over(
            &self.project.host,
            || bench.halt(),
            || self.try_all(trial, &bench),
        ) {
            Err(error @ (GateError::Runner { .. } | GateError::Copy(_))) => {
                ruling.doubt(ringfence_project::with_causes(&error))
            }
            found => ruling.merge(found?),
        }
        runs.extend(bench.take_runs());
        Ok(())
    }

    fn try_all(&self, trial: &Trial, bench: &Bench) -> Result<Ruling> {
        let (tests, others): (Vec<_>, Vec<_>) = self
            .tools
            .iter()
            .zip(&self.baseline)
            .partition(|(tool, _)| tool.results.is_some());
        let cases = each(tests, |(tool, baseline)| {
            Case::new(trial, bench, tool, baseline)
        })?;
        let mut ruling = Ruling::default();
        thread::scope(|scope| -> Result<()> {
            let others = scope.spawn(|| {
                each(others, |(tool, baseline)| {
                    other_command(trial, bench, tool, &baseline.ran)
                })
            });
            let tests = each(&cases, defences::test_command);
            tests?
                .into_iter()
                .chain(joined(others)?)
                .for_each(|found| ruling.merge(found));
            Ok(())
        })?;
        if self.tools.is_empty() {
            ruling.doubt(format!("there is no command to judge the change; add `[commands.test]` to {FILE_NAME} on the base, as `ringfence init` does"));
        } else if cases.is_empty()
            && (!trial.demands.proves.is_empty()
                || matches!(trial.demands.options.proof, Proof::Red | Proof::Assertion))
        {
            ruling.error("proves", "", "a test is asked for as proof, but no command runs tests; give one a `junit` report".into());
        }
        for tool in self
            .tools
            .iter()
            .filter(|tool| tool.command.is_unconfined())
        {
            ruling.note(
                "unconfined",
                "",
                format!("`{}` ran outside the jail", tool.name),
            );
        }
        let mut have_results = true;
        for case in &cases {
            let written = case.as_written()?;
            have_results &= written.silence().is_none();
            commands::reports(case.tool, &case.baseline.run, &written.run, &mut ruling);
        }
        if have_results {
            proof::judge(&cases, &mut ruling)?;
            // These cost more runs, and would only repeat a failure.
            if !ruling.fails() {
                what_the_order_adds(trial, bench, &cases, &mut ruling)?;
            }
        }
        Ok(ruling)
    }
}

fn other_command(trial: &Trial, bench: &Bench, tool: &Tool, baseline: &Ran) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let watched = if tool.config.fix {
        &trial.changes[..]
    } else {
        &[]
    };
    let (run, rewritten) = bench.format(
        tool,
        &Job::new(tool, Purpose::Candidate, trial.candidate),
        watched,
    )?;
    commands::ending(tool, &baseline.run, &run, &mut ruling);
    commands::reports(tool, &baseline.run, &run, &mut ruling);
    for (path, _) in rewritten {
        ruling.error(
            "unformatted",
            &path.to_string(),
            format!(
                "`{}` would change this file; run `{}`",
                tool.name, tool.config.run
            ),
        );
    }
    Ok(ruling)
}

fn what_the_order_adds(
    trial: &Trial,
    bench: &Bench,
    cases: &[Case],
    ruling: &mut Ruling,
) -> Result<()> {
    if !trial.demands.held_out.is_empty() {
        held_out::judge(&each(cases, held_out::run)?, ruling);
    }
    let probes = each(&trial.demands.patches, |(probe, patch)| {
        experiments::counter_probe(trial, cases, probe, patch)
    })?;
    let activations = each(&trial.demands.activations, |(proof, input)| {
        experiments::activation(trial, bench, proof, input)
    })?;
    probes
        .into_iter()
        .chain(activations)
        .for_each(|found| ruling.merge(found));
    Ok(())
}
