//! Calls `runner` components.

use ringfence_mask::make_inert;
use serde::Serialize;
use wasmtime::Store;

use crate::bindings::exports::ringfence::plugin::{
    runner_api as api, runner_manifests, runner_mutants,
};
use crate::call_log::{CallLog, Function, json};
use crate::sandbox::{Sandbox, State};
use crate::{Failure, Fault, Plugin, default_fuel};

pub use api::{Claim, Class, Narrowing, Outcome, Part, Project, Test};
pub use runner_mutants::{File, Harness, Mutant, Request, Source, Switch};

/// A runner under its settings. Each call gets a fresh instance, so threads may share it.
#[derive(Clone)]
pub struct Runner {
    /// The component.
    pub plugin: Plugin,
    /// Its `settings` table, as JSON.
    pub settings: String,
    /// Where its calls are recorded.
    pub call_log: CallLog,
}

impl Runner {
    /// How well it fits a command.
    pub fn assess(&self, project: &Project) -> Result<Claim, Fault> {
        let taped = (Function::Assess, vec![json(project)]);
        self.call(taped, size(&project.paths), |runner, store| {
            runner.call_assess(store, &self.settings, project)
        })
    }

    /// The class of each path.
    pub fn classify(&self, project: &Project, paths: &[String]) -> Result<Vec<Class>, Fault> {
        let taped = (Function::Classify, vec![json(project), json(paths)]);
        let classes = self.call(
            taped,
            size(&project.paths) + size(paths),
            |runner, store| runner.call_classify(store, &self.settings, project, paths),
        )?;
        if classes.len() != paths.len() {
            return Err(Fault::Crashed("it did not classify every path".into()));
        }
        Ok(classes)
    }

