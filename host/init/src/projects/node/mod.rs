//! JavaScript and TypeScript: commands for each package, and for each member of a workspace.

mod browser;
mod install;
mod package;
mod preparation;
mod script;
mod suites;
mod testing;
mod tools;
mod workspace;

use std::collections::BTreeSet;

use self::package::Package;
use self::workspace::Workspace;
use super::{Survey, own_files};
use crate::InitError;
use crate::command::Command;
use crate::project_files::{ProjectFiles, file_name, is_within, way};
use crate::shell::elsewhere;

const ENDINGS: [&str; 8] = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "mts", "vue"];

/// One package, and what is around it.
struct Member<'a> {
    package: &'a Package<'a>,
    workspace: &'a Workspace<'a>,
    /// Its files of tests, but for those of the packages below it and those that drive a browser.
    tests: Vec<&'a str>,
    /// Whether other packages lie below it, whose tests a tool that is started here would find too.
    is_above_others: bool,
}

pub(super) fn add(survey: &mut Survey) -> Result<(), InitError> {
    let all = survey.folders_with(&["package.json", "project.json"]);
    let packages = all
        .iter()
        .cloned()
        .map(Package::read)
        .collect::<Result<_, _>>()?;
    for workspace in &Workspace::all(packages, survey.ci)? {
        let (mut commands, mut tools, steps) = (Vec::new(), Vec::new(), survey.setup.len());
        for package in &workspace.packages {
            survey.folders.insert(package.dir().into());
            let tests = own_files(&package.files, &all)
                .filter(|path| is_test(&package.files, path))
                .collect();
            let member = Member {
                package,
                workspace,
                tests,
                is_above_others: (all.iter())
                    .any(|it| it.dir != package.dir() && is_within(&it.dir, package.dir())),
            };
            commands.extend(testing::commands(survey, &member));
            commands.extend(browser::command(survey, &member));
            tools.extend(tools::of(&member, &tools, &mut survey.notes));
        }
        // A site for the docs is not worth installing for its linter.
        if commands.is_empty()
            && ["docs", "doc", "website"].contains(&file_name(workspace.root().dir()))
        {
            continue;
        }
        commands.extend(tools);
        let root = workspace.root();
        let is_built = survey.assets.contains(root.dir()) && root.script("build").is_some();
        if is_built {
            let build = format!(
                "({} run build || echo 'The tests may lack their assets.')",
                workspace.manager()
            );
            survey.install(root.dir(), &build);
        }
        if is_built || !commands.is_empty() {
            let later = survey.setup.split_off(steps);
            install::install(survey, workspace);
            later.iter().for_each(|step| survey.install("", step));
        }
        survey.commands.extend(commands);
    }
    Ok(())
}

fn is_test(files: &ProjectFiles, path: &str) -> bool {
    let Some((stem, _)) = path
        .rsplit_once('.')
        .filter(|(_, ending)| ENDINGS.contains(ending))
    else {
        return false;
    };
    let is_named_so = ["test", "spec"].iter().any(|it| stem.ends_with(it))
        || stem
            .split('/')
            .any(|it| ["test", "tests", "__tests__"].contains(&it));
    is_named_so && !files.mentions(path, &["@playwright/test", "cy.visit("])
}

impl Member<'_> {
    fn is_root(&self) -> bool {
        self.package.dir() == self.workspace.root().dir()
    }

    /// Whether the package or its workspace installs this one.
    fn has(&self, name: &str) -> bool {
        self.package.needs(name) || self.workspace.root().needs(name)
    }

    /// What stands before the name of a package's program. A member's may be in either of two folders.
    fn bin(&self) -> &'static str {
        if self.is_root() {
            "node_modules/.bin/"
        } else {
            ""
        }
    }

    /// A command that runs these steps, after building the members that it imports.
    fn command(&self, steps: Vec<String>) -> Command {
        self.command_using(&self.workspace.used_by(self.package), steps)
    }

    /// As [`command`](Self::command), for tests that may start or hold those of any member.
    fn command_for_all(&self, steps: Vec<String>) -> Command {
        let mut seen = BTreeSet::new();
        let all = self.workspace.packages.iter();
        let used = all.flat_map(|it| self.workspace.used_by(it));
        Command {
            reach: None,
            ..self.command_using(
                &Vec::from_iter(used.filter(|it| seen.insert(it.dir()))),
                steps,
            )
        }
    }

    fn command_using(&self, used: &[&Package], steps: Vec<String>) -> Command {
        let (dir, manager) = (self.package.dir(), self.workspace.manager());
        let built = used.iter().filter(|it| it.needs_building());
        let built = built.map(|it| elsewhere(dir, it.dir(), &format!("{manager} run build")));
        // A tool that is not run through a script may start others by name, as Vitest does `tsc`.
        let path = match self.is_root() && steps.iter().any(|it| it.contains(self.bin())) {
            true => "PATH=$PWD/node_modules/.bin:$PATH\n".into(),
            false => self.path(),
        };
        Command {
            id: "node",
            dir: dir.into(),
            run: path + &Vec::from_iter(built.chain(steps)).join(" &&\n"),
            reach: Some((&ENDINGS, used.iter().map(|it| it.dir().into()).collect())),
            ..Command::default()
        }
    }

    /// A first line that finds a member's programs as its scripts do.
    fn path(&self) -> String {
        match way(self.package.dir(), self.workspace.root().dir()) {
            up if up.is_empty() => up,
            up => format!("PATH=$PWD/node_modules/.bin:$PWD/{up}node_modules/.bin:$PATH\n"),
        }
    }
}
