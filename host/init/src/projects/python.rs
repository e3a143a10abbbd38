//! Python: installs with uv, Poetry or pip, and tests with pytest.

use shell_words::quote;
use toml::{Table, Value};

use super::{Project, REPORT, REPORT_GLOB, unlocked};
use crate::InitError;
use crate::project_files::ProjectFiles;

const MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "pytest.ini",
];
/// Names for the dependencies of tests, the likeliest first.
const TEST_SETS: [&str; 4] = ["test", "tests", "testing", "dev"];
const PIP_INSTALL: &str = ".venv/bin/pip install";
const OTHER_LOCKS: [&str; 3] = ["Pipfile.lock", "pdm.lock", "pylock.toml"];

pub(super) fn recognise(project_files: &ProjectFiles) -> Result<Option<Project>, InitError> {
    if !is_python(project_files) {
        return Ok(None);
    }
    let manifest = Manifest(
        project_files
            .parse("pyproject.toml", str::parse)?
            .unwrap_or_default(),
    );
    let mut notes = Vec::new();
    let (installer, setup) = if project_files.has("uv.lock") {
        ("uv", with_uv(&manifest, &project_files.text("uv.lock")?))
    } else if project_files.has("poetry.lock")
        || manifest.at(&["tool", "poetry", "dependencies"]).is_some()
    {
        notes.extend((!project_files.has("poetry.lock")).then(|| unlocked("poetry.lock")));
        ("Poetry", with_poetry(&manifest))
    } else {
        ("pip", with_pip(project_files, &manifest, &mut notes)?)
    };
    Ok(Some(Project {
        id: "python",
        about: format!("Python, installed by {installer} and tested by pytest"),
        setup,
        test: format!(".venv/bin/python -m pytest -q --junitxml={REPORT}"),
        report: REPORT_GLOB,
        notes,
        ..Project::default()
    }))
}

/// Whether two of three signs hold: a manifest, tests, and no other language's manifest.
fn is_python(project_files: &ProjectFiles) -> bool {
    let is_test = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        name.starts_with("test") && name.ends_with(".py") || name.ends_with("_test.py")
    };
    let has_manifest = MANIFESTS.iter().any(|name| project_files.has(name))
        || requirement_files(project_files).next().is_some();
    // Projects in other languages keep a pyproject.toml for their scripts or their packaging.
    let is_alone = !["Cargo.toml", "package.json", "go.mod", "pom.xml"]
        .iter()
        .any(|name| project_files.has(name));
    let has_tests = project_files
        .paths()
        .any(|path| is_test(path) && (is_alone || !path.contains('/') || path.starts_with("test")));
    has_manifest && has_tests || is_alone && (has_manifest || has_tests)
}

/// `pyproject.toml`, which is empty if there is none.
struct Manifest(Table);

impl Manifest {
    fn at(&self, keys: &[&str]) -> Option<&Value> {
        let (first, rest) = keys.split_first()?;
        rest.iter()
            .try_fold(self.0.get(*first)?, |value, key| value.get(key))
    }

    fn has_pytest(&self, keys: &[&str]) -> bool {
        self.at(keys).is_some_and(names_pytest)
    }

    /// The name of the set in this table of sets that installs pytest.
    fn test_set(&self, keys: &[&str]) -> Option<String> {
        let sets = self.at(keys)?.as_table()?;
        let names = TEST_SETS.into_iter().chain(sets.keys().map(String::as_str));
        names
            .into_iter()
            .find(|name| sets.get(*name).is_some_and(names_pytest))
            .map(String::from)
    }

    fn group(&self) -> Option<String> {
        self.test_set(&["dependency-groups"])
    }

    fn extra(&self) -> Option<String> {
        self.test_set(&["project", "optional-dependencies"])
    }
}

/// Any plugin of pytest's installs pytest too.
fn names_pytest(value: &Value) -> bool {
    value.to_string().to_ascii_lowercase().contains("pytest")
}

fn option(flag: &str, name: Option<String>) -> String {
    name.map(|name| format!(" {flag} {}", quote(&name)))
        .unwrap_or_default()
}

/// Installs a tool where it cannot disturb the project's own versions.
fn with_tool(name: &str) -> Vec<String> {
    vec![
        "python3 -m venv ~/tools".into(),
        format!("~/tools/bin/pip install -q {name}"),
    ]
}

fn with_uv(manifest: &Manifest, lock: &str) -> Vec<String> {
    let mut steps = with_tool("uv");
    steps.push(format!(
        "~/tools/bin/uv sync --frozen{}{}",
        option("--group", manifest.group()),
        option("--extra", manifest.extra())
    ));
    if !lock.contains("name = \"pytest\"") {
        steps.push("~/tools/bin/uv pip install pytest".into());
    }
    steps
}

fn with_poetry(manifest: &Manifest) -> Vec<String> {
    let group = manifest
        .test_set(&["tool", "poetry", "group"])
        .or_else(|| manifest.group());
    let extra = manifest
        .test_set(&["tool", "poetry", "extras"])
        .or_else(|| manifest.extra());
    let has_pytest = group.is_some() || extra.is_some() || manifest.has_pytest(&["tool", "poetry"]);
    let mut steps = with_tool("poetry");
    // Poetry installs into a `.venv` that is there already.
    steps.push("python3 -m venv .venv".into());
    steps.push(format!(
        "~/tools/bin/poetry install --no-interaction{}{}",
        option("--with", group),
        option("--extras", extra)
    ));
    steps.extend((!has_pytest).then(|| format!("{PIP_INSTALL} pytest")));
    steps
}

