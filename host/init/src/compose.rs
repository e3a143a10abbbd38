//! A project's Compose files, and the commands that it runs in their containers.

use serde_json::Value;

use crate::preparation::settings;
use crate::project_files::{ProjectFiles, file_name, join};
use crate::shell::{Step, Variables, exports, unquoted, variable};
use crate::workflow::{scalar, variables};

/// Options of `run` and `exec` that take the next word.
const WITH_VALUE: [&str; 12] = [
    "-e",
    "--env",
    "-w",
    "--workdir",
    "-u",
    "--user",
    "-v",
    "--volume",
    "-p",
    "--publish",
    "--name",
    "--entrypoint",
];

pub(crate) struct Compose {
    /// From the folder in which it was looked for.
    pub path: String,
    pub containers: Value,
    /// What fills in its `${NAME}`.
    pub known: Variables,
}

impl Compose {
    /// Those of this folder, the likeliest for tests first.
    pub(crate) fn all(folder: &ProjectFiles) -> Vec<Self> {
        let is_compose = |path: &&str| {
            let is_near = !path
                .trim_start_matches("docker/")
                .trim_start_matches(".devcontainer/")
                .contains('/');
            is_near
                && file_name(path).contains("compose")
                && (path.ends_with(".yml") || path.ends_with(".yaml"))
        };
        let mut paths = Vec::from_iter(folder.paths().filter(is_compose));
        paths.sort_by_key(|it| (!it.contains("test"), !it.contains("dev"), it.len()));
        let read = |path: &str| {
            let compose: Value = folder.parse(path, |it| serde_saphyr::from_str(it)).ok()??;
            Some(Self {
                path: path.into(),
                containers: compose["services"].clone(),
                known: [".env", ".env.test"]
                    .iter()
                    .flat_map(|it| settings(folder, it))
                    .collect(),
            })
        };
        paths.into_iter().filter_map(read).collect()
    }

    fn variables_of(&self, container: &Value, folder: &ProjectFiles) -> Variables {
        let listed = container["env_file"].as_array().into_iter().flatten();
        let named = listed.chain([&container["env_file"]]);
        let mut env = Variables::new();
        for path in named.filter_map(|it| it.as_str().or(it["path"].as_str())) {
            env.extend(settings(folder, &join(&self.path, &format!("../{path}"))));
        }
        let own = variables(&container["environment"]).into_iter();
        env.extend(own.map(|(name, value)| (name, filled_in(&value, &self.known))));
        env
    }
}

/// What `docker compose run` or `exec` starts, after the variables of its container. Empty for any other step.
pub(crate) fn script(folder: &ProjectFiles, step: &Step) -> String {
    let find = || {
        let at = step
            .words
            .iter()
            .position(|it| it == "run" || it == "exec")?;
        let (lead, mut rest) = (&step.words[..at], &step.words[at + 1..]);
        let mut given = Variables::new();
        while let [option, later @ ..] = rest
            && option.starts_with('-')
        {
            let (value, later) =
                later.split_at_checked(usize::from(WITH_VALUE.contains(&&**option)))?;
            given.extend(value.iter().filter_map(|it| variable(&unquoted(it))));
            rest = later;
        }
        let (name, command) = rest.split_first()?;
        let mut all = Compose::all(folder);
        all.retain(|it| it.containers.get(name).is_some());
        let compose = all
            .iter()
            .min_by_key(|it| (!lead.contains(&it.path), it.path.len()))?;
        let container = &compose.containers[name];
        let context = &container["build"];
        let context = context
            .as_str()
            .or(context["context"].as_str())
            .unwrap_or(".");
        let mut env = compose.variables_of(container, folder);
        env.extend(given);
        let command = match command {
            [] => match container.get("command")? {
                Value::Array(words) => shell_words::join(words.iter().map(scalar)),
                line => scalar(line),
            },
            [shell, option, script] if shell.ends_with("sh") && option == "-c" => unquoted(script),
            words => words.join(" "),
        };
        let dir = join(&compose.path, &format!("../{context}"));
        Some(format!(
            "{}cd ./{}\n{command}",
            exports(&env),
            shell_words::quote(&dir)
        ))
    };
    find().unwrap_or_default()
}

/// Compose's `${NAME}` and `${NAME:-DEFAULT}`.
pub(crate) fn filled_in(text: &str, known: &Variables) -> String {
    let Some((before, (inside, after))) = text
        .split_once("${")
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return text.into();
    };
    let name = inside.split([':', '-', '?']).next().unwrap_or_default();
    let default = inside[name.len()..]
        .trim_start_matches(':')
        .strip_prefix('-');
    let value = known
        .get(name)
        .map(String::as_str)
        .or(default)
        .unwrap_or_default();
    format!("{before}{value}{}", filled_in(after, known))
}
