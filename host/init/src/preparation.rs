//! The steps that make the files which tests expect, such as `.env`.

use std::collections::BTreeMap;

use crate::ci::Found;
use crate::project_files::ProjectFiles;
use crate::services::Kind;
use crate::shell::{Step, Variables, elsewhere, variable, words};

/// The variables in a file such as `.env`, or else of the sample that people copy to it.
pub(crate) fn settings(files: &ProjectFiles, path: &str) -> Variables {
    let path = sample_of(files, path)
        .filter(|_| !files.has(path))
        .unwrap_or(path.into());
    let text = files.text(&path).unwrap_or_default();
    let assignments = text
        .lines()
        .flat_map(|it| words(it.trim_start_matches("export ")).first().copied());
    assignments.filter_map(variable).collect()
}

pub(crate) fn sample_of(files: &ProjectFiles, path: &str) -> Option<String> {
    let others = [
        "env.example",
        "example.env",
        "sample.env",
        "env.sample",
        "dotenv-sample",
    ];
    let others = others
        .into_iter()
        .filter(|_| path == ".env")
        .map(String::from);
    let endings = [
        ".example",
        ".sample",
        ".template",
        ".dist",
        "-example",
        "_example",
    ];
    (endings.iter().map(|it| format!("{path}{it}")).chain(others)).find(|it| files.has(it))
}

/// Those of the project's steps before its tests. Where no workflow shows what the tests need, they get
/// the sample `.env` of its folder, of those above it and of the `others`.
pub(crate) fn making_files(
    files: &ProjectFiles,
    test: Option<Found>,
    others: &[&str],
) -> Vec<String> {
    let before = test.iter().flat_map(|it| it.before);
    let before = before.filter(|it| files.at(&it.dir).paths().next().is_some());
    let mut steps = Vec::from_iter(
        before.filter_map(|step| Some(elsewhere(&files.dir, &step.dir, &repeatable(step)?))),
    );
    let has_postgres = |it: &Found| it.job.services.iter().any(|it| it.kind == Kind::Postgres);
    let before = test.filter(has_postgres).map_or(&[][..], |it| it.before);
    steps.extend(
        before
            .iter()
            .filter_map(|step| Some(elsewhere(&files.dir, &step.dir, &filling_postgres(step)?))),
    );
    if !test.is_some_and(|it| it.job.is_workflow) {
        let folders = files.upwards().chain(others.iter().map(|it| files.at(it)));
        let folders = BTreeMap::from_iter(folders.map(|it| (it.dir.clone(), it)));
        for (dir, folder) in &folders {
            steps.extend(copying_samples(folder).map(|it| elsewhere(&files.dir, dir, &it)));
        }
    }
    steps
}

fn copying_samples(folder: &ProjectFiles) -> impl Iterator<Item = String> {
    [".env", ".env.test", ".env.local"]
        .into_iter()
        .filter_map(|name| {
            let sample = sample_of(folder, name)?;
            // A worker runs these steps too, and the copy must stay out of its commit.
            (!folder.has(name) && folder.would_ignore(name))
                .then(|| format!("(test -e {name} || cp {sample} {name})"))
        })
}

/// The step as it can run time and again, if it only makes a file in the checkout.
fn repeatable(step: &Step) -> Option<String> {
    if step.line.contains(['$', '~', '`'])
        || [" /", "node_modules", "venv"]
            .iter()
            .any(|it| step.line.contains(it))
    {
        return None;
    }
    let line = step.words.join(" ");
    match step.program() {
        "mkdir" => Some(line.replace(" -p", "").replacen("mkdir", "mkdir -p", 1)),
        "cp" | "touch" => Some(line),
        "mv" if line.contains(".env") => Some(line.replacen("mv", "cp", 1)),
        "echo" if step.line.contains('>') && step.line.contains(".env") => Some(step.line.clone()),
        _ => None,
    }
}

/// A step that makes a database, a role or an extension. A worker's server has those the second time.
fn filling_postgres(step: &Step) -> Option<String> {
    let is_a_client = ["psql", "createdb", "createuser"].contains(&step.program());
    let line = step.words.join(" ");
    (is_a_client && !step.line.contains(['$', '`', '<']) && step.words.len() > 1)
        .then(|| format!("(PATH=~/postgres/bin:$PATH {line} || true)"))
}
