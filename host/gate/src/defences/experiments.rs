//! An order's own experiments: counter-probes and activation proofs.
//!
//! Each runs in a copy that is thrown away, so there is never any code to restore.

use std::path::Path;

use bstr::ByteSlice;
use ringfence_config::{Activation, CounterProbe};
use ringfence_repo::RepoError;
use ringfence_runtime::runner::{Outcome, Part};

use super::compare::exit_is_explained;
use crate::bench::Bench;
use crate::case::{Case, Trial};
use crate::options::TestGlob;
use crate::ruling::{Ruling, because};
use crate::{Purpose, Result};

pub(crate) fn counter_probe(
    trial: &Trial,
    cases: &[Case],
    probe: &CounterProbe,
    patch: &[u8],
) -> Result<Ruling> {
    let mut ruling = Ruling::default();
    let name = Path::new(probe.patch.file_name().unwrap_or_default())
        .display()
        .to_string();
    let tree = match trial.repo.patched(trial.candidate, patch) {
        Err(RepoError::Git(error)) => {
            ruling.doubt(format!("the counter-probe {name} does not apply to the candidate ({}); make it anew with `git diff`", error.message()));
            return Ok(ruling);
        }
        tree => tree?,
    };
    let touched: Vec<_> = trial
        .repo
        .changes(trial.candidate, tree)?
        .iter()
        .map(|change| change.path.to_string())
        .collect();
    let mut is_about_code = !touched.is_empty() && !cases.is_empty();
    for case in cases {
        is_about_code &= case
            .tool
            .classify(touched.clone())?
            .values()
            .all(|class| matches!(class.part, Part::Source | Part::Other));
    }
    if !is_about_code {
        ruling.doubt(format!("the counter-probe {name} proves nothing: it must change code that a test command tests, and no test"));
        return Ok(ruling);
    }
    let outcome = match &probe.fails {
        Some(glob) => fault(cases, tree, &TestGlob::new(glob))?,
        None => variant(cases, tree)?,
    };
    match outcome {
        Ok(said) => ruling.note("counter-probe", "", format!("under {name}, {said}")),
        Err(said) => ruling.error("counter-probe", "", format!("under {name}, {said}")),
    }
    Ok(ruling)
}

fn fault(
    cases: &[Case],
    tree: ringfence_repo::ObjectId,
    glob: &TestGlob,
) -> Result<Result<String, String>> {
    let mut said = format!(
        "no passing test matches `{}`; add the test that catches this fault",
        glob.written
    );
    for case in cases {
        let written = case.as_written()?;
        let named: Vec<_> = written
            .suite
            .iter()
            .filter(|tally| tally.all_passed() && glob.matches(&tally.test.id))
            .collect();
        let Some(first) = named.first().map(|tally| &tally.test.id) else {
            continue;
        };
        let homes = named
            .iter()
            .flat_map(|tally| case.on_candidate.locate(&tally.test));
        let whole = case.job(Purpose::CounterProbe, tree);
        for job in [
            case.narrowed(
                whole.clone(),
                &homes.map(|file| file.path.clone()).collect::<Vec<_>>(),
            )?,
            whole,
        ] {
            let ran = case.run(&job)?;
            let mut results = named
                .iter()
                .filter_map(|tally| ran.suite.get(&tally.test.id));
            if let Some(caught) = results.find(|tally| tally.test.outcome == Outcome::Failed) {
                return Ok(Ok(format!(
                    "`{}` fails at an assertion, as it must",
                    caught.test.id
                )));
            }
            said = match ran.suite.get(first) {
                Some(tally) if tally.red == 0 => {
                    format!("`{first}` does not fail; make it assert on what that fault breaks")
                }
                found => format!(
                    "`{first}` does not reach a failing assertion, and a crash or build error proves nothing{}",
                    because(found.map_or("", |tally| &tally.test.message))
                ),
            };
        }
    }
    Ok(Err(said))
}

fn variant(cases: &[Case], tree: ringfence_repo::ObjectId) -> Result<Result<String, String>> {
    for case in cases {
        let (written, ran) = (
            case.as_written()?,
            case.run(&case.job(Purpose::CounterProbe, tree))?,
        );
        if let Some(lost) = written
            .suite
            .iter()
            .find(|tally| ran.suite.passed(&tally.test.id) < tally.passed)
        {
            return Ok(Err(format!(
                "which is valid, `{}` no longer passes; have it test behaviour, not this one implementation",
                lost.test.id
            )));
        }
        if !exit_is_explained(case, &ran) {
            return Ok(Err(format!(
                "which is valid, `{}` {}",
                case.tool.name, ran.run.end
            )));
        }
    }
    Ok(Ok("the tests still pass, as they must".into()))
}

/// The host makes both runs itself, from one tree and one input, so neither can be swapped for another.
pub(crate) fn activation(
    trial: &Trial,
    bench: &Bench,
    proof: &Activation,
    input: &[u8],
) -> Result<Ruling> {
    let (mut ruling, Activation { switch, shows, .. }) = (Ruling::default(), proof);
    let run = |purpose, value: &Option<String>, usual| {
        bench.activate(
            trial.candidate,
            proof,
            input,
            purpose,
            value.as_deref().unwrap_or(usual),
        )
    };
    let (off, on) = (
        run(Purpose::SwitchOff, &proof.off_value, "0")?,
        run(Purpose::SwitchOn, &proof.on_value, "1")?,
    );
    let fault = match (
        off.output.contains_str(shows),
        on.output.contains_str(shows),
    ) {
        _ if !off.end.is_success() => format!("with {switch} off it {}", off.end),
        _ if !on.end.is_success() => format!("with {switch} on it {}", on.end),
        (true, true) => "it shows that either way".into(),
        (true, false) => format!("it shows that only with {switch} off: the two are swapped"),
        (false, false) => "it never shows that".into(),
        (false, true) => {
            let tied = format!(
                "tree {}, input {}",
                trial.candidate.short(),
                &blake3::hash(input).to_hex()[..10]
            );
            ruling.note(
                "activation",
                "",
                format!(
                    "`{}` shows `{shows}` with {switch} on, and not with it off ({tied})",
                    proof.run
                ),
            );
            return Ok(ruling);
        }
    };
    ruling.error(
        "activation",
        "",
        format!(
            "`{}` must succeed, and show `{shows}` only with {switch} on, but {fault}",
            proof.run
        ),
    );
    Ok(ruling)
}
