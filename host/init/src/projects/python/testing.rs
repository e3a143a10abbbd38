//! Which tool runs a Python project's tests, and with what.

use crate::ci::{Ci, Found};
use crate::command::{Command, JUNIT, REPORT, Role};
use crate::preparation::making_files;
use crate::project_files::{ProjectFiles, file_name, is_within, way};
use crate::shell::{Step, arguments_without, elsewhere};

/// How options start that are for another report, for a person, or that stop at the first failure.
const DROPPED: [&str; 18] = [
    "--cov",
    "--no-cov",
    "--junit",
    "--html",
    "--durations",
    "--color",
    "--maxfail",
    "--exitfirst",
    "--failfast",
    "--verbos",
    "--splits",
    "--group",
    "--noinput",
    "--no-input",
    "-v",
    "-x",
    "-q",
    "-s",
];
const VALUED: [&str; 13] = [
    "--cov",
    "--cov-report",
    "--cov-config",
    "--cov-fail-under",
    "--junitxml",
    "--junit-xml",
    "--html",
    "--durations",
    "--color",
    "--maxfail",
    "--verbosity",
    "--splits",
    "--group",
];

const STARTS: [&str; 6] = [
    "pytest",
    "py.test",
    "unittest",
    "manage.py test",
    "django test",
    "django-admin test",
];
const MANAGING: [&str; 4] = [
    "manage.py compilemessages",
    "manage.py collectstatic",
    "manage.py compress",
    "manage.py migrate",
];
const PREPARING: [&str; 3] = [
    "django-admin compilemessages",
    "flask db upgrade",
    "pybabel compile",
];
const INTEGRATION: &str = "integ";

pub(super) enum Tool {
    Pytest,
    Unittest,
    /// With the path of its `manage.py`.
    Django(String),
}

/// The step that runs the usual tests. Failing that, one for integration tests shows what tests need.
/// `is_its_own` tells the folders below `dir` that belong to no other project.
pub(super) fn find<'a>(
    ci: &'a Ci,
    dir: &str,
    is_its_own: impl Fn(&str) -> bool,
) -> Option<Found<'a>> {
    let runs_tests = |step: &Step| {
        STARTS.iter().any(|it| step.starts(it)) && !is_only_for(step, &["e2e", "docker"])
    };
    let is_usual = |step: &Step| runs_tests(step) && !is_only_for(step, &[INTEGRATION]);
    let below = || ci.first(|it| is_its_own(&it.dir) && is_usual(it));
    (ci.find(dir, is_usual).or_else(below)).or_else(|| ci.find(dir, runs_tests))
}

/// Whether it picks tests by one of these words.
fn is_only_for(step: &Step, words: &[&str]) -> bool {
    let has = |word: &&str| step.line.contains(word);
    words.iter().any(has) && !["ignore", "not ", "exclude"].iter().any(has)
}

impl Tool {
    /// `needs` is the text of the project's manifests.
    pub(super) fn of(files: &ProjectFiles, test: Option<Found>, needs: &str) -> Self {
        let script = files
            .paths()
            .filter(|it| file_name(it) == "manage.py" && it.matches('/').count() < 3);
        let script = script
            .min_by_key(|it| it.len())
            .filter(|it| files.mentions(it, &["django", "DJANGO"]));
        match (test.map(|it| it.step.program()), script) {
            (Some("pytest" | "py.test"), _) => Self::Pytest,
            (Some("unittest"), _) => Self::Unittest,
            (None, _) if needs.contains("pytest-django") => Self::Pytest,
            (_, Some(script)) => Self::Django(script.into()),
            _ => Self::Pytest,
        }
    }

