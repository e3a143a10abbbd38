//! Running a verdict's checks and runners again, and on request its commands.

use std::collections::BTreeSet;

use ringfence_check::{Change, CheckEntry, CommandReport, Finding, Report, Verdict};
use ringfence_gate::{Gate, GateError, Watch};
use ringfence_project::{Project, Rules};
use ringfence_record::{Event, Gated, Scope, verdict_name};
use ringfence_repo::RepoError;
use ringfence_runtime::Kind;
use ringfence_runtime::call_log::CallLog;
use ringfence_runtime::runner::Runner;

use super::{Checked, Miss, Replayer, same, unchecked};
use crate::Run;
use crate::host::project_of;
use crate::inputs::{Inputs, RunnerCalls};

impl Replayer<'_> {
    pub(super) fn follow_gates(&mut self, run: &Run, event: &Event) -> Checked {
        let Some(Gated { report, scope, .. }) = event.gated() else {
            return Ok(());
        };
        if let Event::Gated(_) = event {
            let due = run.previous().map(|attempt| (attempt.base, attempt.tree));
            same(
                "the base and tree that were judged",
                Some((scope.base, scope.tree)),
                due,
            )?;
        }
        let [recorded, summed] = [report.verdict, verdict_of_parts(report)].map(verdict_name);
        same("the verdict", recorded, summed)?;
        let inputs: Inputs = self.json(&scope.inputs)?;
        inputs
            .runners
            .iter()
            .try_for_each(|runner| self.runner(runner))?;
        let has_commands = !inputs.runners.is_empty();
        self.checks(scope, inputs, report)?;
        match self.execute {
            Some(watch) if has_commands => self.execute(scope, report, watch),
            _ => Ok(()),
        }
    }

    fn runner(&mut self, recorded: &RunnerCalls) -> Checked {
        let runner = Runner {
            plugin: self.plugin(Kind::Runner, &recorded.component)?,
            settings: recorded.settings.clone(),
            call_log: CallLog::default(),
        };
        for call in &recorded.calls {
            let arguments = call.arguments.iter().map(|digest| self.journal.get(digest));
            let again = runner.repeat(call.function, &arguments.collect::<Result<Vec<_>, _>>()?);
            let (answer, fuel) = again.map(|it| (it.answer, it.fuel)).unzip();
            let what = format!(
                "runner `{}` in {:?}",
                recorded.component.name, call.function
            );
            self.found.replayed.runner_calls += 1;
            same(
                &format!("the answer of {what}"),
                Some(&call.answer),
                answer.as_ref(),
            )?;
            same(&format!("the fuel of {what}"), Some(call.fuel), fuel)?;
        }
        Ok(())
    }

    fn checks(&mut self, scope: &Scope, inputs: Inputs, recorded: &Report) -> Checked {
        let repo = &self.host.repo;
        for changed in repo.changes(scope.base, scope.tree).map_err(unchecked)? {
            if let Some(file) = changed.after.filter(|it| it.mode.is_regular())
                && !repo.has(file.id).map_err(unchecked)?
            {
                return Err(unchecked(RepoError::Reclaimed(file.id)));
            }
        }
        let mut change = Change::new(scope.base, scope.tree);
        change.context = inputs.context;
        for report in inputs.reports {
            change.reports.push(CommandReport {
                kind: report.kind,
                command: report.command,
                root: report.root,
                on_base: report.on_base,
                content: self.journal.get(&report.content)?,
            });
        }
        let mut resolved_checks = Vec::new();
        for (component, resolved) in inputs.checks {
            resolved_checks.push((self.source(Kind::Check, &component)?, resolved));
        }
        let again =
            ringfence_check::judge_again(self.host, resolved_checks, &change).map_err(unchecked)?;
        // A runner's entry has a digest too, and a check that could not start has used no fuel.
        let ids = (again.checks.iter())
            .chain(recorded.checks.iter().filter(|entry| entry.fuel > 0))
            .map(|entry| &entry.id);
        for id in BTreeSet::from_iter(ids) {
            let (then, now) = (part_of(recorded, id), part_of(&again, id));
            self.found.replayed.checks += 1;
            // Findings of earlier releases were not made inert.
            let (mut earlier, what) = (Report::default(), format!("the findings of check `{id}`"));
            earlier.add(
                CheckEntry::checked(""),
                then.1.into_iter().cloned().collect(),
            );
            // Nor were they marked as secret.
            for (earlier, now) in earlier.findings.iter_mut().zip(&now.1) {
                earlier.secret |= now.secret;
            }
            self.same_but_masked(&what, Vec::from_iter(&earlier.findings), now.1)?;
            let brief = |entry: Option<&CheckEntry>| entry.map(|it| (it.verdict, it.fuel));
            same(
                &format!("the verdict and fuel of check `{id}`"),
                brief(then.0),
                brief(now.0),
            )?;
        }
        Ok(())
    }

    fn execute(&mut self, scope: &Scope, recorded: &Report, watch: Watch) -> Checked {
        let project = self.project(scope)?;
        let judged = Gate::prepare(&project, scope.base, &scope.options, watch)
            .and_then(|gate| gate.judge(scope.tree, &scope.options, watch));
        let again = match judged {
            Err(error @ GateError::Interrupted) => return Err(Miss::Fatal(error.into())),
            judged => judged.map_err(unchecked)?.report,
        };
        self.found.replayed.gates += 1;
        let brief = |report| {
            let (entry, findings) = part_of(report, "gate");
            let errors = findings.into_iter().filter(|finding| finding.is_error());
            let errors = BTreeSet::from_iter(errors.map(|it| (&it.rule, &it.path)));
            (entry.map(|it| it.verdict), errors)
        };
        match (brief(recorded), brief(&again)) {
            (then, now @ (Some(Verdict::Inconclusive), _)) if then != now => {
                let reason = part_of(&again, "gate").0.and_then(|it| it.reason.clone());
                Err(Miss::Unchecked(reason.unwrap_or_default()))
            }
            (then, now) => same("the verdict and errors of the commands", then, now),
        }
    }

    /// The rules of a verdict. A stranger's run names no file here, and lets no new setup have the network.
    fn project(&self, scope: &Scope) -> Checked<Project> {
        let options = &scope.options;
        let asks_for_more = scope.config_named
            || options.allow_dependencies
            || options.held_out.is_some()
            || !options.accepted_held_out.is_empty()
            || !(options.counter_probes.is_empty() && options.activations.is_empty());
        if self.whole.is_foreign() && asks_for_more {
            let why = "these gates need files or allowances that only a trusted exporter may name";
            return Err(Miss::Unchecked(why.into()));
        }
        if scope.config_named {
            return project_of(self.whole, self.host, self.journal).map_err(unchecked);
        }
        Project::open(self.host.clone(), Rules::Commit(scope.base)).map_err(unchecked)
    }
}

fn part_of<'a>(report: &'a Report, id: &str) -> (Option<&'a CheckEntry>, Vec<&'a Finding>) {
    let findings = report.findings.iter().filter(|it| it.check() == id);
    (
        report.checks.iter().find(|it| it.id == id),
        findings.collect(),
    )
}

fn verdict_of_parts(report: &Report) -> Verdict {
    let mut sum = Report::default();
    sum.add(CheckEntry::checked(""), report.findings.clone());
    for entry in &report.checks {
        sum.add(entry.clone(), Vec::new());
    }
    sum.verdict
}
