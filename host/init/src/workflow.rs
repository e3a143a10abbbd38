//! Reads the jobs of a GitHub workflow.

use serde_json::{Value, json};

use crate::ci::Job;
use crate::expressions::{value_of, with_values};
use crate::project_files::{ProjectFiles, join};
use crate::services;
use crate::shell::{Step, Variables, unquoted, variable};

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

/// Each with its rank.
pub(crate) fn jobs_of(file: &str, workflow: &Value, files: &ProjectFiles) -> Vec<(u8, Job)> {
    let events = workflow["on"].to_string();
    let is_for_changes = !events.contains("schedule") && !events.contains("workflow_dispatch")
        || ["push", "pull_request", "workflow_call"]
            .iter()
            .any(|it| events.contains(it));
    let job = |(name, job): (&String, &Value)| {
        let (mut steps, mut inputs) = (Vec::new(), Vec::new());
        let all_steps = with_own_actions(&job["steps"], files);
        let started = all_steps.iter().filter_map(server_started_by);
        let containers = [job["services"].clone()].into_iter().chain(started);
        let services =
            Vec::from_iter(containers.flat_map(|it| services::among(&it, &Variables::new())));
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
        for step in all_steps.iter().filter(|it| runs_on_linux(it)) {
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
                let is_for_pnpm = name == "version" && scalar(&step["uses"]).starts_with("pnpm/");
                let name = if is_for_pnpm { "pnpm-version" } else { &name };
                inputs.extend(values.into_iter().map(|it| (name.into(), it)));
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

/// A table with the container that would stand for a server which an action or the system starts.
fn server_started_by(step: &Value) -> Option<Value> {
    let (action, script) = (
        step["uses"].as_str(),
        step["run"].as_str().unwrap_or_default(),
    );
    let is_started = |server: &&str| {
        let starts = [
            format!("systemctl start {server}"),
            format!("service {server} start"),
        ];
        action.is_some_and(|it| {
            !it.starts_with('.') && it.contains(&server.replace("postgresql", "postgres"))
        }) || starts.iter().any(|it| script.contains(it))
    };
    let server = ["postgresql", "mysql", "redis"]
        .into_iter()
        .find(is_started)?;
    let given = variables(&step["with"]);
    let input = |words: &[&str]| {
        let mut all = given.iter();
        all.find(|(name, _)| words.iter().any(|it| name.ends_with(it)))
            .map(|(_, value)| value)
    };
    let env = json!({"POSTGRES_USER": input(&["user", "username"]), "POSTGRES_PASSWORD": input(&["password"]), "POSTGRES_DB": input(&["db", "database"])});
    Some(json!({server: {"image": server, "env": env}}))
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
