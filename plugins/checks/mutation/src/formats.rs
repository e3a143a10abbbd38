//! Reads cargo-mutants' `outcomes.json` and reports in Stryker's schema.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ringfence_changes::{Measure, Written};
use serde::Deserialize;

/// Characters of a mutant's description.
const MAX_DESCRIPTION: usize = 120;

/// A mutant that was built and tested.
pub(crate) struct Mutant {
    pub lines: RangeInclusive<usize>,
    pub caught: bool,
    pub description: String,
}

/// Those of one file.
#[derive(Default)]
pub(crate) struct Mutants(pub Vec<Mutant>);

impl Measure for Mutants {
    fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    fn outcomes(&self) -> impl Iterator<Item = bool> {
        self.0.iter().map(|mutant| mutant.caught)
    }
}

type ByFile = BTreeMap<String, Mutants>;

/// Either format.
#[derive(Deserialize)]
struct Document {
    outcomes: Option<Vec<Outcome>>,
    /// cargo-mutants rewrites its report after each mutant, with `null` here until the last.
    /// Its older versions leave the field out.
    #[serde(default = "unstated")]
    end_time: Option<String>,
    files: Option<BTreeMap<String, StrykerFile>>,
    #[serde(rename = "projectRoot")]
    project_root: Option<String>,
}

fn unstated() -> Option<String> {
    Some(String::new())
}

#[derive(Deserialize)]
struct Outcome {
    scenario: Scenario,
    summary: String,
}

#[derive(Deserialize)]
enum Scenario {
    Baseline,
    Mutant {
        file: String,
        span: Span,
        name: Option<String>,
        replacement: String,
    },
}

#[derive(Deserialize)]
struct StrykerFile {
    mutants: Vec<StrykerMutant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StrykerMutant {
    mutator_name: String,
    replacement: Option<String>,
    location: Span,
    status: String,
}

#[derive(Deserialize)]
struct Span {
    start: Position,
    end: Position,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
}

impl Mutant {
    fn new(span: &Span, caught: bool, description: &str) -> Self {
        let words: Vec<_> = description.split_whitespace().collect();
        Self {
            lines: span.start.line..=span.end.line.max(span.start.line),
            caught,
            description: words.join(" ").chars().take(MAX_DESCRIPTION).collect(),
        }
    }
}

pub(crate) fn read(text: &str) -> Result<Written<Mutants>, String> {
    let document: Document = serde_json::from_str(text)
        .map_err(|error| format!("it is malformed or cut off: {error}"))?;
    let mutants = match (document.outcomes, document.files) {
        (Some(_), _) if document.end_time.is_none() => Err("the run did not finish".into()),
        (Some(outcomes), _) => from_cargo(outcomes),
        (_, Some(files)) => from_stryker(files),
        _ => Err("it is neither cargo-mutants' outcomes.json nor in Stryker's schema".into()),
    }?;
    if mutants.is_empty() {
        return Err("no mutant in it was tested".into());
    }
    Ok(Written {
        folders: document.project_root.into_iter().collect(),
        files: mutants.into_iter().collect(),
    })
}

fn from_cargo(outcomes: Vec<Outcome>) -> Result<ByFile, String> {
    let mut mutants = ByFile::new();
    for Outcome { scenario, summary } in outcomes {
        let Scenario::Mutant {
            file,
            span,
            name,
            replacement,
        } = scenario
        else {
            if summary == "Success" {
                continue;
            }
            return Err("the tests fail without any mutant".into());
        };
        let caught = match &*summary {
            "CaughtMutant" | "Timeout" => true,
            "MissedMutant" => false,
            "Unviable" => continue,
            _ => return Err(untested(&file, &summary)),
        };
        // The name starts with the place, which the finding has already.
        let what = name.as_deref().and_then(|name| name.split_once(": "));
        let description = what.map_or(format!("replace with `{replacement}`"), |(_, what)| {
            what.into()
        });
        mutants
            .entry(file)
            .or_default()
            .0
            .push(Mutant::new(&span, caught, &description));
    }
    Ok(mutants)
}

fn from_stryker(files: BTreeMap<String, StrykerFile>) -> Result<ByFile, String> {
    let mut mutants = ByFile::new();
    for (path, file) in files {
        for mutant in file.mutants {
            let caught = match &*mutant.status {
                "Killed" | "Timeout" => true,
                "Survived" | "NoCoverage" => false,
                "CompileError" | "RuntimeError" | "Ignored" => continue,
                status => return Err(untested(&path, status)),
            };
            let replacement = mutant.replacement.map(|code| format!(" `{code}`"));
            let description = mutant.mutator_name + &replacement.unwrap_or_default();
            mutants.entry(path.clone()).or_default().0.push(Mutant::new(
                &mutant.location,
                caught,
                &description,
            ));
        }
    }
    Ok(mutants)
}

fn untested(path: &str, status: &str) -> String {
    format!("a mutant in {path} was not tested; its status is {status:?}")
}
