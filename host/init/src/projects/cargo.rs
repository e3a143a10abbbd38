//! Rust: a command for each package of a workspace.

use toml::{Table, Value};

use super::{Survey, is_member, own_files, strings, used_by};
use crate::InitError;
use crate::command::{Command, Role};
use crate::project_files::{ProjectFiles, join, way};
use crate::services;

const MANIFEST: &str = "Cargo.toml";
/// Each package that is tested alone has its dependencies built with features of its own. Past this, one command is quicker.
const MOST_PACKAGES: usize = 12;

pub(super) fn add(survey: &mut Survey) -> Result<(), InitError> {
    let all = survey.folders_with(&[MANIFEST]);
    for root in survey.topmost_with(&[MANIFEST]) {
        let manifest: Table = root.parse(MANIFEST, str::parse)?.unwrap_or_default();
        let patterns = strings(manifest.get("workspace").and_then(|it| it.get("members")));
        let is_listed = |it: &&ProjectFiles| match it.dir == root.dir {
            true => manifest.contains_key("package"),
            false => is_member(&patterns, &way(&root.dir, &it.dir)),
        };
        let members = Vec::from_iter(all.iter().filter(is_listed).cloned());
        let locked = if root.has("Cargo.lock") {
            " --locked"
        } else {
            ""
        };
        if locked.is_empty() {
            survey.note_unlocked(&root.dir, "Cargo.lock");
        }
        let ci = survey.ci;
        let test = ci.find(&root.dir, |it| {
            it.starts("cargo test") || it.starts("cargo nextest")
        });
        let features = if test.is_some_and(|it| it.step.has("--all-features")) {
            " --all-features"
        } else {
            ""
        };
        let command =
            |files: &ProjectFiles, scope: &str, survey: &mut Survey| -> Result<_, InitError> {
                survey.install(
                    &files.dir,
                    &format!("cargo test{scope}{features}{locked} --no-run"),
                );
                let mut command = Command {
                    id: "cargo",
                    about: "Rust, tested by cargo".into(),
                    dir: files.dir.clone(),
                    run: format!("cargo test{scope}{features}{locked} --offline --no-fail-fast"),
                    reach: Some((
                        &["rs"],
                        used_by(&files.dir, |dir| uses(&root, &manifest, dir)),
                    )),
                    ..Command::default()
                };
                command.run_as(
                    test,
                    services::for_tests(files, test, &files.text(MANIFEST)?),
                );
                Ok(command)
            };
        let has_tests = |it: &&ProjectFiles| {
            own_files(it, &all).any(|path| {
                path.ends_with(".rs") && it.mentions(path, &["#[test]", "::test]", "::test("])
            })
        };
        let tested = Vec::from_iter(members.iter().filter(has_tests));
        let is_split =
            (2..=MOST_PACKAGES).contains(&tested.len()) && !manifest.contains_key("package");
        let mut commands = Vec::new();
        if is_split {
            survey
                .folders
                .extend(members.iter().map(|it| it.dir.clone()));
            for member in &tested {
                commands.push(command(member, "", survey)?);
            }
        } else if root.dir.is_empty() || !tested.is_empty() {
            commands.push(command(&root, " --workspace", survey)?);
        }
        survey.folders.insert(root.dir.clone());
        let whole = Command {
            dir: root.dir.clone(),
            reach: Some((&["rs"], Vec::new())),
            ..Command::default()
        };
        // A package with no tests still has to build.
        let check = (is_split && tested.len() < members.len()).then_some("check");
        let clippy = ci.find(&root.dir, |it| it.starts("cargo clippy"));
        if let Some(tool) = clippy
            .map(|_| "clippy")
            .or(check)
            .filter(|_| !commands.is_empty())
        {
            let strict = clippy
                .filter(|it| it.step.line.contains("warnings"))
                .map_or("", |_| " -- -D warnings");
            let run =
                format!("cargo {tool} --workspace{locked} --keep-going --message-format short");
            survey.install(&root.dir, &format!("({run} || true)"));
            commands.push(whole.tool(
                Role::Lint,
                if clippy.is_some() {
                    "clippy"
                } else {
                    "cargo check"
                },
                run + strict,
            ));
        }
        if ci.find(&root.dir, |it| it.starts("cargo fmt")).is_some() {
            commands.push(whole.tool(Role::Format, "rustfmt", "cargo fmt --all".into()));
        }
        survey.commands.extend(commands);
    }
    Ok(())
}

/// The folders of the packages that the one in `dir` names by a path, its own or the workspace's.
fn uses(root: &ProjectFiles, workspace: &Table, dir: &str) -> Vec<String> {
    let manifest: Option<Value> = root
        .at(dir)
        .parse(MANIFEST, |it| toml::from_str(it))
        .unwrap_or_default();
    let targets = manifest
        .iter()
        .filter_map(|it| it.get("target")?.as_table())
        .flat_map(Table::values);
    let tables = manifest
        .iter()
        .chain(targets)
        .filter_map(Value::as_table)
        .flatten();
    let listed = tables
        .filter(|(key, _)| key.ends_with("dependencies"))
        .filter_map(|(_, it)| it.as_table());
    let folder = |(name, source): (&String, &Value)| match source.get("path") {
        Some(path) => Some(join(dir, path.as_str()?)),
        None => Some(join(
            &root.dir,
            workspace
                .get("workspace")?
                .get("dependencies")?
                .get(name)?
                .get("path")?
                .as_str()?,
        )),
    };
    listed.flatten().filter_map(folder).collect()
}
