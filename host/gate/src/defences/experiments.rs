//! An order's own experiments: counter-probes and activation proofs.
//!
//! Each runs in a copy that is thrown away, so there is never any code to restore.

use bstr::ByteSlice;
use ringfence_config::{Activation, CounterProbe};
use ringfence_repo::{ObjectId, RepoError};
use ringfence_runtime::runner::{Outcome, Part};

use super::compare::exit_is_explained;
use crate::comparison::Comparison;
use crate::findings::{Findings, because};
use crate::job_runner::JobRunner;
use crate::parallel::each;
use crate::suite::{Suite, TestResult};
use crate::test_view::TestView;
use crate::{Purpose, Result, TestGlob};

/// How an experiment came out, and the words for it.
enum ExperimentResult {
    Holds(String),
    Fails(String),
    Nothing(String),
}

impl ExperimentResult {
    fn under(self, rule: &str) -> Findings {
        let mut findings = Findings::default();
        match self {
            Self::Holds(message) => findings.note(rule, "", message),
            Self::Fails(message) => findings.error(rule, "", message),
            Self::Nothing(reason) => findings.inconclusive(reason),
        }
        findings
    }
}

pub(super) fn judge(
    comparison: &Comparison,
    job_runner: &JobRunner,
    views: &[TestView],
) -> Result<Findings> {
    let probes = each(&comparison.requirements.patches, |(probe, patch)| {
        Ok(counter_probe(comparison, views, probe, patch)?.under("counter-probe"))
    })?;
    let activations = each(&comparison.requirements.activations, |(proof, input)| {
        Ok(activation(comparison, job_runner, proof, input)?.under("activation"))
    })?;
    Ok(probes.into_iter().chain(activations).collect())
}

fn counter_probe(
    comparison: &Comparison,
    views: &[TestView],
    probe: &CounterProbe,
    patch: &[u8],
) -> Result<ExperimentResult> {
    let name = probe
        .patch
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let tree = match comparison.repo.patched(comparison.candidate, patch) {
        Err(RepoError::Git(error)) => {
            return Ok(ExperimentResult::Nothing(format!(
                "the counter-probe {name} does not apply to the candidate ({}); \
                make it anew with `git diff`",
                error.message()
            )));
        }
        tree => tree?,
    };
    if !changes_only_code(comparison, views, tree)? {
        return Ok(ExperimentResult::Nothing(format!(
            "the counter-probe {name} proves nothing: \
            it must change code that a test command tests, and no test"
        )));
    }
    match &probe.fails {
        Some(glob) => fault(&name, views, tree, &TestGlob::new(glob)),
        None => variant(&name, views, tree),
    }
}

fn changes_only_code(
    comparison: &Comparison,
    views: &[TestView],
    patched: ObjectId,
) -> Result<bool> {
    let changes = comparison.repo.changes(comparison.candidate, patched)?;
    for view in views {
        let classes = view.command.classify(changes.iter().map(|it| &it.path))?;
        if classes
            .values()
            .any(|class| matches!(class.part, Part::Test | Part::Support))
        {
            return Ok(false);
        }
    }
    Ok(!changes.is_empty() && !views.is_empty())
}

/// One of the tests that the glob names must fail at an assertion in this tree.
fn fault(
    name: &str,
    views: &[TestView],
    tree: ObjectId,
    glob: &TestGlob,
) -> Result<ExperimentResult> {
    let mut lack = format!(
        "no passing test matches `{}`; add the test that catches this fault",
        glob.written
    );
    for view in views {
        let written = view.as_written()?;
        let mut named = Vec::from_iter(written.suite.passing());
        named.retain(|result| glob.matches(&result.test.id));
        let Some(first) = named.first() else {
            continue;
        };
        let whole = view.job(Purpose::CounterProbe, tree);
        let files_of = view.on_candidate.files_of(named.iter().map(|it| &it.test));
        for job in [view.narrowed(whole.clone(), &files_of)?, whole] {
            let ran = view.run(&job)?.suite.aligned_to_same_tests(&written.suite);
            let mut results = named.iter().filter_map(|it| ran.of(it));
            if let Some(caught) = results.find(|result| result.test.outcome == Outcome::Failed) {
                let id = &caught.test.id;
                let message = format!("under {name}, `{id}` fails at an assertion, as it must");
                return Ok(ExperimentResult::Holds(message));
            }
            lack = why_not_caught(first, &ran);
        }
    }
    Ok(ExperimentResult::Fails(format!("under {name}, {lack}")))
}

fn why_not_caught(named: &TestResult, ran: &Suite) -> String {
    let id = &named.test.id;
    match ran.of(named) {
        Some(result) if !result.failed() => {
            format!("`{id}` does not fail; make it assert on what that fault breaks")
        }
        found => format!(
            "`{id}` does not reach a failing assertion, and a crash or build error proves nothing{}",
            because(found.map_or("", |result| &result.test.message))
        ),
    }
}

/// Every test that passes on the candidate must pass in this tree too.
fn variant(name: &str, views: &[TestView], tree: ObjectId) -> Result<ExperimentResult> {
    let fails = |what| {
        Ok(ExperimentResult::Fails(format!(
            "under {name}, which is valid, {what}"
        )))
    };
    for view in views {
        let written = view.as_written()?;
        let ran = view.run(&view.job(Purpose::CounterProbe, tree))?;
        let aligned = ran.suite.aligned_to_same_tests(&written.suite);
        if let Some(lost) = written.suite.passing().find(|it| !aligned.passes(it)) {
            return fails(format!(
                "`{}` no longer passes; have it test behaviour, not this one implementation",
                lost.test.id
            ));
        }
        if !exit_is_explained(view, &ran) {
            return fails(format!("`{}` {}", view.command.name, ran.run.end));
        }
    }
    Ok(ExperimentResult::Holds(format!(
        "under {name}, the tests still pass, as they must"
    )))
}

/// The host makes both runs itself, from one tree and one input, so neither can be swapped for another.
fn activation(
    comparison: &Comparison,
    job_runner: &JobRunner,
    proof: &Activation,
    input: &[u8],
) -> Result<ExperimentResult> {
    let Activation {
        run: script,
        switch,
        shows,
        ..
    } = proof;
    let run = |purpose, value| {
        job_runner.activate(
            comparison.candidate,
            (proof, &comparison.config.services),
            input,
            purpose,
            value,
        )
    };
    let off = run(
        Purpose::SwitchOff,
        proof.off_value.as_deref().unwrap_or("0"),
    )?;
    let on = run(Purpose::SwitchOn, proof.on_value.as_deref().unwrap_or("1"))?;
    let fault = match [&off, &on].map(|run| run.output.contains_str(shows)) {
        _ if !off.end.is_success() => format!("with {switch} off it {}", off.end),
        _ if !on.end.is_success() => format!("with {switch} on it {}", on.end),
        [true, true] => "it shows that either way".into(),
        [true, false] => format!("it shows that only with {switch} off: the two are swapped"),
        [false, false] => "it never shows that".into(),
        [false, true] => {
            return Ok(ExperimentResult::Holds(format!(
                "`{script}` shows `{shows}` with {switch} on, and not with it off (tree {}, input {})",
                comparison.candidate.short(),
                &blake3::hash(input).to_hex()[..10]
            )));
        }
    };
    Ok(ExperimentResult::Fails(format!(
        "`{script}` must succeed, and show `{shows}` only with {switch} on, but {fault}"
    )))
}
