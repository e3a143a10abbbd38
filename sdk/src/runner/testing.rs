//! Puts questions to a runner natively, under plain `cargo test`.

use super::{Outcome, Part, Project, Runner};
use crate::Failure;

/// A base with these files, and the command that tests it.
///
/// ```
/// # use ringfence_sdk::runner::testing;
/// assert_eq!(testing::project("make test", ["b.c", "a.c"]).paths, ["a.c", "b.c"]);
/// ```
pub fn project<'a>(command: &str, paths: impl IntoIterator<Item = &'a str>) -> Project {
    let mut paths = Vec::from_iter(paths.into_iter().map(String::from));
    paths.sort();
    Project {
        command: command.into(),
        paths,
    }
}

/// What the runner takes each of the project's files for. The [module's example](super) uses it.
pub fn parts<'a>(runner: &impl Runner, project: &'a Project) -> Vec<(&'a str, Part)> {
    let classes = runner.classify(project, &project.paths);
    assert_eq!(
        classes.len(),
        project.paths.len(),
        "each path needs a class"
    );
    let paths = project.paths.iter().map(String::as_str);
    paths.zip(classes.iter().map(|class| class.part)).collect()
}

/// Each test's id and outcome, from what a command printed. The [module's example](super) uses it.
pub fn outcomes(runner: &impl Runner, output: &str) -> Result<Vec<(String, Outcome)>, Failure> {
    let tests = runner.read(&[], output.as_bytes())?.into_iter();
    Ok(tests.map(|test| (test.id, test.outcome)).collect())
}