    pub(super) fn is_pytest(&self) -> bool {
        matches!(self, Self::Pytest)
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Django(_) => "Django",
        }
    }

    /// `bin` is the way to the programs of its `.venv`.
    pub(super) fn command(&self, files: &ProjectFiles, test: Option<Found>, bin: &str) -> Command {
        // Where pytest is started decides what the tests can import.
        let place = test
            .map(|it| &it.step.dir)
            .filter(|it| self.is_pytest() && is_within(it, &files.dir))
            .unwrap_or(&files.dir);
        let up = way(place, &files.dir);
        let given = test
            .filter(|it| it.step.dir == *place && !is_only_for(it.step, &[INTEGRATION]))
            .map_or(&[][..], |it| &it.step.words[1..]);
        let (role, run) = match self {
            Self::Pytest => (
                JUNIT,
                format!(
                    "-m pytest -q{}{} --junitxml={REPORT}",
                    arguments_without(given, &DROPPED, &VALUED),
                    other_names(files)
                ),
            ),
            Self::Unittest => {
                let given = arguments_without(given, &["-v", "--verbose", "-f", "--failfast"], &[]);
                let given = given
                    .strip_prefix(" discover")
                    .map_or(format!("-v{given}"), |rest| format!("discover -v{rest}"));
                (Role::PlainTest, format!("-m unittest {given}"))
            }
            Self::Django(script) => {
                let mut given = arguments_without(
                    given.get(1..).unwrap_or_default(),
                    &DROPPED,
                    &["-v", "--verbosity"],
                );
                let settings = settings_for_tests(files, script).filter(|_| test.is_none());
                given.extend(settings.map(|it| format!(" --settings={}", shell_words::quote(&it))));
                // Tests are looked for from the current folder, unless one is named.
                if let Some((folder, _)) = script
                    .rsplit_once('/')
                    .filter(|_| given.split_whitespace().all(|it| it.starts_with('-')))
                {
                    given = format!(" {}{given}", shell_words::quote(folder));
                }
                (
                    Role::PlainTest,
                    format!("{} test{given} --noinput -v 2", shell_words::quote(script)),
                )
            }
        };
        let mut steps = making_files(files, test, &[]);
        steps.extend(
            test.iter()
                .flat_map(|it| preparation(it.before, &files.dir, bin)),
        );
        steps.push(match up.as_str() {
            "" => format!("{bin}/python {run}"),
            up => elsewhere(
                &files.dir,
                place,
                &format!("{up}{bin}/python {run} --rootdir={up}"),
            ),
        });
        Command {
            role,
            // Tests may start the project's programs by name.
            run: format!("PATH=$PWD/{bin}:$PATH\n{}", steps.join(" &&\n")),
            ..Command::default()
        }
    }
}

/// The option for a project whose tests are all in files that pytest passes over.
fn other_names(files: &ProjectFiles) -> &'static str {
    let names = || {
        files
            .paths()
            .map(file_name)
            .filter(|it| it.ends_with(".py"))
    };
    let has_usual = names().any(|it| it.starts_with("test_") || it.ends_with("_test.py"));
    let is_told = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"]
        .iter()
        .any(|it| files.mentions(it, &["python_files"]));
    match !has_usual && !is_told && names().any(|it| it.starts_with("test")) {
        true => " -o 'python_files=test*.py'",
        false => "",
    }
}

/// The module of Django's settings that is named for tests. `script` is the path of `manage.py`.
fn settings_for_tests(files: &ProjectFiles, script: &str) -> Option<String> {
    let is_for_tests = |module: &&str| {
        ["settings/test", "settings/testing", "settings_test"]
            .iter()
            .any(|it| module.ends_with(it))
    };
    let folder = script.trim_end_matches("manage.py");
    let mut modules = files
        .paths()
        .filter_map(|it| it.strip_prefix(folder)?.strip_suffix(".py"));
    modules.find(is_for_tests).map(|it| it.replace('/', "."))
}

/// Those of the steps before the tests that the project's own programs take, to make files or fill a database.
fn preparation(before: &[Step], dir: &str, bin: &str) -> Vec<String> {
    let (mut steps, mut has_migrated) = (Vec::new(), false);
    for step in before
        .iter()
        .filter(|it| !it.words.concat().contains(['$', '~']) && !it.line.contains('>'))
    {
        let (line, is_here) = (step.words.join(" "), step.dir == dir);
        let is_django = MANAGING.iter().any(|it| step.starts(it));
        has_migrated |= step.starts("alembic upgrade");
        steps.extend(match step.program() {
            _ if step.words.iter().any(|it| it.starts_with('/')) => None,
            "alembic" if is_here && has_migrated => Some(format!("{bin}/{line}")),
            _ if is_here && PREPARING.iter().any(|it| step.starts(it)) => {
                Some(format!("{bin}/{line}"))
            }
            "manage.py" if is_here && is_django => Some(format!("{bin}/python {line}")),
            name if is_here && has_migrated && name.ends_with(".py") => {
                Some(format!("{bin}/python {line}"))
            }
            _ => None,
        });
    }
    steps
}
