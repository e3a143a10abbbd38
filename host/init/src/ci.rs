//! How a project tests and lints itself: its GitHub workflows, and failing those its usual scripts.

use serde_json::Value;

use crate::expressions::{value_of, with_values};
use crate::project_files::{ProjectFiles, file_name, is_within, join, way};
use crate::services::{self, Service};
use crate::shell::{Step, Variables, unquoted, variable};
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
/// Jobs and workflows with such a word in their name are seldom the way to run the usual tests.
const UNUSUAL: [&str; 12] = [
    "e2e",
    "functional",
    "acceptance",
    "smoke",
    "browser",
    "integration",
    "release",
    "deploy",
    "publish",
    "nightly",
    "bench",
    "docs",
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
    inputs: Vec<(String, String)>,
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

/// Each with its rank.
fn jobs_of(file: &str, workflow: &Value, files: &ProjectFiles) -> Vec<(u8, Job)> {
    let events = workflow["on"].to_string();
    let is_for_changes = !events.contains("schedule") && !events.contains("workflow_dispatch")
        || ["push", "pull_request", "workflow_call"]
            .iter()
            .any(|it| events.contains(it));
    let job = |(name, job): (&String, &Value)| {
        let (mut steps, mut inputs) = (Vec::new(), Vec::new());
        let services = services::among(&job["services"], &Variables::new());
        let matrix = &job["strategy"]["matrix"];
        let with = |mut known: Variables, table: &Value| {
            for (name, value) in variables(table) {
                let value = with_values(&value, |it| {
                    // A version is wanted with all its values.
                    let first = || {
                        first_in(matrix, it)
                            .filter(|_| !name.contains("PYTHON") && !name.contains("NODE"))
                    };
                    value_of(it, &known, &services).or_else(first)
                });
                known.insert(name, value);
            }
            known
        };
        let mut kept = with(with(Variables::new(), &workflow["env"]), &job["env"]);
        for step in with_own_actions(&job["steps"], files)
            .iter()
            .filter(|it| runs_on_linux(it))
        {
            let dirs = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]]
                .map(|it| it["working-directory"].as_str());
            let context = Step {
                dir: join("", dirs.into_iter().flatten().next().unwrap_or_default()),
                env: with(kept.clone(), &step["env"]),
                ..Step::default()
            };
            let script = step["run"].as_str().unwrap_or_default();
            let script = with_values(script, |it| {
                value_of(it, &context.env, &services).or(Some("$UNKNOWN".into()))
            });
            let own = context.run(&script, files);
            let for_later_steps = own
                .iter()
                .filter(|it| it.starts("echo") && it.line.contains("GITHUB_ENV"));
            kept.extend(for_later_steps.filter_map(|it| variable(&unquoted(it.words.get(1)?))));
            steps.extend(own);
            for (name, value) in variables(&step["with"]) {
                let values = values_of(&value, matrix, &kept);
                inputs.extend(values.into_iter().map(|it| (name.clone(), it)));
            }
        }
        let is_unusual = UNUSUAL
            .iter()
            .any(|it| name.contains(it) || file.contains(it));
        (
            u8::from(is_unusual || !is_for_changes),
            Job {
                steps,
                services,
                is_workflow: true,
                inputs,
            },
        )
    };
    workflow["jobs"]
        .as_object()
        .into_iter()
        .flatten()
        .map(job)
        .collect()
}

/// Whether a step's condition can hold in a good run on Linux.
fn runs_on_linux(step: &Value) -> bool {
    let condition = step["if"].as_str().unwrap_or_default().to_lowercase();
    let is_for_others = ["windows", "macos", "failure()"]
        .iter()
        .any(|it| condition.contains(it));
    !is_for_others || ["!", "||"].iter().any(|it| condition.contains(it))
}

/// A job's steps, each of the repository's own actions followed by its steps, with its inputs filled in.
fn with_own_actions(steps: &Value, files: &ProjectFiles) -> Vec<Value> {
    let inner = |step: &Value| {
        let folder = files.at(&join("", step["uses"].as_str()?.strip_prefix("./")?));
        let text = folder.text(folder.first_named(&["action.y"])?).ok()?;
        let action: Value = serde_saphyr::from_str(&text).ok()?;
        let filled = with_values(&action["runs"]["steps"].to_string(), |it| {
            let name = it.trim().strip_prefix("inputs.")?;
            let given = step["with"]
                .get(name)
                .or(action["inputs"][name].get("default"))?;
            let quoted = Value::from(scalar(given)).to_string();
            Some(quoted[1..quoted.len() - 1].into())
        });
        serde_json::from_str::<Vec<Value>>(&filled).ok()
    };
    let own = steps.as_array().into_iter().flatten();
    own.flat_map(|it| {
        [it.clone()]
            .into_iter()
            .chain(inner(it).unwrap_or_default())
    })
    .collect()
}

/// The first value of an expression that names a part of the matrix.
fn first_in(matrix: &Value, expression: &str) -> Option<String> {
    let is_of_matrix = expression.trim().starts_with("matrix.");
    let mut values = values_of(expression, matrix, &Variables::new()).into_iter();
    values.find(|it| is_of_matrix && it != "null")
}

/// What a text may stand for, if it names a part of the matrix or a variable.
fn values_of(text: &str, matrix: &Value, env: &Variables) -> Vec<String> {
    match text.trim_matches(['$', '{', '}', ' ']).split_once('.') {
        Some(("matrix", key)) => {
            let listed = matrix[key].as_array().into_iter().flatten();
            let included = matrix["include"].as_array().into_iter().flatten();
            listed
                .chain(included.map(|it| &it[key]))
                .map(scalar)
                .collect()
        }
        Some(("env", name)) => Vec::from_iter(env.get(name).cloned()),
        _ => vec![text.into()],
    }
}

/// A table of variables, or Compose's list of them.
pub(crate) fn variables(table: &Value) -> Variables {
    let listed = table.as_array().into_iter().flatten();
    let listed = listed
        .filter_map(|it| it.as_str()?.split_once('='))
        .map(|(name, value)| (name.into(), value.into()));
    let named = table
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null());
    listed
        .chain(named.map(|(name, value)| (name.clone(), scalar(value))))
        .collect()
}

pub(crate) fn scalar(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
