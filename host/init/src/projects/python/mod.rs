//! Python: a command for each project, and for each member of a uv workspace.

mod install;
mod testing;
mod tools;

use std::collections::BTreeMap;

use self::install::{Manifest, install, requirement_files};
use super::{Survey, is_member, own_files, strings, used_by};
use crate::InitError;
use crate::command::Command;
use crate::project_files::{ProjectFiles, file_name, is_within, way};
use crate::services;
use crate::shell::Step;

const MANIFESTS: [&str; 6] = [
    "Pipfile",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "pytest.ini",
];

pub(super) fn add(survey: &mut Survey) -> Result<(), InitError> {
    let mut all = survey.folders_with(&MANIFESTS);
    // What tests or documents need is no project.
    all.retain(|it| {
        it.has("pyproject.toml")
            || !["docs", "doc", "test", "tests", "requirements"].contains(&file_name(&it.dir))
    });
    // A module may be called setup.py too.
    all.retain(|it| {
        MANIFESTS.iter().any(|name| {
            it.has(name)
                && (*name != "setup.py" || it.dir.is_empty() || it.mentions(name, &["setuptools"]))
        })
    });
    if !all.iter().any(|it| it.dir.is_empty()) {
        all.insert(0, survey.files.clone());
    }
    let mut installed = BTreeMap::new();
    for files in &all {
        if !is_python(files, &all) {
            survey
                .folders
                .extend((!files.dir.is_empty()).then(|| files.dir.clone()));
            continue;
        }
        survey.folders.insert(files.dir.clone());
        let home = workspace_of(files)?.unwrap_or(files.clone());
        let mut needs = String::new();
        for path in MANIFESTS.into_iter().chain(requirement_files(files)) {
            needs += &files.text(path)?;
        }
        let is_its_own = |dir: &str| {
            let nearest = all.iter().rfind(|it| is_within(dir, &it.dir));
            nearest.is_some_and(|it| it.dir == files.dir) && files.at(dir).paths().next().is_some()
        };
        let test = testing::find(survey.ci, &files.dir, is_its_own);
        let tool = testing::Tool::of(files, test, &needs);
        // A job that starts the tests in a way of its own still shows what they need.
        let is_like_tests = |it: &Step| it.program() != "test" && it.program().contains("test");
        let job = test.or_else(|| survey.ci.find_in(&files.dir, is_like_tests));
        let steps = job.map_or(&[][..], |it| &it.job.steps[..=it.before.len()]);
        let installer = match installed.get(&home.dir) {
            Some(installer) => *installer,
            None => install(survey, &home, steps, tool.is_pytest())?,
        };
        note_system_packages(survey, steps);
        let builds = steps
            .iter()
            .filter(|it| ["npm", "pnpm", "yarn"].contains(&it.program()) && it.has("build"));
        survey.assets.extend(builds.map(|it| it.dir.clone()));
        installed.insert(home.dir.clone(), installer);
        let bin =
            shell_words::quote(&format!("{}.venv/bin", way(&files.dir, &home.dir))).into_owned();
        let mut command = Command {
            id: "python",
            about: format!(
                "Python, installed by {} and tested by {}",
                installer.name,
                tool.name()
            ),
            dir: files.dir.clone(),
            reach: Some((
                &["py"],
                used_by(&files.dir, |dir| uses(&files.at(dir), &all)),
            )),
            ..tool.command(files, test, &bin)
        };
        command.run_as(test, services::for_tests(files, test, &needs));
        let tools = tools::of(survey, &command, (&home.dir, installer), &bin)?;
        survey.commands.extend([command].into_iter().chain(tools));
    }
    Ok(())
}

/// Setup is not root, so it cannot install them.
fn note_system_packages(survey: &mut Survey, steps: &[Step]) {
    let by_apt = steps.iter().filter(|it| it.has("apt-get") || it.has("apt"));
    let names = by_apt.flat_map(|it| it.words.iter().skip_while(|it| *it != "install").skip(1));
    let names = Vec::from_iter(
        names
            .map(String::as_str)
            .filter(|it| !it.starts_with(['-', '$'])),
    );
    let note = format!(
        "its workflow installs these system packages, which the machine may need too: {}",
        names.join(" ")
    );
    if !names.is_empty() && !survey.notes.contains(&note) {
        survey.notes.push(note);
    }
}

/// At the root, whether two of three signs hold: a manifest, tests, and no other project. Elsewhere it needs tests.
fn is_python(files: &ProjectFiles, all: &[ProjectFiles]) -> bool {
    let is_test = |path: &str| {
        let name = file_name(path);
        name.starts_with("test") && name.ends_with(".py")
            || name.ends_with("_test.py")
            || name.ends_with("_tests.py")
    };
    let has_manifest =
        MANIFESTS.iter().any(|name| files.has(name)) || requirement_files(files).next().is_some();
    // Projects in other languages keep a pyproject.toml for their scripts or their packaging.
    let others = ["Cargo.toml", "package.json", "go.mod", "pom.xml"];
    let has_other = others.iter().any(|name| files.has(name));
    let is_alone = all.len() == 1 && !files.paths().any(|path| others.contains(&file_name(path)));
    let is_plainly_a_test = |path: &str| {
        !path.contains('/')
            || path
                .split('/')
                .any(|it| ["test", "tests", "tests.py"].contains(&it))
    };
    let has_tests =
        own_files(files, all).any(|path| is_test(path) && (!has_other || is_plainly_a_test(path)));
    has_manifest && has_tests || is_alone && (has_manifest || has_tests)
}

/// The folder of the uv workspace that has this project as a member.
fn workspace_of<'a>(files: &ProjectFiles<'a>) -> Result<Option<ProjectFiles<'a>>, InitError> {
    for above in files.upwards().skip(1) {
        let patterns = strings(Manifest::of(&above)?.at(&["tool", "uv", "workspace", "members"]));
        if is_member(&patterns, &way(&above.dir, &files.dir)) && above.has("uv.lock") {
            return Ok(Some(above));
        }
    }
    Ok(None)
}

/// The other projects that its manifests name, by their name or their folder.
fn uses(files: &ProjectFiles, all: &[ProjectFiles]) -> Vec<String> {
    let is_named = |other: &&ProjectFiles| {
        let manifest = Manifest::of(other).ok();
        let name = manifest
            .as_ref()
            .and_then(|it| it.at(&["project", "name"])?.as_str());
        let folder = way(&files.dir, &other.dir);
        let names = [
            name.map(|it| format!("\"{it}")),
            Some(folder.trim_end_matches('/').into()).filter(|it: &String| it.contains("../")),
        ];
        names
            .iter()
            .flatten()
            .any(|name| MANIFESTS.iter().any(|it| files.mentions(it, &[name])))
    };
    let others = all
        .iter()
        .filter(|it| it.dir != files.dir && !it.dir.is_empty());
    others.filter(is_named).map(|it| it.dir.clone()).collect()
}
