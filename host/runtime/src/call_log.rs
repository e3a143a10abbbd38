//! A record of the calls to a runner, from which each can be made again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::runner::{File, Runner};

/// A function of `wit/runner.wit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the functions are documented in WIT")]
pub enum Function {
    Assess,
    Classify,
    Read,
    Graft,
    Dependencies,
    Canary,
    Narrow,
    Manifests,
    Propose,
    ChangedTests,
}

/// One call. `A` is an argument's bytes, or a name for them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct LoggedCall<A = Vec<u8>> {
    /// What was called.
    pub function: Function,
    /// Files as they are, and all else as JSON.
    pub arguments: Vec<A>,
    /// A hash of what it returned, or of its fault.
    pub answer: String,
    /// What it used.
    pub fuel: u64,
}

/// The calls so far. Clones share them.
#[derive(Clone, Default)]
pub struct CallLog(Arc<Mutex<Vec<LoggedCall>>>);

impl CallLog {
    /// Takes the calls since this was last called.
    pub fn take(&self) -> Vec<LoggedCall> {
        std::mem::take(&mut self.calls())
    }

    pub(crate) fn add(
        &self,
        (function, arguments): (Function, Vec<Vec<u8>>),
        answer: &impl Serialize,
        fuel: u64,
    ) {
        let answer = blake3::hash(&json(answer)).to_string();
        self.calls().push(LoggedCall {
            function,
            arguments,
            answer,
            fuel,
        });
    }

    fn calls(&self) -> MutexGuard<'_, Vec<LoggedCall>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runner {
    /// Makes a taped call again, unless the arguments do not fit the function.
    pub fn repeat(&self, function: Function, arguments: &[Vec<u8>]) -> Option<LoggedCall> {
        let runner = Self {
            call_log: CallLog::default(),
            ..self.clone()
        };
        match (function, arguments) {
            (Function::Assess, [project]) => drop(runner.assess(&parse(project)?)),
            (Function::Classify, [project, paths]) => {
                drop(runner.classify(&parse(project)?, &parse::<Vec<_>>(paths)?));
            }
            (Function::Read, [reports @ .., output]) => drop(runner.read(reports, output)),
            (Function::Graft, [path, tests, code]) => {
                drop(runner.graft(&parse::<String>(path)?, tests, code));
            }
            (Function::Dependencies, [path, content]) => {
                drop(runner.dependencies(&parse::<String>(path)?, content));
            }
            (Function::Canary, [path, content, token]) => {
                let (path, token): (String, String) = (parse(path)?, parse(token)?);
                drop(runner.canary(&path, content, &token));
            }
            (Function::Narrow, [keep, others]) => {
                drop(runner.narrow(&parse::<Vec<_>>(keep)?, &parse::<Vec<_>>(others)?));
            }
            (Function::Manifests, []) => drop(runner.manifests()),
            (Function::Propose, [path, content, lines]) => {
                let (path, content) = (parse(path)?, str::from_utf8(content).ok()?.into());
                drop(runner.propose(&File { path, content }, &parse::<Vec<_>>(lines)?));
            }
            (Function::ChangedTests, [path, before, after]) => {
                let (before, after) = (str::from_utf8(before).ok()?, str::from_utf8(after).ok()?);
                drop(runner.changed_tests(&parse::<String>(path)?, before, after));
            }
            _ => return None,
        }
        runner.call_log.take().pop()
    }
}

pub(crate) fn json(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    serde_json::to_vec(value).expect("what passes to a component is plain data")
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    serde_json::from_slice(json).ok()
}
