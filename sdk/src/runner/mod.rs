//! Runners understand one family of test tools.
//!
//! ```
//! use ringfence_sdk::runner::{self, Claim, Class, Outcome, Part, Project, Runner, Test, testing};
//! use ringfence_sdk::{Failure, NoSettings};
//!
//! /// For a tool that prints `PASS name` or `FAIL name`.
//! struct Lines;
//! runner::export!(Lines);
//!
//! impl Runner for Lines {
//!     type Settings = NoSettings;
//!
//!     fn new(_: NoSettings) -> Self {
//!         Lines
//!     }
//!
//!     fn assess(&self, _: &Project) -> Claim {
//!         Claim { reads_output: true, ..Claim::new(1) }
//!     }
//!
//!     fn classify(&self, _: &Project, paths: &[String]) -> Vec<Class> {
//!         let part = |path: &String| if path.starts_with("t/") { Part::Test } else { Part::Other };
//!         paths.iter().map(|path| part(path).into()).collect()
//!     }
//!
//!     fn read(&self, _: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure> {
//!         let test = |line: &str| match line.split_once(' ')? {
//!             ("PASS", name) => Some(Test::new("", name, Outcome::Passed)),
//!             ("FAIL", name) => Some(Test::new("", name, Outcome::Failed)),
//!             _ => None,
//!         };
//!         Ok(String::from_utf8_lossy(output).lines().filter_map(test).collect())
//!     }
//! }
//!
//! assert_eq!(testing::outcomes(&Lines, "FAIL sums\n"), Ok(vec![("::sums".into(), Outcome::Failed)]));
//! assert_eq!(testing::parts(&Lines, &testing::project("", ["t/a"])), [("t/a", Part::Test)]);
//! ```

#[cfg(not(target_family = "wasm"))]
pub mod testing;

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::bindings::runner::exports::ringfence::plugin::{
    runner_api as api, runner_manifests, runner_mutants,
};
use crate::{Failure, parse_settings};

pub use api::{Claim, Class, Narrowing, Outcome, Part, Project, Test};
pub use runner_mutants::{File, Harness, Mutant, Request, Source, Switch};

/// A runner. Each method that is left out gives up one of the gate's defences.
/// The [module](self) has an example.
pub trait Runner: Sized {
    /// The shape of its `settings` table.
    type Settings: DeserializeOwned;

    /// Makes the runner.
    fn new(settings: Self::Settings) -> Self;

    /// How well it fits a command.
    fn assess(&self, _project: &Project) -> Claim {
        Claim::new(0)
    }

    /// The class of each path, which need not be on the base.
    fn classify(&self, project: &Project, paths: &[String]) -> Vec<Class>;

    /// Reads one run's `junit` reports or, where the command names none, its output.
    fn read(&self, reports: &[Vec<u8>], output: &[u8]) -> Result<Vec<Test>, Failure>;

    /// Joins two versions of a mixed file: the test parts of `tests` and all else of `code`.
    /// Where their test parts agree, the result is `code` to the byte.
    fn graft(&self, _path: &str, _tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        code
    }

