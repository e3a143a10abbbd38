//! Reads a shell script far enough to tell which programs it starts, where, and with what.

use std::collections::BTreeMap;

use crate::project_files::{ProjectFiles, file_name, join, way};
use crate::{compose, justfile, makefile, tasks, tox};

/// How many scripts may lead to one another, and the most steps that are taken from one.
const MAX_DEPTH: usize = 3;
const MAX_STEPS: usize = 200;

/// What starts another program and adds nothing that matters here.
const LAUNCHERS: [&str; 16] = [
    "uv run",
    "uvx",
    "poetry run",
    "pipenv run",
    "pdm run",
    "hatch run",
    "bundle exec",
    "pnpm exec",
    "npx",
    "bunx",
    "cross-env",
    "env",
    "coverage run",
    "python",
    "python3",
    "xvfb-run",
];
/// Their options that take the next word.
const WITH_VALUE: [&str; 10] = [
    "--env-file",
    "--rcfile",
    "--with",
    "--group",
    "--extra",
    "--python",
    "--source",
    "--omit",
    "--package",
    "-W",
];

pub(crate) type Variables = BTreeMap<String, String>;

/// One program that a script starts.
#[derive(Clone, Default)]
pub(crate) struct Step {
    pub dir: String,
    pub env: Variables,
    /// As it is written, launchers and all.
    pub line: String,
    /// From the program on, quotes and all.
    pub words: Vec<String>,
}

impl Step {
    /// The program's name, without its folder.
    pub(crate) fn program(&self) -> &str {
        self.words
            .first()
            .map_or("", |it| it.rsplit('/').next().unwrap_or(it))
    }

    /// Whether it is this program, with these first arguments.
    pub(crate) fn starts(&self, start: &str) -> bool {
        let own = [self.program()]
            .into_iter()
            .chain(self.words.iter().skip(1).map(String::as_str));
        own.take(start.split(' ').count()).eq(start.split(' '))
    }

    pub(crate) fn uses_compose(&self) -> bool {
        self.starts("docker compose") || self.starts("docker-compose")
    }

    pub(crate) fn has(&self, word: &str) -> bool {
        self.words.iter().any(|it| it == word)
    }

    /// The steps of a script that runs as this one does, with those of the scripts and make targets that it starts.
    pub(crate) fn run(&self, script: &str, files: &ProjectFiles) -> Vec<Self> {
        self.clone().expand(script, files, 0)
    }

    fn expand(mut self, script: &str, files: &ProjectFiles, depth: usize) -> Vec<Self> {
        let lines = script
            .lines()
            .filter(|it| !it.trim_start().starts_with('#'));
        let (script, mut steps) = (
            Vec::from_iter(lines).join("\n").replace("\\\n", " "),
            Vec::new(),
        );
        let start = self.dir.clone();
        let mut outer = Vec::new();
        let mut leaves_subshell = false;
        for line in commands(&script) {
            if leaves_subshell {
                self.dir = outer.pop().unwrap_or(self.dir);
            }
            let line = line.trim();
            let line = line
                .strip_prefix('(')
                .inspect(|_| outer.push(self.dir.clone()))
                .unwrap_or(line);
            leaves_subshell = line.matches(')').count() > line.matches('(').count();
            let line = line
                .strip_suffix(')')
                .filter(|_| leaves_subshell)
                .unwrap_or(line);
            let mut step = Self {
                line: line.trim().into(),
                ..self.clone()
            };
            step.words = step
                .launched(&words(line))
                .iter()
                .map(|it| (*it).into())
                .collect();
            let argument = step
                .words
                .iter()
                .skip(1)
                .find(|it| !it.starts_with('-'))
                .map_or("", String::as_str);
            let here = files.at(&step.dir);
            let inner = match step.program() {
                "cd" if step.has("-") => {
                    self.dir.clone_from(&start);
                    continue;
                }
                // Such a script most often goes to the project's root, where it was started.
                "cd" if argument.contains(['$', '`']) => continue,
                "cd" => {
                    self.dir = join(&self.dir, &unquoted(argument));
                    continue;
                }
                "export" => {
                    self.env
                        .extend(step.words.iter().filter_map(|it| variable(it)));
                    continue;
                }
                "bash" | "sh" => here.text(argument).unwrap_or_default(),
                _ if step.uses_compose() => {
                    let inner = compose::script(&here, &step);
                    // It also tells that the job's services are those of the Compose file.
                    steps.extend((!inner.is_empty()).then(|| step.clone()));
                    inner
                }
                "tox" => tox::script(&here, &step.words),
                "pdm" | "poe" | "task" => tasks::script(&here, argument),
                "just" => justfile::script(&here, argument),
                "make" => makefile::script(&here, argument),
                name if name.ends_with(".sh") => here.text(&step.words[0]).unwrap_or_default(),
                name if step.line.contains("pdm run") => tasks::script(&here, name),
                _ => String::new(),
            };
            match inner.is_empty() || depth == MAX_DEPTH {
                true => steps.push(step),
                false => steps.extend(step.expand(&inner, files, depth + 1)),
            }
            if steps.len() > MAX_STEPS {
                break;
            }
        }
        steps
    }