    /// Reads one run's reports or, where there are none, its output.
    pub fn read(&self, reports: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Fault> {
        let taped = (Function::Read, [reports, &[output.into()]].concat());
        let mut tests = self.call(taped, size(reports) + output.len(), |runner, store| {
            runner.call_read(store, &self.settings, reports, output)
        })?;
        // A report's escapes may stand for control characters, which the runner has now undone.
        for Test { id, message, .. } in &mut tests {
            make_inert(id);
            make_inert(message);
        }
        Ok(tests)
    }

    /// The test parts of `tests` with all else of `code`.
    pub fn graft(&self, path: &str, tests: &[u8], code: &[u8]) -> Result<Vec<u8>, Fault> {
        let taped = (Function::Graft, vec![json(path), tests.into(), code.into()]);
        self.call(taped, tests.len() + code.len(), |runner, store| {
            runner.call_graft(store, &self.settings, path, tests, code)
        })
    }

    /// Patterns for the manifests that it names. One that was built before 0.1.1 names none.
    pub fn manifests(&self) -> Result<Vec<String>, Fault> {
        if (self.plugin.export("ringfence:plugin/runner-manifests")).is_none() {
            return Ok(Vec::new());
        }
        let mut sandbox = Sandbox::start(&self.plugin, |linked, store, instance| {
            runner_manifests::GuestIndices::new(linked)?.load(store, instance)
        })?;
        let answer = sandbox.call(default_fuel(self.settings.len()), |runner, store| {
            runner.call_manifests(store, &self.settings)
        });
        (self.call_log).add(
            (Function::Manifests, Vec::new()),
            &answer,
            sandbox.fuel_used(),
        );
        answer
    }

    /// What a file says about dependencies.
    pub fn dependencies(&self, path: &str, content: &[u8]) -> Result<Vec<u8>, Fault> {
        let taped = (Function::Dependencies, vec![json(path), content.into()]);
        self.call(taped, content.len(), |runner, store| {
            runner.call_dependencies(store, &self.settings, path, content)
        })
    }

    /// The file with tests added that must fail, if the runner can add any.
    pub fn canary(
        &self,
        path: &str,
        content: &[u8],
        token: &str,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let taped = (
            Function::Canary,
            vec![json(path), content.into(), json(token)],
        );
        self.call(taped, content.len(), |runner, store| {
            runner.call_canary(store, &self.settings, path, content, token)
        })
    }

    /// How to run the tests of `keep` while sparing those of `others`.
    pub fn narrow(&self, keep: &[String], others: &[String]) -> Result<Narrowing, Fault> {
        let taped = (Function::Narrow, vec![json(keep), json(others)]);
        self.call(taped, size(keep) + size(others), |runner, store| {
            runner.call_narrow(store, &self.settings, keep, others)
        })
    }

    /// The mutants of these lines of a source file, if it can read that.
    pub fn propose(&self, file: &File, lines: &[u32]) -> Result<Option<Vec<Mutant>>, Fault> {
        let logged = (
            Function::Propose,
            vec![json(&file.path), file.content.clone().into(), json(lines)],
        );
        let proposed =
            self.call_for_mutants(Some(logged), file.content.len(), |runner, store| {
                runner.call_propose(store, &self.settings, file, lines)
            })?;
        let fits = |it: &Mutant| {
            file.content
                .get(it.start as usize..it.end as usize)
                .is_some()
                && lines.binary_search(&it.line).is_ok()
        };
        match proposed.iter().flatten().all(fits) {
            true => Ok(proposed),
            false => Err(Fault::Crashed(
                "it proposed a mutant outside the lines".into(),
            )),
        }
    }

    /// A way to try many mutants in one run. The call is not logged, since its answer decides nothing.
    pub fn instrument(&self, request: &Request) -> Result<Option<Harness>, Fault> {
        let files = request
            .sources
            .iter()
            .map(|it| &it.file)
            .chain(&request.tests);
        self.call_for_mutants(
            None,
            files.map(|it| it.content.len()).sum(),
            |runner, store| runner.call_instrument(store, &self.settings, request),
        )
    }

    /// The names of the tests that an edit to a file changes. `None` stands for all.
    pub fn changed_tests(
        &self,
        path: &str,
        before: &str,
        after: &str,
    ) -> Result<Option<Vec<String>>, Fault> {
        let logged = (
            Function::ChangedTests,
            vec![json(path), before.into(), after.into()],
        );
        self.call_for_mutants(Some(logged), before.len() + after.len(), |runner, store| {
            runner.call_changed_tests(store, &self.settings, path, before, after)
        })
    }

    /// A runner that was built before 0.1.1 has no answer. Parsing takes more fuel than other calls.
    fn call_for_mutants<T: Serialize>(
        &self,
        logged: Option<(Function, Vec<Vec<u8>>)>,
        input_bytes: usize,
        call: impl FnOnce(
            &runner_mutants::Guest,
            &mut Store<State>,
        ) -> wasmtime::Result<Result<Option<T>, Failure>>,
    ) -> Result<Option<T>, Fault> {
        if self
            .plugin
            .export("ringfence:plugin/runner-mutants")
            .is_none()
        {
            return Ok(None);
        }
        let mut sandbox = Sandbox::start(&self.plugin, |linked, store, instance| {
            runner_mutants::GuestIndices::new(linked)?.load(store, instance)
        })?;
        let answer = sandbox.call(default_fuel(input_bytes * 50), call);
        if let Some(logged) = logged {
            self.call_log.add(logged, &answer, sandbox.fuel_used());
        }
        answer
    }

    fn call<T: Serialize>(
        &self,
        taped: (Function, Vec<Vec<u8>>),
        input_bytes: usize,
        call: impl FnOnce(&api::Guest, &mut Store<State>) -> wasmtime::Result<Result<T, Failure>>,
    ) -> Result<T, Fault> {
        let mut sandbox = Sandbox::start(&self.plugin, |linked, store, instance| {
            api::GuestIndices::new(linked)?.load(store, instance)
        })?;
        let answer = sandbox.call(default_fuel(input_bytes), call);
        self.call_log.add(taped, &answer, sandbox.fuel_used());
        answer
    }
}

fn size(items: &[impl AsRef<[u8]>]) -> usize {
    items.iter().map(|item| item.as_ref().len()).sum()
}
