//! What a check can ask the host: the interfaces `tree` and `context` of `wit/check.wit`.

use std::sync::Arc;

use super::{FileKind, RunPlan, TestResult};
use crate::Fault;
use crate::bindings::ringfence::plugin::{context, tree};
use crate::sandbox::State;

/// What one instance may ask about. Asking for anything else stops it.
#[derive(Default)]
pub struct Access {
    /// The tree that is being judged.
    pub tree: Option<Arc<dyn Tree>>,
    /// What the gate knows about the change.
    pub context: Option<Arc<dyn Context>>,
    /// Whether it may have the context's test results.
    pub test_results: bool,
    /// Whether a comment in a file may allow a finding.
    pub comments_count: bool,
}

/// The `tree` interface of `wit/check.wit`. Paths come from the component and may be anything.
pub trait Tree: Send + Sync {
    /// What is at the path, if anything.
    fn kind_of(&self, path: &str) -> Option<FileKind>;
    /// The content of a file, or the target of a link.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    /// The names in a folder, sorted.
    fn children(&self, folder: &str) -> Vec<String>;
    /// Each group of paths that differ only in the letter case of their last name.
    fn same_but_for_case(&self) -> Vec<Vec<String>>;
}

/// The `context` interface of `wit/check.wit`.
#[expect(missing_docs, reason = "the functions are documented in WIT")]
pub trait Context: Send + Sync {
    fn is_protected(&self, path: &str) -> bool;
    fn is_test(&self, path: &str) -> bool;
    fn may_change(&self, path: &str) -> bool;
    fn test_results(&self) -> &[TestResult];
    fn plan(&self) -> Option<&RunPlan>;
}

impl State {
    fn granted_tree(&self) -> Result<&dyn Tree, Fault> {
        let tree = self.access.tree.as_deref();
        tree.ok_or_else(|| Fault::Denied("tree".into()))
    }

    fn granted_context(&self) -> Result<&dyn Context, Fault> {
        let context = self.access.context.as_deref();
        context.ok_or_else(|| Fault::Denied("context".into()))
    }
}

impl tree::Host for State {
    fn kind_of(&mut self, path: String) -> wasmtime::Result<Option<FileKind>> {
        self.charge(path.len());
        Ok(self.granted_tree()?.kind_of(&path))
    }

    fn read(&mut self, path: String) -> wasmtime::Result<Option<Vec<u8>>> {
        let content = self.granted_tree()?.read(&path);
        self.charge(path.len() + content.as_ref().map_or(0, Vec::len));
        Ok(content)
    }

    fn children(&mut self, folder: String) -> wasmtime::Result<Vec<String>> {
        let names = self.granted_tree()?.children(&folder);
        self.charge(folder.len() + names.iter().map(String::len).sum::<usize>());
        Ok(names)
    }

    fn same_but_for_case(&mut self) -> wasmtime::Result<Vec<Vec<String>>> {
        let groups = self.granted_tree()?.same_but_for_case();
        self.charge(groups.iter().flatten().map(String::len).sum());
        Ok(groups)
    }
}

impl context::Host for State {
    fn is_protected(&mut self, path: String) -> wasmtime::Result<bool> {
        self.charge(path.len());
        Ok(self.granted_context()?.is_protected(&path))
    }

    fn is_test(&mut self, path: String) -> wasmtime::Result<bool> {
        self.charge(path.len());
        Ok(self.granted_context()?.is_test(&path))
    }

    fn may_change(&mut self, path: String) -> wasmtime::Result<bool> {
        self.charge(path.len());
        Ok(self.granted_context()?.may_change(&path))
    }

    fn test_results(&mut self) -> wasmtime::Result<Vec<TestResult>> {
        if !self.access.test_results {
            return Err(Fault::Denied("test results".into()).into());
        }
        let results = self.granted_context()?.test_results().to_vec();
        self.charge(results.iter().map(TestResult::size).sum());
        Ok(results)
    }

    fn plan(&mut self) -> wasmtime::Result<Option<RunPlan>> {
        let plan = self.granted_context()?.plan().cloned();
        self.charge(plan.as_ref().map_or(0, RunPlan::size));
        Ok(plan)
    }

    fn comments_count(&mut self) -> wasmtime::Result<bool> {
        self.charge(0);
        Ok(self.access.comments_count)
    }
}

impl TestResult {
    /// The bytes of text in it.
    pub fn size(&self) -> usize {
        self.command.len() + self.id.len() + self.message.len()
    }
}

impl RunPlan {
    fn size(&self) -> usize {
        let titles = self.milestones.iter().map(|it| &it.title);
        let criteria = self.milestones.iter().flat_map(|it| &it.criteria);
        let texts = criteria.flat_map(|it| it.proves.iter().chain([&it.text]));
        titles.chain(texts).map(String::len).sum()
    }
}