    /// Patterns for manifests and lock files beyond those of the common package managers, such as
    /// `*.csproj`. Setup runs again when their [`dependencies`](Self::dependencies) change.
    fn manifests(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a file says about dependencies, in a form that stays the same unless they change.
    fn dependencies(&self, _path: &str, content: Vec<u8>) -> Vec<u8> {
        content
    }

    /// The file with tests added that must fail. Each has `token` in its id.
    fn canary(&self, _path: &str, _content: &[u8], _token: &str) -> Option<Vec<u8>> {
        None
    }

    /// How to run the tests of `keep` while sparing those of `others`.
    fn narrow(&self, _keep: &[String], _others: Vec<String>) -> Narrowing {
        Narrowing::removing([])
    }

    /// The mutants of these lines of a source file, the most telling of each line first.
    /// `None` leaves the lines untried.
    fn propose(&self, _file: &File, _lines: &[u32]) -> Option<Vec<Mutant>> {
        None
    }

    /// Builds many mutants in at once. Without this, each takes a run of the command.
    fn instrument(&self, _request: &Request) -> Option<Harness> {
        None
    }

    /// The names of the tests in `before` that are gone or differ in `after`. `None` stands for all.
    fn changed_tests(&self, _path: &str, _before: &str, _after: &str) -> Option<Vec<String>> {
        None
    }
}

impl Mutant {
    /// Puts `replacement` in place of these bytes of a file.
    ///
    /// ```
    /// # use ringfence_sdk::runner::Mutant;
    /// let mutant = Mutant::new("set -e\n[ 1 -ge 2 ]", 11..14, "-gt");
    /// assert_eq!((mutant.line, &*mutant.fault), (2, "with `-gt` for `-ge`"));
    /// ```
    pub fn new(content: &str, span: std::ops::Range<usize>, replacement: &str) -> Self {
        Self {
            line: content[..span.start].matches('\n').count() as u32 + 1,
            start: span.start as u32,
            end: span.end as u32,
            fault: format!("with `{replacement}` for `{}`", &content[span]),
            replacement: replacement.into(),
            probe: false,
        }
    }
}

impl Claim {
    /// A claim on a command that writes reports and needs no variables.
    ///
    /// ```
    /// # use ringfence_sdk::runner::Claim;
    /// assert!(!Claim::new(10).reads_output);
    /// ```
    pub fn new(score: u32) -> Self {
        Self {
            score,
            reads_output: false,
            reuses_outputs: false,
            env: Vec::new(),
        }
    }
}

impl Test {
    /// A test with the id `classname::name`, whose file is not known.
    ///
    /// ```
    /// # use ringfence_sdk::runner::{Outcome, Test};
    /// assert_eq!(Test::new("sums", "adds", Outcome::Passed).id, "sums::adds");
    /// ```
    pub fn new(classname: &str, name: &str, outcome: Outcome) -> Self {
        Self {
            id: format!("{classname}::{name}"),
            name: name.into(),
            file: String::new(),
            whole_file: false,
            outcome,
            message: String::new(),
        }
    }
}

impl Narrowing {
    /// Narrows a run by taking these files out of its tree.
    ///
    /// ```
    /// # use ringfence_sdk::runner::Narrowing;
    /// assert_eq!(Narrowing::removing(["t/slow.t".into()]).remove, ["t/slow.t"]);
    /// ```
    pub fn removing(paths: impl IntoIterator<Item = String>) -> Self {
        Self {
            remove: paths.into_iter().collect(),
            env: Vec::new(),
        }
    }
}

impl From<Part> for Class {
    fn from(part: Part) -> Self {
        Self { part, mixed: false }
    }
}

/// Makes a [`Runner`] this component's export, as in the [module's example](self).
#[doc(hidden)]
#[macro_export]
macro_rules! __export_runner {
    ($runner:ty) => {
        $crate::export_world!(runner, export_runner, $crate::runner::Guest<$runner>);
    };
}
#[doc(inline)]
pub use __export_runner as export;

#[doc(hidden)]
pub struct Guest<R>(PhantomData<R>);

impl<R: Runner> Guest<R> {
    fn runner(settings: &str) -> Result<R, Failure> {
        parse_settings(settings).map(R::new)
    }
}

impl<R: Runner> api::Guest for Guest<R> {
    fn assess(settings: String, project: Project) -> Result<Claim, Failure> {
        Ok(Self::runner(&settings)?.assess(&project))
    }

    fn classify(
        settings: String,
        project: Project,
        paths: Vec<String>,
    ) -> Result<Vec<Class>, Failure> {
        Ok(Self::runner(&settings)?.classify(&project, &paths))
    }

    fn read(
        settings: String,
        reports: Vec<Vec<u8>>,
        output: Vec<u8>,
    ) -> Result<Vec<Test>, Failure> {
        Self::runner(&settings)?.read(&reports, &output)
    }

    fn graft(
        settings: String,
        path: String,
        tests: Vec<u8>,
        code: Vec<u8>,
    ) -> Result<Vec<u8>, Failure> {
        Ok(Self::runner(&settings)?.graft(&path, &tests, code))
    }

    fn dependencies(settings: String, path: String, content: Vec<u8>) -> Result<Vec<u8>, Failure> {
        Ok(Self::runner(&settings)?.dependencies(&path, content))
    }

    fn canary(
        settings: String,
        path: String,
        content: Vec<u8>,
        token: String,
    ) -> Result<Option<Vec<u8>>, Failure> {
        Ok(Self::runner(&settings)?.canary(&path, &content, &token))
    }

    fn narrow(
        settings: String,
        keep: Vec<String>,
        others: Vec<String>,
    ) -> Result<Narrowing, Failure> {
        Ok(Self::runner(&settings)?.narrow(&keep, others))
    }
}

impl<R: Runner> runner_manifests::Guest for Guest<R> {
    fn manifests(settings: String) -> Result<Vec<String>, Failure> {
        Ok(Self::runner(&settings)?.manifests())
    }
}

impl<R: Runner> runner_mutants::Guest for Guest<R> {
    fn propose(
        settings: String,
        file: File,
        lines: Vec<u32>,
    ) -> Result<Option<Vec<Mutant>>, Failure> {
        Ok(Self::runner(&settings)?.propose(&file, &lines))
    }

    fn instrument(settings: String, request: Request) -> Result<Option<Harness>, Failure> {
        Ok(Self::runner(&settings)?.instrument(&request))
    }

    fn changed_tests(
        settings: String,
        path: String,
        before: String,
        after: String,
    ) -> Result<Option<Vec<String>>, Failure> {
        Ok(Self::runner(&settings)?.changed_tests(&path, &before, &after))
    }
}
