//! A package's test command: Jest, Vitest, Mocha, Node or Bun, as its own scripts start it.

use super::install::INSTALL_PROGRAM;
use super::script::{Call, Tool, call};
use super::{Member, preparation, suites};
use crate::ci::Found;
use crate::command::{Command, JUNIT, REPORT, Role};
use crate::project_files::join;
use crate::projects::Survey;
use crate::services;
use crate::shell::Step;

const JEST_JUNIT: &str = "jest-junit@16.0.0";
/// By default it names no file, and leaves out a file that fails to load.
const JEST_JUNIT_SETTINGS: [(&str, &str); 3] = [
    ("JEST_JUNIT_CLASSNAME", "{filepath}"),
    ("JEST_JUNIT_TITLE", "{title}"),
    ("JEST_JUNIT_REPORT_TEST_SUITE_ERRORS", "true"),
];

/// The path of the report follows.
const NODE_REPORTERS: &str = "--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=";

/// Where the tests are started, the likeliest first.
const SCRIPTS: [&str; 6] = [
    "test",
    "test:unit",
    "test:run",
    "test:ci",
    "unit",
    "test-unit",
];
/// A script with such a word in its name runs tests that need more than the others.
const UNUSUAL: [&str; 4] = ["e2e", "integration", "browser", "storybook"];

pub(super) fn commands(survey: &mut Survey, member: &Member) -> Vec<Command> {
    let package = member.package;
    let ci = survey.ci;
    let in_ci = |name: &str| ci.find_in(package.dir(), |it| runs_tests(it) && it.has(name));
    let (script, own) = (scripts(member, |name| in_ci(name).is_some()).into_iter())
        .find_map(|name| Some((name, in_script(member, name)?)))
        .unzip();
    // One run from the root may cover members that have no script of their own.
    let is_covered = |other: &Member| SCRIPTS.iter().all(|name| in_script(other, name).is_none());
    let covers_members = member.is_root()
        && own.is_some()
        && member.workspace.packages[1..].iter().any(|package| {
            let has_tests = package
                .files
                .paths()
                .any(|path| super::is_test(&package.files, path));
            has_tests
                && is_covered(&Member {
                    package,
                    tests: Vec::new(),
                    ..*member
                })
        });
    let is_left_to_the_root = !member.is_root()
        && own.is_none()
        && !is_covered(&Member {
            package: member.workspace.root(),
            tests: Vec::new(),
            ..*member
        });
    // Such a script hands over to the packages below.
    let hands_over = member.is_above_others && own.is_none() && package.script("test").is_some();
    let may_be_anywhere = package.dir().is_empty()
        && !member.is_above_others
        && !package.files.has_any(&["playwright.config."]);
    if is_left_to_the_root || member.tests.is_empty() && !covers_members && !may_be_anywhere {
        return Vec::new();
    }
    let guessed = installed_tool(member).filter(|_| !hands_over);
    let found = own.or_else(|| Some((Vec::new(), call(guessed?, member.bin())?)));
    let test = script
        .and_then(in_ci)
        .or_else(|| survey.ci.find(package.dir(), runs_tests));
    let further = found
        .iter()
        .flat_map(|(_, usual)| suites::beside(usual, script, member, &in_ci));
    let (taken, left): (Vec<_>, Vec<_>) = further.partition(|it| it.runs_in_a_jail);
    let mut commands = Vec::from_iter(command(survey, member, found, test, covers_members));
    for suite in taken {
        let own = command(
            survey,
            member,
            Some(suite.start),
            suite.in_ci.or(test),
            covers_members,
        );
        commands.extend(own.map(|it| Command { id: suite.id, ..it }));
    }
    if !left.is_empty() {
        (survey.notes).push(format!(
            "these scripts of {} have tests that are left out, since they may need a network: {}",
            join(package.dir(), "package.json"),
            Vec::from_iter(left.iter().map(|it| it.script)).join(", ")
        ));
    }
    commands
}

