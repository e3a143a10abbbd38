//! An order's own experiments: counter-probes and activation proofs.
//!
//! Each runs in a copy that is thrown away, so there is never any code to restore.

use bstr::ByteSlice;
use ringfence_config::{Activation, CounterProbe};
use ringfence_repo::{ObjectId, RepoError};
use ringfence_runtime::runner::{Outcome, Part};

use super::compare::exit_is_explained;
use crate::case::Case;
use crate::job_runner::JobRunner;
use crate::parallel::each;
use crate::ruling::{Ruling, because};
use crate::suite::{Suite, TestResult};
use crate::trial::Trial;
use crate::{Purpose, Result, TestGlob};

/// How an experiment came out, and the words for it.
enum Shown {
    Holds(String),
    Fails(String),
    Nothing(String),
}

impl Shown {
    fn under(self, rule: &str) -> Ruling {
        let mut ruling = Ruling::default();
        match self {
            Self::Holds(message) => ruling.note(rule, "", message),
            Self::Fails(message) => ruling.error(rule, "", message),
            Self::Nothing(reason) => ruling.doubt(reason),
        }
        ruling
    }
}

pub(super) fn judge(trial: &Trial, job_runner: &JobRunner, cases: &[Case]) -> Result<Ruling> {
    let probes = each(&trial.demands.patches, |(probe, patch)| {
        Ok(counter_probe(trial, cases, probe, patch)?.under("counter-probe"))
    })?;
    let activations = each(&trial.demands.activations, |(proof, input)| {
        Ok(activation(trial, job_runner, proof, input)?.under("activation"))
    })?;
    Ok(probes.into_iter().chain(activations).collect())
}

fn counter_probe(
    trial: &Trial,
    cases: &[Case],
    probe: &CounterProbe,
    patch: &[u8],
) -> Result<Shown> {
    let name = probe
        .patch
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let tree = match trial.repo.patched(trial.candidate, patch) {
        Err(RepoError::Git(error)) => {
            return Ok(Shown::Nothing(format!(
                "the counter-probe {name} does not apply to the candidate ({}); \
                make it anew with `git diff`",
                error.message()
            )));
        }
        tree => tree?,
    };
    if !changes_only_code(trial, cases, tree)? {
        return Ok(Shown::Nothing(format!(
            "the counter-probe {name} proves nothing: \
            it must change code that a test command tests, and no test"
        )));
    }
    match &probe.fails {
        Some(glob) => fault(&name, cases, tree, &TestGlob::new(glob)),
        None => variant(&name, cases, tree),
    }
}

fn changes_only_code(trial: &Trial, cases: &[Case], patched: ObjectId) -> Result<bool> {
    let changes = trial.repo.changes(trial.candidate, patched)?;
    for case in cases {
        let classes = case.tool.classify(changes.iter().map(|it| &it.path))?;
        if classes
            .values()
            .any(|class| matches!(class.part, Part::Test | Part::Support))
        {
            return Ok(false);
        }
    }
    Ok(!changes.is_empty() && !cases.is_empty())
}

/// One of the tests that the glob names must fail at an assertion in this tree.
fn fault(name: &str, cases: &[Case], tree: ObjectId, glob: &TestGlob) -> Result<Shown> {
    let mut lack = format!(
        "no passing test matches `{}`; add the test that catches this fault",
        glob.written
    );
    for case in cases {
        let written = case.as_written()?;
        let mut named = Vec::from_iter(written.suite.passing());
        named.retain(|result| glob.matches(&result.test.id));
        let Some(first) = named.first() else {
            continue;
        };
        let whole = case.job(Purpose::CounterProbe, tree);
        let homes = case.on_candidate.homes(named.iter().map(|it| &it.test));
        for job in [case.narrowed(whole.clone(), &homes)?, whole] {
            let ran = case.run(&job)?.suite.aligned_to_same_tests(&written.suite);
            let mut results = named.iter().filter_map(|it| ran.of(it));
            if let Some(caught) = results.find(|result| result.test.outcome == Outcome::Failed) {
                let id = &caught.test.id;
                let message = format!("under {name}, `{id}` fails at an assertion, as it must");
                return Ok(Shown::Holds(message));
            }
            lack = why_not_caught(first, &ran);
        }
    }
    Ok(Shown::Fails(format!("under {name}, {lack}")))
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
fn variant(name: &str, cases: &[Case], tree: ObjectId) -> Result<Shown> {
    let fails = |what| {
        Ok(Shown::Fails(format!(
            "under {name}, which is valid, {what}"
        )))
    };
    for case in cases {
        let written = case.as_written()?;
        let ran = case.run(&case.job(Purpose::CounterProbe, tree))?;
        let aligned = ran.suite.aligned_to_same_tests(&written.suite);
        if let Some(lost) = written.suite.passing().find(|it| !aligned.passes(it)) {
            return fails(format!(
                "`{}` no longer passes; have it test behaviour, not this one implementation",
                lost.test.id
            ));
        }
        if !exit_is_explained(case, &ran) {
            return fails(format!("`{}` {}", case.tool.name, ran.run.end));
        }
    }
    Ok(Shown::Holds(format!(
        "under {name}, the tests still pass, as they must"
    )))
}

/// The host makes both runs itself, from one tree and one input, so neither can be swapped for another.
fn activation(
    trial: &Trial,
    job_runner: &JobRunner,
    proof: &Activation,
    input: &[u8],
) -> Result<Shown> {
    let Activation {
        run: script,
        switch,
        shows,
        ..
    } = proof;
    let run = |purpose, value| job_runner.activate(trial.candidate, proof, input, purpose, value);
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
            return Ok(Shown::Holds(format!(
                "`{script}` shows `{shows}` with {switch} on, and not with it off (tree {}, input {})",
                trial.candidate.short(),
                &blake3::hash(input).to_hex()[..10]
            )));
        }
    };
    Ok(Shown::Fails(format!(
        "`{script}` must succeed, and show `{shows}` only with {switch} on, but {fault}"
    )))
}