    /// Takes the variables in, and returns the words from the real program on.
    fn launched<'w>(&mut self, mut words: &'w [&'w str]) -> &'w [&'w str] {
        let mut is_launched = false;
        while let [first, rest @ ..] = words {
            let starts = |it: &&str| {
                [file_name(first)]
                    .into_iter()
                    .chain(rest.iter().copied())
                    .take(it.split(' ').count())
                    .eq(it.split(' '))
            };
            words = if let Some(launcher) = LAUNCHERS.into_iter().find(starts) {
                is_launched = true;
                &words[launcher.split(' ').count()..]
            } else if let Some((name, value)) = variable(first) {
                self.env.insert(name, value);
                rest
            } else if file_name(first).starts_with('$') {
                // Such as `$(PYTHON)` or `$RUN`.
                is_launched = true;
                rest
            } else if is_launched && first.starts_with('-') {
                rest.get(usize::from(WITH_VALUE.contains(first))..)
                    .unwrap_or_default()
            } else {
                break;
            };
        }
        words
    }
}

/// `NAME=VALUE`.
pub(crate) fn variable(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_a_name = !name.is_empty()
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_a_name.then(|| (name.into(), unquoted(value)))
}

/// A script that exports these.
pub(crate) fn exports(variables: &Variables) -> String {
    let line =
        |(name, value): (_, &String)| format!("export {name}={}\n", shell_words::quote(value));
    variables.iter().map(line).collect()
}

pub(crate) fn unquoted(word: &str) -> String {
    shell_words::split(word).map_or(word.into(), |words| words.join(" "))
}

/// A script for one folder that runs this one in another.
pub(crate) fn elsewhere(from: &str, to: &str, script: &str) -> String {
    match way(from, to).trim_end_matches('/') {
        "" => script.into(),
        way => format!("(cd {} && {script})", shell_words::quote(way)),
    }
}

/// The commands of a script.
pub(crate) fn commands(script: &str) -> impl Iterator<Item = &str> {
    split_outside_quotes(script, |letter| matches!(letter, '&' | '|' | ';' | '\n'))
}

/// A command's words as they are written, quotes and all, up to any redirection.
pub(crate) fn words(command: &str) -> Vec<&str> {
    let redirects = |word: &str| {
        word.trim_start_matches(['1', '2'])
            .starts_with(['<', '>', '#'])
    };
    let words = split_outside_quotes(command, char::is_whitespace);
    words.take_while(|word| !redirects(word)).collect()
}

fn split_outside_quotes(text: &str, separates: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut open = None;
    let ends_piece = move |letter: char| {
        if matches!(letter, '"' | '\'') && open.is_none_or(|quote| quote == letter) {
            open = open.xor(Some(letter));
        }
        separates(letter) && open.is_none()
    };
    text.split(ends_piece).filter(|piece| !piece.is_empty())
}

/// The arguments, each after a space, without the options that start as one of `dropped`, and what
/// only the script's own variables give. Such an option takes the next word too if it is `valued`.
pub(crate) fn arguments_without(words: &[String], dropped: &[&str], valued: &[&str]) -> String {
    let (mut words, mut kept) = (words.iter().peekable(), String::new());
    while let Some(word) = words.next() {
        let has_unknown_value =
            word.starts_with('-') && words.peek().is_some_and(|it| it.contains('$'));
        if word.contains('$') || has_unknown_value || dropped.iter().any(|it| word.starts_with(it))
        {
            words.next_if(|next| valued.contains(&word.as_str()) && !next.starts_with('-'));
        } else {
            kept.extend([" ", word]);
        }
    }
    kept
}
