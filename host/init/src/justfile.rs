//! Turns a recipe of a `justfile` into the script that does the same.

use std::collections::BTreeSet;

use crate::preparation::settings;
use crate::project_files::ProjectFiles;
use crate::shell::exports;

pub(crate) const NAMES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
const MAX_RECIPES: usize = 100;

/// The recipe's commands, after the variables that just exports to them. Empty if it has no command.
pub(crate) fn script(files: &ProjectFiles, recipe: &str) -> String {
    let text = String::from_iter(NAMES.iter().filter_map(|it| files.text(it).ok()));
    // What is filled in is as unknown as a variable of the shell's.
    let text = text
        .replace("\\\n", " ")
        .replace("{{ ", "${")
        .replace("{{", "${")
        .replace(" }}", "}")
        .replace("}}", "}");
    let commands = commands(&text, recipe, &mut BTreeSet::new());
    if commands.is_empty() {
        return String::new();
    }
    let mut script = String::new();
    for line in text.lines() {
        if line.starts_with("set dotenv-load") && !line.contains("false") {
            script += &exports(&settings(files, ".env"));
        } else if line.starts_with("export ") && !line.contains(['(', '+', '`']) {
            script += &(line.replace(" := ", "=") + "\n");
        }
    }
    // Each line has a shell of its own, so a `cd` does not last.
    script + &commands.join("\ncd -\n")
}

/// Those of its dependencies, and then its own.
fn commands<'a>(text: &'a str, recipe: &'a str, made: &mut BTreeSet<&'a str>) -> Vec<&'a str> {
    if made.len() == MAX_RECIPES || !made.insert(recipe) {
        return Vec::new();
    }
    let is_its_head = |line: &str| {
        line.trim_start_matches('@').split([' ', ':']).next() == Some(recipe)
            && line.contains(':')
            && !line.contains(":=")
    };
    let mut rule = text.lines().skip_while(|it| !is_its_head(it));
    let needs = rule
        .next()
        .and_then(|it| it.rsplit(':').next())
        .unwrap_or_default();
    let mut all = Vec::from_iter(
        needs
            .split([' ', '(', ')'])
            .filter(|it| !it.is_empty())
            .flat_map(|it| commands(text, it, made)),
    );
    let own = rule.take_while(|it| it.is_empty() || it.starts_with([' ', '\t']));
    all.extend(
        own.map(|it| it.trim().trim_start_matches(['@', '-']))
            .filter(|it| !it.is_empty()),
    );
    all
}
