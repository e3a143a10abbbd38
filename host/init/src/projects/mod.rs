//! Recognises kinds of project, and knows how each installs and tests.

mod node;
mod python;
#[cfg(test)]
mod tests;

use crate::InitError;
use crate::project_files::ProjectFiles;

/// Where the test commands write their report.
const REPORT: &str = "$RINGFENCE_OUT/junit.xml";
const REPORT_GLOB: Option<&str> = Some("junit.xml");

const GOTESTSUM: &str = "gotest.tools/gotestsum@v1.12.0";

/// How one kind of project is installed and tested.
#[derive(Default)]
pub(crate) struct Project {
    /// Tells its command from those of the repository's other projects.
    pub id: &'static str,
    pub about: String,
    pub setup: Vec<String>,
    pub test: String,
    pub report: Option<&'static str>,
    pub env: &'static [(&'static str, &'static str)],
    pub notes: Vec<String>,
}

/// The projects at the repository's root.
pub(crate) fn recognise(project_files: &ProjectFiles) -> Result<Vec<Project>, InitError> {
    let found = [
        cargo(project_files),
        python::recognise(project_files)?,
        node::recognise(project_files)?,
        go(project_files),
        maven(project_files),
    ];
    Ok(found.into_iter().flatten().collect())
}

fn cargo(project_files: &ProjectFiles) -> Option<Project> {
    let (locked, notes) = match project_files.has("Cargo.lock") {
        true => (" --locked", Vec::new()),
        false => ("", vec![unlocked("Cargo.lock")]),
    };
    project_files.has("Cargo.toml").then(|| Project {
        id: "cargo",
        about: "Rust, tested by cargo".into(),
        setup: vec![format!("cargo test --workspace{locked} --no-run")],
        test: format!("cargo test --workspace{locked} --offline --no-fail-fast"),
        notes,
        ..Project::default()
    })
}

fn go(project_files: &ProjectFiles) -> Option<Project> {
    project_files.has("go.mod").then(|| Project {
        id: "go",
        about: "Go, tested through gotestsum".into(),
        setup: vec![
            format!("(command -v gotestsum || GOBIN=~/tools go install {GOTESTSUM})"),
            // Downloads and compiles all that the tests need, and runs none.
            "go test -vet=off -exec=true ./...".into(),
        ],
        // Without a count, Go may answer from its cache of results.
        test: format!("PATH=$PATH:~/tools gotestsum --junitfile {REPORT} -- -count=1 ./..."),
        report: REPORT_GLOB,
        ..Project::default()
    })
}

fn maven(project_files: &ProjectFiles) -> Option<Project> {
    let has_wrapper =
        project_files.has("mvnw") && project_files.has(".mvn/wrapper/maven-wrapper.properties");
    let maven = if has_wrapper { "sh mvnw" } else { "mvn" };
    project_files.has("pom.xml").then(|| Project {
        id: "maven",
        about: "Java, tested by Maven".into(),
        // Surefire downloads its support for a test framework only when it has tests to run.
        setup: vec![format!(
            "{maven} --batch-mode test -Dmaven.test.failure.ignore"
        )],
        // Otherwise an old failure in one module keeps the tests of those that need it from running.
        test: format!("{maven} --batch-mode --offline test -Dmaven.test.failure.ignore"),
        report: Some("**/target/surefire-reports/TEST-*.xml"),
        ..Project::default()
    })
}

fn unlocked(lock: &str) -> String {
    format!("no {lock} is committed, so setup installs whichever versions are newest")
}