/// `start` is how a script starts a known tool, after the steps that make files for it.
fn command(
    survey: &mut Survey,
    member: &Member,
    start: Option<(Vec<String>, Call)>,
    test: Option<Found>,
    covers_members: bool,
) -> Option<Command> {
    let package = member.package;
    let is_alone = member.is_root() && member.workspace.packages.len() == 1;
    let (first, call) = start.unzip();
    let needs = match covers_members {
        true => member.workspace.manifests(),
        false => String::from_iter(
            member
                .workspace
                .used_by(package)
                .into_iter()
                .chain([package])
                .map(|it| it.json.to_string()),
        ),
    };
    let services = services::for_tests(&package.files, test, &needs);
    let mut steps = preparation::steps(member, test, &services, &[]);
    let own = first.unwrap_or_default();
    let is_built_first = test.is_some_and(|it| it.before.iter().any(|it| runs_script(it, "build")));
    if is_built_first
        && package.script("build").is_some()
        && tests_the_build(member)
        && !own.iter().any(|it| it.ends_with(" build"))
    {
        steps.push(format!("{} run build", member.workspace.manager()));
    }
    steps.extend(own);
    let uses_a_browser = package
        .dependencies()
        .any(|(name, _)| name.starts_with("@vitest/browser"));
    if uses_a_browser {
        super::browser::install(survey, member);
    }
    if package.needs("prisma") {
        // Its client is generated, with engines that it downloads.
        let (path, bin) = (member.path().replace('\n', "; "), member.bin());
        let script = format!("({path}{bin}prisma generate || echo 'Prisma has no client.')");
        survey.install(package.dir(), &script);
    }
    let is_jest = call
        .as_ref()
        .is_some_and(|it| matches!(it.tool, Tool::Jest));
    let (role, name, run) = match call {
        Some(call) => {
            let (name, run) = with_report(call, survey, member);
            (JUNIT, name, run)
        }
        None if member.is_root() && !is_alone => return None,
        None => by_its_script(survey, member)?,
    };
    steps.push(run);
    let mut command = Command {
        role,
        about: format!("JavaScript, tested by {name}"),
        ..if covers_members {
            member.command_for_all(steps)
        } else {
            member.command(steps)
        }
    };
    command.env.extend(
        JEST_JUNIT_SETTINGS
            .iter()
            .filter(|_| is_jest)
            .map(|&(name, value)| (name.into(), value.into())),
    );
    // Otherwise Vitest opens a window.
    command
        .env
        .extend(uses_a_browser.then(|| ("CI".into(), "true".into())));
    command.run_as(test, services);
    Some(command)
}

/// The scripts that may run its tests, those that a workflow runs first.
fn scripts<'a>(member: &Member<'a>, is_in_ci: impl Fn(&str) -> bool) -> Vec<&'a str> {
    let package = member.package;
    let needs_another = package.script("test").is_none() && !member.tests.is_empty();
    let is_fitting = |name: &&str| {
        !UNUSUAL.iter().any(|it| name.contains(it))
            && (is_in_ci(name) || needs_another && name.starts_with("test"))
    };
    let others = package.script_names().filter(is_fitting);
    let mut names = Vec::from_iter(SCRIPTS.into_iter().chain(others));
    names.sort_by_key(|name| !is_in_ci(name));
    names
}

/// The role, the name and the call of a `test` script that plainly starts no known tool.
fn by_its_script(survey: &mut Survey, member: &Member) -> Option<(Role, &'static str, String)> {
    let (package, manager) = (member.package, member.workspace.manager());
    let steps = package.steps("test");
    if steps.is_empty() || steps.iter().any(|(_, it)| is_in_a_browser(it)) {
        return None;
    }
    // Node takes its reporters from a variable, however it is started.
    let mut words = steps
        .iter()
        .flat_map(|(_, step)| step.split([' ', '"', '\'']));
    if words.any(|it| it == "--test") {
        let run = format!("NODE_OPTIONS=\"{NODE_REPORTERS}{REPORT}\" {manager} run test");
        return Some((JUNIT, "node --test", run));
    }
    let place = if package.dir().is_empty() {
        String::new()
    } else {
        format!(" in {}", package.dir())
    };
    survey.notes.push(format!(
        "`{manager} test`{place} runs no tool that `init` knows, so only its exit code is judged; have it write JUnit and name that in `reports`"
    ));
    Some((
        Role::PlainTest,
        "its own script",
        format!("{manager} run test"),
    ))
}

