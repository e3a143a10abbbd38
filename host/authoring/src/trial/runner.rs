//! Puts to a runner each question that the gate would, about a case's files and results.

use ringfence_runtime::runner::{Class, Part, Project, Runner};
use serde::Deserialize;

use super::case::Case;
use super::transcript::{flags, name, variables};
use super::{CaseError, CaseRun, CaseRunner, Input, Transcript};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Run {
    command: String,
    /// Files of the case that the command wrote as its `junit` reports.
    reports: Vec<String>,
}

impl Input for Run {
    fn play(self, case: &Case, runner: &CaseRunner, run: &mut CaseRun) -> Result<(), CaseError> {
        let transcript = &mut run.transcript;
        let runner = Runner {
            plugin: runner.plugin.clone(),
            settings: case.settings.to_json(),
            call_log: Default::default(),
        };
        let project = Project {
            command: self.command,
            paths: case.tree("files")?.into_keys().collect(),
        };
        let claim = runner.assess(&project)?;
        let set = flags([
            (claim.reads_output, "reads-output"),
            (claim.reuses_outputs, "reuses-outputs"),
        ]);
        transcript.line(format_args!(
            "claim: score {}{set}{}",
            claim.score,
            variables(&claim.env)
        ));

        for pattern in runner.manifests()? {
            transcript.line(format_args!("manifest: {pattern}"));
        }

        let mut tests = Vec::new();
        for (path, class) in project
            .paths
            .iter()
            .zip(runner.classify(&project, &project.paths)?)
        {
            play_file(&runner, case, path, class, transcript)?;
            tests.extend((class.part == Part::Test).then(|| path.clone()));
        }
        if let Some((first, others)) = tests.split_at_checked(1) {
            let narrowing = runner.narrow(first, others)?;
            let (removed, env) = (narrowing.remove.join(", "), variables(&narrowing.env));
            transcript.line(format_args!(
                "to run only {}: remove [{removed}]{env}",
                first[0]
            ));
        }

        let reports = self.reports.iter().map(|name| case.file(name));
        let reports = reports.collect::<Result<Vec<_>, _>>()?;
        let output = case.optional_file("output.txt")?;
        if reports.is_empty() && output.is_none() {
            return Ok(());
        }
        for test in runner.read(&reports, &output.unwrap_or_default())? {
            let more = flags([
                (!test.file.is_empty(), &format!("in {}", test.file)),
                (test.whole_file, "whole-file"),
                (!test.message.is_empty(), &format!("{:?}", test.message)),
            ]);
            transcript.line(format_args!("{} {}{more}", name(test.outcome), test.id));
        }
        Ok(())
    }
}

fn play_file(
    runner: &Runner,
    case: &Case,
    path: &str,
    class: Class,
    transcript: &mut Transcript,
) -> Result<(), CaseError> {
    transcript.line(format_args!(
        "{path} is {}{}",
        name(class.part),
        flags([(class.mixed, "mixed")])
    ));
    let content = case.file(&format!("files/{path}"))?;
    let dependencies = runner.dependencies(path, &content)?;
    if dependencies != content {
        transcript.edit("  as to dependencies:", &content, &dependencies);
    }
    if let Some(before) = case
        .optional_file(&format!("before/{path}"))?
        .filter(|_| class.mixed)
    {
        transcript.edit(
            "  with the base's tests:",
            &content,
            &runner.graft(path, &before, &content)?,
        );
    }
    if (class.part == Part::Test || class.mixed)
        && let Some(with_canary) = runner.canary(path, &content, "canary")?
    {
        transcript.edit("  with a canary:", &content, &with_canary);
    }
    Ok(())
}
