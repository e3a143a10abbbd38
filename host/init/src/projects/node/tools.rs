//! The linters, type checkers and formatter that a package's own scripts run.

use super::script::variables;
use super::{Member, preparation};
use crate::command::{Command, Role};
use crate::project_files::{is_within, join};
use crate::shell::{arguments_without, words};

/// Where they are started, those that change no file first.
const SCRIPTS: [&str; 16] = [
    "lint:check",
    "lint",
    "lint:js",
    "lint:eslint",
    "typecheck",
    "type-check",
    "check-types",
    "check:types",
    "test:types",
    "types",
    "tsc",
    "check",
    "format:check",
    "prettier:check",
    "format",
    "prettier",
];

/// How options start that change files, or what is printed.
const DROPPED: [&str; 15] = [
    "--output-file",
    "--fix",
    "--write",
    "--apply",
    "--unsafe",
    "--cache",
    "--format",
    "--reporter",
    "--pretty",
    "--watch",
    "--check",
    "--list-different",
    "--color",
    "-l",
    "-w",
];
const VALUED: [&str; 6] = [
    "--output-file",
    "--cache-location",
    "--cache-strategy",
    "--format",
    "--reporter",
    "--pretty",
];

/// A program, its role, and the options that make it print a finding on each line or, for a formatter, write.
const TOOLS: [(&str, Role, &str); 7] = [
    ("eslint", Role::Lint, ""),
    ("oxlint", Role::Lint, " --format=unix"),
    (
        "biome",
        Role::Lint,
        " --reporter=github --max-diagnostics=none",
    ),
    ("tsc", Role::Types, " --pretty false"),
    ("tsgo", Role::Types, " --pretty false"),
    ("vue-tsc", Role::Types, " --pretty false"),
    ("prettier", Role::Format, " --write"),
];

/// `known` are those of the packages before it. A linter or formatter above a package covers that too.
pub(super) fn of(member: &Member, known: &[Command], notes: &mut Vec<String>) -> Vec<Command> {
    let (package, mut commands) = (member.package, Vec::<Command>::new());
    let mut steps = Vec::from_iter(
        SCRIPTS
            .iter()
            .flat_map(|name| package.steps(name))
            .map(|(_, step)| step),
    );
    // A build that checks the types first.
    let checks_types = |step: &&str| {
        step.contains("tsc")
            && (step.contains("--noEmit")
                || package
                    .script("build")
                    .is_some_and(|it| it.contains("vite build")))
    };
    steps.extend(
        package
            .steps("build")
            .into_iter()
            .map(|(_, step)| step)
            .filter(checks_types),
    );
    for step in steps {
        let words = Vec::from_iter(words(step).into_iter().map(String::from));
        let found = words
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, TOOLS.iter().find(|(name, ..)| word == name)?)));
        let Some((at, &(name, role, options))) = found else {
            continue;
        };
        let is_covered = role != Role::Types
            && known.iter().any(|it| {
                it.id == name && is_within(package.dir(), &it.dir) && it.run.contains(" .")
            });
        if is_covered
            || commands.iter().any(|it| it.id == name)
            || words[..at]
                .iter()
                .any(|it| it.starts_with('-') || it == "turbo")
        {
            continue;
        }
        if let Some(lack) = what_it_lacks(member, name, step) {
            let manifest = join(package.dir(), "package.json");
            let note = format!("{name} is left out, since {manifest} runs it without {lack}");
            notes.extend((!notes.contains(&note)).then_some(note));
            continue;
        }
        let options = if name == "biome" && has_old_biome(member) {
            ""
        } else {
            options
        };
        let run = format!(
            "{}{}{name}{}{options}",
            variables(&words[..at]),
            member.bin(),
            arguments_without(&words[at + 1..], &DROPPED, &VALUED)
        );
        // A type checker needs what its script generates first.
        let script = SCRIPTS
            .iter()
            .map(|name| package.steps(name))
            .find_map(|mut steps| {
                steps.truncate(steps.iter().position(|(_, it)| *it == step)?);
                steps.retain(|(_, it)| role == Role::Types && !it.contains("tsc"));
                Some(preparation::among(member, &steps))
            });
        let mut command = member.command([script.unwrap_or_default(), vec![run.clone()]].concat());
        if role == Role::Format {
            command.run = member.path() + &run;
        }
        commands.push(command.tool(role, name, command.run.clone()));
    }
    commands
}

/// Why this step of a script cannot work. Scripts that nothing runs are often broken.
fn what_it_lacks(member: &Member, tool: &str, step: &str) -> Option<&'static str> {
    let (files, lock) = (&member.package.files, &member.workspace.lock);
    let installed_as = match tool {
        "tsc" => "typescript",
        "tsgo" => "native-preview",
        tool => tool,
    };
    // As npm's lock file names an installed package, and as the others do.
    let is_locked = lock.contains(&format!("/{installed_as}\": {{"))
        || ["/", "\n", "\"", " "]
            .iter()
            .any(|lead| lock.contains(&format!("{lead}{installed_as}@")));
    let has = |starts: &[&str]| files.upwards().any(|it| it.has_any(starts));
    let is_told = words(step).iter().any(|it| {
        ["-c", "-p", "--config", "--project", "-b", "--build"]
            .iter()
            .any(|option| it.starts_with(option))
    });
    let has_settings = match tool {
        "eslint" => {
            let takes_old = step.contains("FLAT_CONFIG")
                || !["9", "10"]
                    .iter()
                    .any(|it| version_of(member, tool).starts_with(it));
            has(&["eslint.config."])
                || takes_old
                    && (has(&[".eslintrc"]) || member.package.json.get("eslintConfig").is_some())
        }
        "tsc" | "tsgo" | "vue-tsc" => has(&["tsconfig.json"]),
        _ => true,
    };
    match () {
        // Without a lock file there is no telling.
        () if lock.is_empty() => None,
        () if !is_locked && !member.has(installed_as) => Some("installing it"),
        () => (!has_settings && !is_told).then_some("a configuration that its version reads"),
    }
}

/// The least that the package or its workspace allows. Empty if neither needs it.
fn version_of<'a>(member: &Member<'a>, name: &str) -> &'a str {
    let packages = [member.package, member.workspace.root()];
    let mut all = packages.into_iter().flat_map(|it| it.dependencies());
    let version = all
        .find(|(own, _)| *own == name)
        .and_then(|(_, it)| it.as_str());
    version.unwrap_or_default().trim_start_matches(['^', '~'])
}

/// Before 1.9, Biome refuses the options that it gets here.
fn has_old_biome(member: &Member) -> bool {
    let version = version_of(member, "@biomejs/biome");
    version.starts_with("1.") && !version.starts_with("1.9")
}