/// How a script starts a test tool, after the scripts that make files for it.
fn in_script(member: &Member, name: &str) -> Option<(Vec<String>, Call)> {
    suites::in_script(member, name).into_iter().next()
}

/// The tool that a package without a fitting script has, or the runtime's own.
fn installed_tool(member: &Member) -> Option<&'static str> {
    let files = &member.package.files;
    let is_configured = |tool: &str| {
        files.has_any(&[&format!("{tool}.config."), &format!(".{tool}rc")])
            || tool == "vitest" && files.has_any(&["vite.config."])
    };
    let is_installed =
        |tool: &&str| member.package.needs(tool) || member.has(tool) && is_configured(tool);
    let is_for_node = |path: &&str| {
        [".test.js", ".test.mjs", ".test.cjs"]
            .iter()
            .any(|it| path.ends_with(it))
    };
    let built_in = match member.workspace.manager() {
        _ if member.package.script("test").is_some() => None,
        "bun" if member.tests.iter().any(|it| it.contains(".test.")) => Some("bun test"),
        _ => member
            .tests
            .iter()
            .any(is_for_node)
            .then_some("node --test"),
    };
    ["vitest", "jest", "mocha"]
        .into_iter()
        .find(is_installed)
        .or(built_in)
}

/// Whether its tests import what its build makes.
fn tests_the_build(member: &Member) -> bool {
    let package = member.package;
    let name = package.json["name"].as_str().unwrap_or("..");
    let itself = [name, "..", "../"]
        .map(|it| [format!("'{it}'"), format!("\"{it}\"")])
        .concat();
    let itself = itself
        .iter()
        .map(String::as_str)
        .filter(|_| package.needs_building());
    let signs = Vec::from_iter(itself.chain(["../dist", "../build/", "../out/"]));
    member
        .tests
        .iter()
        .any(|path| package.files.mentions(path, &signs))
}

pub(super) fn runs_script(step: &Step, start: &str) -> bool {
    let is_a_manager =
        ["npm", "pnpm", "yarn", "bun", "turbo", "nx", "nr"].contains(&step.program());
    is_a_manager && step.words.iter().any(|it| it.starts_with(start))
}

fn is_in_a_browser(command: &str) -> bool {
    ["e2e", "playwright", "cypress"]
        .iter()
        .any(|it| command.contains(it))
}

fn runs_tests(step: &Step) -> bool {
    let is_a_tool = ["vitest", "jest", "mocha"]
        .iter()
        .any(|it| step.starts(it) || runs_script(step, it));
    !is_in_a_browser(&step.line)
        && (is_a_tool || runs_script(step, "test") || runs_script(step, "coverage"))
}

/// The tool's name, and its call with a JUnit report.
fn with_report(
    Call {
        tool,
        start,
        arguments,
    }: Call,
    survey: &mut Survey,
    member: &Member,
) -> (&'static str, String) {
    match tool {
        Tool::Vitest => (
            "Vitest",
            format!(
                "{start} run{arguments} --reporter=default --reporter=junit --outputFile.junit={REPORT}"
            ),
        ),
        Tool::Mocha => (
            "Mocha",
            format!("{start}{arguments} --reporter xunit --reporter-option output={REPORT}"),
        ),
        Tool::Node => (
            "node --test",
            format!("{start} {NODE_REPORTERS}{REPORT}{arguments}"),
        ),
        Tool::Bun => {
            let version = member.workspace.stated("bun").unwrap_or("1".into());
            survey.install("", &format!("{INSTALL_PROGRAM} bun@{version}"));
            (
                "bun test",
                format!("{start}{arguments} --reporter=junit --reporter-outfile={REPORT}"),
            )
        }
        Tool::Jest => {
            survey.install("", &format!("npm install --prefix ~/junit {JEST_JUNIT}"));
            let reporters = "--reporters=default --reporters=$HOME/junit/node_modules/jest-junit";
            let once = if ["react-", "craco"].iter().any(|it| start.contains(it)) {
                " --watchAll=false"
            } else {
                ""
            };
            (
                "Jest",
                format!(
                    "JEST_JUNIT_OUTPUT_DIR=$RINGFENCE_OUT {start}{arguments}{once} --ci {reporters}"
                ),
            )
        }
    }
}
