//! What has to run before a package's tests: generating code, and filling a database.

use super::Member;
use crate::ci::Found;
use crate::preparation::making_files;
use crate::services::{Kind, Service};
use crate::shell::{Step, elsewhere, words};

/// A script or a subcommand with such a word in its name makes files that the tests need.
const MAKES_FILES: [&str; 8] = [
    "build", "compile", "generate", "codegen", "typegen", "prepare", "sync", "migrate",
];
/// A workflow's step with such a word is run before the tests here too.
const COMES_FIRST: [&str; 10] = [
    "migrat",
    "seed",
    "db:push",
    "db:setup",
    "drizzle-kit push",
    "db push",
    "generate",
    "codegen",
    "i prepare",
    "-kit sync",
];
const STARTERS: [&str; 8] = ["npm", "pnpm", "yarn", "bun", "nr", "npx", "bunx", "turbo"];
/// The usual names of the script that makes a database's tables.
const MAKES_TABLES: [&str; 5] = [
    "db:migrate",
    "migrate",
    "migration:run",
    "migrate:up",
    "db:push",
];

/// What the project's workflow does before its tests, or else what a person would.
/// `others` are the folders of the applications that the tests may start.
pub(super) fn steps(
    member: &Member,
    test: Option<Found>,
    services: &[Service],
    others: &[&str],
) -> Vec<String> {
    let package = member.package;
    let mut steps = making_files(&package.files, test, others);
    let comes_first = |step: &&Step| {
        let start = words(&step.line).into_iter().find(|it| !it.contains('='));
        start.is_some_and(|it| STARTERS.contains(&it))
            && COMES_FIRST.iter().any(|it| step.line.contains(it))
            && !step.line.contains(['$', '`', '>'])
            && !["install", "add", "dlx"].iter().any(|it| step.has(it))
    };
    let before = test.iter().flat_map(|it| it.before).filter(comes_first);
    steps.extend(before.map(|it| elsewhere(package.dir(), &it.dir, &it.line)));
    if test.is_none() && services.iter().any(|it| it.kind != Kind::Redis) {
        let script = MAKES_TABLES.iter().find(|it| package.script(it).is_some());
        // The tests may make a database of their own.
        let manager = member.workspace.manager();
        steps.extend(script.map(|it| format!("({manager} run {it} || true)")));
    }
    steps
}

/// Those of a script's steps that make files. Each is given with the name of its own script.
pub(super) fn among(member: &Member, steps: &[(&str, &str)]) -> Vec<String> {
    let as_command = |&(script, step): &(&str, &str)| {
        let words = words(step);
        let compiles = words.first() == Some(&"tsc") && !words.contains(&"--noEmit");
        let is_a_script = words.first().is_some_and(|it| STARTERS.contains(it));
        if MAKES_FILES.iter().any(|it| script.contains(it)) {
            let script = shell_words::quote(script);
            Some(format!("{} run {script}", member.workspace.manager()))
        } else if is_a_script {
            // It is another package's, since this one's would stand here in its place.
            (words.iter().any(|it| MAKES_FILES.contains(it))).then(|| step.into())
        } else {
            (compiles || words.get(1).is_some_and(|it| MAKES_FILES.contains(it)))
                .then(|| format!("{}{step}", member.bin()))
        }
    };
    let mut commands = Vec::from_iter(steps.iter().filter_map(as_command));
    commands.dedup();
    commands
}
