//! Turns a target of a `Makefile` into the script that does the same.

use std::collections::BTreeSet;

use crate::preparation::sample_of;
use crate::project_files::ProjectFiles;
use crate::shell::{Variables, exports, unquoted, variable};

const MAX_TARGETS: usize = 100;
/// How many variables may lead to one another, and how long they may make a script.
const MAX_NESTING: usize = 3;
const MAX_BYTES: usize = 1 << 16;

/// Programs that a variable of the same name stands for, as in `$(UV) sync`.
const PROGRAMS: [&str; 6] = ["uv", "poetry", "pip", "pytest", "npm", "pnpm"];

/// The target's commands, after the variables that make exports to them. Empty if it has no command.
pub(crate) fn script(files: &ProjectFiles, target: &str) -> String {
    let text = with_includes(files).replace("\\\n", " ");
    let commands = commands(&text, target, &mut BTreeSet::new());
    if commands.is_empty() {
        return String::new();
    }
    // Each line has a shell of its own, so a `cd` does not last.
    let mut script = commands.join("\ncd -\n");
    let (all, exported) = variables(&text);
    let plain = all
        .iter()
        .filter(|(_, value)| !value.contains(['`', ';']) && !value.contains("$(shell"));
    let programs = PROGRAMS
        .iter()
        .map(|it| (it.to_uppercase(), (*it).to_owned()));
    let values = Variables::from_iter(
        plain
            .map(|(name, value)| (name.clone(), value.clone()))
            .chain(programs),
    );
    for _ in 0..MAX_NESTING {
        for (name, value) in &values {
            for reference in [format!("$({name})"), format!("${{{name}}}")] {
                if script.len() + script.matches(&reference).count() * value.len() < MAX_BYTES {
                    script = script.replace(&reference, value);
                }
            }
        }
    }
    exports(&exported) + &script
}

/// Those of its prerequisites, and then its own.
fn commands<'a>(text: &'a str, target: &'a str, made: &mut BTreeSet<&'a str>) -> Vec<&'a str> {
    if made.len() == MAX_TARGETS || !made.insert(target) {
        return Vec::new();
    }
    let mut rule = text
        .lines()
        .skip_while(|it| it.split_once(':').is_none_or(|(name, _)| name != target));
    let needs = rule.next().and_then(|it| it.split([':', '#']).nth(1));
    let needs = needs.unwrap_or_default().split_whitespace();
    let mut all = Vec::from_iter(needs.flat_map(|it| commands(text, it, made)));
    let own = rule.map_while(|it| it.strip_prefix('\t'));
    all.extend(own.map(|it| it.trim_start_matches(['@', '-'])));
    all
}

/// A checkout has no `.env`, so its sample stands in.
fn with_includes(files: &ProjectFiles) -> String {
    let text_of = |path: &str| {
        let sample = sample_of(files, path.trim_start_matches("./")).filter(|_| !files.has(path));
        files
            .text(sample.as_deref().unwrap_or(path))
            .unwrap_or_default()
            + "\n"
    };
    let expanded = |line: &str| match line.trim().trim_start_matches('-').split_once(' ') {
        Some(("include", paths)) => paths.split_whitespace().map(text_of).collect(),
        _ => format!("{line}\n"),
    };
    text_of("Makefile").lines().map(expanded).collect()
}

/// All as they are written, and those that it exports. Of the branches of a condition, the last one counts.
fn variables(text: &str) -> (Variables, Variables) {
    let (mut all, mut named, mut exports_all) = (Variables::new(), Vec::new(), false);
    // After a tab comes a command, but for the usual `export` under `ifneq (,$(wildcard .env))`.
    let own = text
        .lines()
        .filter(|it| !it.starts_with('\t') || it.trim() == "export");
    for line in own.map(|it| it.split('#').next().unwrap_or_default().trim()) {
        exports_all |= ["export", ".EXPORT_ALL_VARIABLES:"].contains(&line);
        let rest = line.strip_prefix("export ");
        let line = rest.unwrap_or(line);
        let (left, value) = line.split_once('=').unzip();
        let names = left.unwrap_or(line).trim_end_matches([':', '?']).trim();
        named.extend(rest.iter().flat_map(|_| names.split_whitespace()));
        let is_only_a_default = left.is_some_and(|it| it.ends_with('?'));
        if !(is_only_a_default && all.contains_key(names)) {
            let is_a_name = variable(&format!("{names}=")).is_some();
            all.extend(
                value
                    .filter(|_| is_a_name)
                    .map(|it| (names.into(), it.trim().into())),
            );
        }
    }
    let exported = all
        .iter()
        .filter(|(name, _)| exports_all || named.contains(&name.as_str()));
    let exported = exported
        .map(|(name, value)| (name.clone(), unquoted(value)))
        .collect();
    (all, exported)
}
