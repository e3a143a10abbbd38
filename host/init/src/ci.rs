//! How a project tests and lints itself: its GitHub workflows, and failing those its usual scripts.

use serde_json::Value;

use crate::expressions::with_values;
use crate::project_files::{ProjectFiles, file_name, is_within, join, way};
use crate::services::Service;
use crate::shell::{Step, Variables};
use crate::workflow::jobs_of;
use crate::{justfile, makefile};

/// Variables that are about the CI service, or would make a tool behave as it does there.
const NOT_FOR_TESTS: [&str; 12] = [
    "CI",
    "GITHUB_",
    "GH_",
    "FORCE_COLOR",
    "PY_COLORS",
    "CARGO_",
    "RUST",
    "UV_",
    "PIP_",
    "TURBO_",
    "NX_",
    "COVERAGE_",
];

/// An application signs its sessions with a variable that ends so, and for tests any value serves.
const SIGNING_KEYS: [&str; 2] = ["SECRET", "SECRET_KEY"];
const MADE_UP_KEY: &str = "for-tests-only-for-tests-only-for-tests-only";

/// Steps that run one after another.
#[derive(Default)]
pub(crate) struct Job {
    pub steps: Vec<Step>,
    pub services: Vec<Service>,
    /// It says all that its steps need, which a script for a developer's machine does not.
    pub is_workflow: bool,
    /// What its actions are given, such as `node-version`, each with every value that it may have.
    pub inputs: Vec<(String, String)>,
}

impl Job {
    /// Whether it starts any containers by itself.
    pub(crate) fn uses_compose(&self) -> bool {
        self.steps
            .iter()
            .any(|it| it.uses_compose() || it.starts("docker run"))
    }

    /// Whether its `services` are all that it needs.
    pub(crate) fn names_its_services(&self) -> bool {
        !self.services.is_empty() || self.is_workflow && !self.uses_compose()
    }
}

/// A step, and the job around it.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub job: &'a Job,
    pub before: &'a [Step],
    pub step: &'a Step,
}

impl<'a> Found<'a> {
    /// A variable of the step's whose value is a secret, other than for a build cache or a report.
    pub(crate) fn secret(&self) -> Option<&'a str> {
        let is_needed = |name: &str| {
            ![
                "TURBO_",
                "NX_",
                "CODECOV",
                "GITHUB_TOKEN",
                "GH_TOKEN",
                "SENTRY",
            ]
            .iter()
            .any(|it| name.contains(it))
        };
        let mut all = self.step.env.iter();
        all.find(|(name, value)| value.contains("secrets.") && is_needed(name))
            .map(|(name, _)| name.as_str())
    }

    /// The step's variables, as far as they have a value outside the CI service.
    pub(crate) fn variables(&self) -> Variables {
        let mut env = self.step.env.clone();
        for (name, value) in &mut env {
            if value.contains('$') && SIGNING_KEYS.iter().any(|it| name.ends_with(it)) {
                *value = MADE_UP_KEY.into();
            }
            if name == "PYTHONPATH" {
                *value = from_the_step(value, &self.step.dir);
            }
        }
        let is_the_services = |name: &str| {
            NOT_FOR_TESTS
                .iter()
                .any(|it| name == *it || it.len() > 2 && name.starts_with(it))
        };
        env.retain(|name, value| {
            !is_the_services(name)
                && !value.contains('$')
                && !name.ends_with("_VERSION")
                && name != "PATH"
        });
        env
    }
}

/// A list of folders as a step in `dir` finds them, wherever the checkout is.
fn from_the_step(folders: &str, dir: &str) -> String {
    let root = way(dir, "") + ".";
    let folders = with_values(folders, |it| {
        (it.trim() == "github.workspace").then(|| root.clone())
    });
    let folders = folders
        .replace("$GITHUB_WORKSPACE", &root)
        .replace("$PWD", ".")
        .replace("$(pwd)", ".");
    Vec::from_iter(folders.split(':').filter(|it| !it.contains('$'))).join(":")
}

/// The likeliest jobs first.
pub(crate) struct Ci(Vec<Job>);

impl Ci {
    /// A workflow that cannot be read is passed over, with a note.
    pub(crate) fn of(files: &ProjectFiles, notes: &mut Vec<String>) -> Self {
        let mut jobs = Vec::new();
        for path in files.paths() {
            let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
            let step = |dir: &str| Step {
                dir: dir.into(),
                ..Step::default()
            };
            let mut add = |script: &str, dir| {
                let steps = step(dir).run(script, files);
                jobs.push((
                    2,
                    Job {
                        steps,
                        ..Job::default()
                    },
                ));
            };
            if name == "Makefile" {
                for target in ["test", "tests", "lint", "format", "check"] {
                    add(&makefile::script(&files.at(dir), target), dir);
                }
            } else if justfile::NAMES.contains(&name) {
                for recipe in ["test", "lint", "format", "check"] {
                    add(&justfile::script(&files.at(dir), recipe), dir);
                }
            } else if name == "tox.ini"
                || name == "tox.toml"
                || name == "pyproject.toml" && files.mentions(path, &["[tool.tox"])
            {
                add("tox", dir);
            } else if file_name(dir) == "scripts"
                && ["test", "lint", "check"].contains(&name.trim_end_matches(".sh"))
            {
                add(&files.text(path).unwrap_or_default(), &join(dir, ".."));
            } else if dir == ".github/workflows"
                && (name.ends_with(".yml") || name.ends_with(".yaml"))
            {
                match files.parse(path, |text| serde_saphyr::from_str::<Value>(text)) {
                    Ok(workflow) => {
                        jobs.extend(jobs_of(name, &workflow.unwrap_or_default(), files))
                    }
                    Err(_) => notes.push(format!(
                        "{path} is not valid YAML, so nothing was learnt from it"
                    )),
                }
            }
        }
        jobs.sort_by_key(|(rank, _)| *rank);
        Self(jobs.into_iter().map(|(_, job)| job).collect())
    }

    /// The first wanted step that runs in this very folder.
    pub(crate) fn find_in(
        &self,
        dir: &str,
        is_wanted: impl Fn(&Step) -> bool,
    ) -> Option<Found<'_>> {
        self.first(|step| step.dir == dir && is_wanted(step))
    }

    /// As [`find_in`](Self::find_in), or else one that runs in a folder above.
    pub(crate) fn find(&self, dir: &str, is_wanted: impl Fn(&Step) -> bool) -> Option<Found<'_>> {
        let own = self
            .find_in(dir, &is_wanted)
            .filter(|it| it.job.is_workflow);
        let above = || self.first(|step| is_within(dir, &step.dir) && is_wanted(step));
        own.or_else(above)
    }

    /// Every value of this input in the jobs that run tests.
    pub(crate) fn versions(&self, input: &str) -> Vec<&str> {
        let tests = |job: &&Job| {
            job.steps
                .iter()
                .any(|it| it.line.contains("test") || ["tox", "nox"].contains(&it.program()))
        };
        let inputs = self.0.iter().filter(tests).flat_map(|it| &it.inputs);
        let named = inputs.filter(|(name, _)| name == input);
        named.map(|(_, value)| value.as_str()).collect()
    }

    pub(crate) fn first(&self, is_wanted: impl Fn(&Step) -> bool) -> Option<Found<'_>> {
        self.0.iter().find_map(|job| {
            let at = job.steps.iter().position(&is_wanted)?;
            Some(Found {
                job,
                before: &job.steps[..at],
                step: &job.steps[at],
            })
        })
    }
}
