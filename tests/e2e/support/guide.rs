//! Runs the commands that a page of the docs shows, so that the page cannot go stale.
//!
//! | fence | what is done with it |
//! |---|---|
//! | ` ```console ` | Each `$ ` line is run, all in one shell, so `cd` and `export` last. `> ` continues a command. |
//! | ` ```LANGUAGE file=PATH ` | Its text is written to PATH, from the shell's folder. |
//! | any other, and ` ```console ignore ` | Nothing. |
//!
//! The lines below a command must be in its output, in that order; either stream counts. In them,
//! `…` stands for any text. A command must exit with 0, unless it ends in a comment such as
//! `# exits 1`.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use super::{TestRepo, path_with_ringfence, shipped};

/// Follows a command's output, and is followed by its exit code.
const END: &str = "@@ exit ";

/// A page's commands, as a script.
pub(crate) struct Guide {
    script: String,
    steps: Vec<Step>,
}

struct Step {
    command: String,
    shown: Vec<String>,
}

impl Guide {
    /// Reads a page, by its path from the root of our repository.
    pub(crate) fn read(page: &str) -> Self {
        let text = fs::read_to_string(shipped(page)).unwrap();
        let mut guide = Self {
            script: "exec 2>&1\n".into(),
            steps: Vec::new(),
        };
        let mut lines = text.lines();
        while let Some(fence) = lines.find_map(|line| line.strip_prefix("```")) {
            let block = Vec::from_iter(lines.by_ref().take_while(|line| *line != "```"));
            match fence.split_once(" file=") {
                Some((_, path)) => guide.add_file(path, &block),
                None if fence == "console" => guide.add_commands(&block),
                None => {}
            }
        }
        assert!(!guide.steps.is_empty(), "{page} shows no command");
        guide
    }

    /// With something of the test's own in the place of what the page shows, such as a server's address.
    pub(crate) fn replacing(self, shown: &str, own: &str) -> Self {
        Self {
            script: self.script.replace(shown, own),
            ..self
        }
    }

    /// The commands, in order.
    pub(crate) fn commands(&self) -> Vec<&str> {
        self.steps.iter().map(|step| &step.command[..]).collect()
    }

    /// The shell that would run it: in the repository's root, with `ringfence` on its `PATH`.
    /// A test may give it another folder or more variables, and then hands it to [`Self::follow`].
    pub(crate) fn shell(&self, repo: &TestRepo) -> Command {
        let mut shell = repo.command("sh");
        shell.args(["-c", &self.script]);
        shell.env("PATH", path_with_ringfence());
        shell
    }

    /// Runs the shell, and fails the test at the first command that does not do as the page says.
    #[track_caller]
    pub(crate) fn follow(&self, repo: &TestRepo, shell: &mut Command) {
        let transcript = repo.run(shell).stdout;
        let mut rest = transcript.as_str();
        for Step { command, shown } in &self.steps {
            let Some((output, after)) = rest.split_once(END) else {
                panic!("the shell ended at `{command}`:\n{rest}");
            };
            let (exit, later) = after.split_once('\n').unwrap();
            let expected = command.rsplit_once("# exits ").map_or("0", |it| it.1);
            assert_eq!(exit, expected, "the exit code of `{command}`:\n{output}");
            let mut lines = output.lines();
            for pattern in shown {
                let is_there = lines.any(|line| matches(pattern, line));
                assert!(is_there, "`{command}` did not print {pattern:?}:\n{output}");
            }
            rest = later;
        }
    }

    fn add_file(&mut self, path: &str, lines: &[&str]) {
        let (path, text) = (shell_words::quote(path), lines.join("\n"));
        let write = format!("mkdir -p \"$(dirname {path})\" && cat >{path} <<'@@ end'");
        writeln!(self.script, "{write} || exit\n{text}\n@@ end").unwrap();
    }

    fn add_commands(&mut self, lines: &[&str]) {
        for lines in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
            let first = lines[0]
                .strip_prefix("$ ")
                .expect("a console block starts with `$ `");
            let more = lines[1..]
                .iter()
                .map_while(|line| line.strip_prefix("> ").or((*line == ">").then_some("")));
            let typed = Vec::from_iter([first].into_iter().chain(more));
            let shown = lines[typed.len()..].iter().filter(|line| !line.is_empty());
            let command = typed.join("\n");
            writeln!(self.script, "{command}\necho \"{END}$?\"").unwrap();
            self.steps.push(Step {
                command,
                shown: shown.map(|line| line.to_string()).collect(),
            });
        }
    }
}

fn matches(pattern: &str, line: &str) -> bool {
    let Some((start, more)) = pattern.split_once('…') else {
        return pattern == line.trim_end();
    };
    line.strip_prefix(start).is_some_and(|rest| {
        let mut tails = (0..=rest.len()).filter_map(|at| rest.get(at..));
        tails.any(|tail| matches(more, tail))
    })
}
