//! Go: a command for each module.

use super::{Survey, own_files, used_by};
use crate::InitError;
use crate::command::{Command, JUNIT, REPORT, Role};
use crate::services;

const MANIFEST: &str = "go.mod";
const GOTESTSUM: &str = "gotest.tools/gotestsum@v1.12.0";

pub(super) fn add(survey: &mut Survey) -> Result<(), InitError> {
    let modules = survey.folders_with(&[MANIFEST]);
    let uses = |dir: &str| {
        let text = survey.files.at(dir).text(MANIFEST).unwrap_or_default();
        let is_required = |other: &str| {
            let name = other
                .lines()
                .find_map(|it| it.strip_prefix("module "))
                .map(str::trim);
            // In a workspace, a module may import another that its manifest does not name.
            text.split_whitespace().any(|word| Some(word) == name)
                || name.is_some_and(|name| {
                    let files = survey.files.at(dir);
                    files.paths().any(|path| {
                        path.ends_with(".go") && files.mentions(path, &[&format!("\"{name}")])
                    })
                })
        };
        let others = modules.iter().filter(|it| it.dir != dir);
        Vec::from_iter(
            others
                .filter(|it| it.text(MANIFEST).is_ok_and(|it| is_required(&it)))
                .map(|it| it.dir.clone()),
        )
    };
    let used = Vec::from_iter(modules.iter().map(|it| used_by(&it.dir, uses)));
    for (module, used) in modules.iter().zip(used) {
        survey.folders.insert(module.dir.clone());
        if modules.len() + module.dir.len() > 1
            && !own_files(module, &modules).any(|it| it.ends_with("_test.go"))
        {
            continue;
        }
        survey.install(
            "",
            &format!("(command -v gotestsum || GOBIN=~/tools go install {GOTESTSUM})"),
        );
        // Downloads and compiles all that the tests need, and runs none.
        survey.install(&module.dir, "go test -vet=off -exec=true ./...");
        let mut command = Command {
            role: JUNIT,
            id: "go",
            about: "Go, tested through gotestsum".into(),
            dir: module.dir.clone(),
            // Without a count, Go may answer from its cache of results.
            run: format!("PATH=$PATH:~/tools gotestsum --junitfile {REPORT} -- -count=1 ./..."),
            reach: Some((&["go"], used)),
            ..Command::default()
        };
        let ci = survey.ci;
        let test = ci.find(&module.dir, |it| {
            it.starts("go test") || it.starts("gotestsum")
        });
        command.run_as(
            test,
            services::for_tests(module, test, &module.text(MANIFEST)?),
        );
        let tools = [
            (Role::Lint, "go vet", "go vet ./..."),
            (Role::Format, "gofmt", "gofmt -w ."),
        ];
        let tools = tools
            .into_iter()
            .filter(|(_, id, _)| ci.find(&module.dir, |it| it.line.contains(id)).is_some());
        let tools = Vec::from_iter(tools.map(|(role, id, run)| command.tool(role, id, run.into())));
        survey.commands.extend([command].into_iter().chain(tools));
        if module.has_any(&[".golangci."]) {
            survey.notes.push(
                "golangci-lint is left out; add it as a command with `reports = { lint = \"-\" }`"
                    .into(),
            );
        }
    }
    Ok(())
}