fn with_pip(
    project_files: &ProjectFiles,
    manifest: &Manifest,
    notes: &mut Vec<String>,
) -> Result<Vec<String>, InitError> {
    let mut steps = vec!["python3 -m venv .venv".to_owned()];
    let (mut has_pytest, mut is_pinned) =
        (manifest.has_pytest(&["project", "dependencies"]), false);
    // What the next `pip install` is given.
    let mut wanted = String::new();
    for path in requirements_to_install(project_files) {
        let text = project_files.text(path)?.to_ascii_lowercase();
        has_pytest |= text.lines().any(|line| line.starts_with("pytest"));
        is_pinned |= text.contains("==");
        wanted += &option("-r", Some(path.into()));
        // Once one requirement has a hash, pip wants one for all, and the project itself has none.
        if text.contains("--hash") {
            steps.push(format!("{PIP_INSTALL}{}", std::mem::take(&mut wanted)));
        }
    }
    let extra = manifest
        .extra()
        .or(legacy_extra(project_files)?)
        .filter(|_| !has_pytest);
    if !has_pytest && extra.is_none() {
        let group = manifest.group();
        if group.is_some() {
            steps.push(format!("{PIP_INSTALL} -q 'pip>=25.1'"));
            wanted += &option("--group", group);
        } else {
            wanted += " pytest";
        }
    }
    wanted += &the_project(project_files, manifest, extra);
    steps.extend((!wanted.is_empty()).then(|| format!("{PIP_INSTALL}{wanted}")));
    notes.extend(about_versions(project_files, is_pinned));
    Ok(steps)
}

/// The project's own file of requirements, and the likeliest one for its tests.
fn requirements_to_install<'a>(project_files: &'a ProjectFiles) -> impl Iterator<Item = &'a str> {
    let for_set = |set: &&str| requirement_files(project_files).find(|path| path.contains(set));
    let own = Some("requirements.txt").filter(|path| project_files.has(path));
    own.into_iter().chain(TEST_SETS.iter().find_map(for_set))
}

/// What pip is given to install the project itself. That is editable, or the tests would import a
/// copy of the base.
fn the_project(project_files: &ProjectFiles, manifest: &Manifest, extra: Option<String>) -> String {
    if project_files.has("setup.py") || manifest.at(&["build-system"]).is_some() {
        return option(
            "-e",
            Some(extra.map_or(".".into(), |extra| format!(".[{extra}]"))),
        );
    }
    // With no build system it may be no package at all, so its dependencies are named one by one.
    let lists = [
        manifest.at(&["project", "dependencies"]),
        extra.and_then(|extra| manifest.at(&["project", "optional-dependencies", &extra])),
    ];
    let needs = lists.into_iter().flatten().filter_map(Value::as_array);
    let needs = needs.flatten().filter_map(Value::as_str);
    let mut wanted: String = needs.map(|need| format!(" {}", quote(need))).collect();
    if manifest.at(&["project"]).is_some()
        && project_files.paths().any(|path| path.starts_with("src/"))
    {
        wanted += " -e .";
    }
    wanted
}

/// A note, unless pip will install the versions that the project has chosen.
fn about_versions(project_files: &ProjectFiles, is_pinned: bool) -> Option<String> {
    match OTHER_LOCKS.iter().find(|lock| project_files.has(lock)) {
        Some(lock) => Some(format!(
            "pip does not read {lock}; to use its versions, put its tool in `commands.setup`"
        )),
        None => (!is_pinned).then(|| unlocked("lock file or pinned requirements.txt")),
    }
}

/// Such as `requirements-dev.txt`, `test-requirements.txt` and `requirements/tests.txt`.
fn requirement_files<'a>(project_files: &'a ProjectFiles) -> impl Iterator<Item = &'a str> {
    project_files.paths().filter(|path| {
        let is_near = !path.contains('/')
            || ["requirements/", "tests/", "test/"].iter().any(|folder| {
                path.strip_prefix(folder)
                    .is_some_and(|name| !name.contains('/'))
            });
        is_near && path.contains("requirements") && path.ends_with(".txt")
    })
}

/// The extra for tests in `setup.cfg` or `setup.py`. Neither is run, so this goes by their words.
fn legacy_extra(project_files: &ProjectFiles) -> Result<Option<String>, InitError> {
    let text = project_files.text("setup.cfg")? + &project_files.text("setup.py")?;
    let Some((_, extras)) = text
        .split_once("extras_require")
        .filter(|(_, extras)| extras.contains("pytest"))
    else {
        return Ok(None);
    };
    let extras = extras.replace([' ', '"', '\''], "");
    let declares = |set: &&str| {
        ["\n", "{", ","].iter().any(|lead| {
            [':', '=']
                .iter()
                .any(|sign| extras.contains(&format!("{lead}{set}{sign}")))
        })
    };
    Ok(TEST_SETS.into_iter().find(declares).map(String::from))
}
