//! A runner for a package manager that the host does not know.

use ringfence_sdk::runner::{self, Class, Part, Project, Runner, Test};
use ringfence_sdk::{Failure, NoSettings};

struct Foreign;
runner::export!(Foreign);

impl Runner for Foreign {
    type Settings = NoSettings;

    fn new(_: NoSettings) -> Self {
        Self
    }

    fn classify(&self, _: &Project, paths: &[String]) -> Vec<Class> {
        vec![Part::Other.into(); paths.len()]
    }

    fn read(&self, _: &[Vec<u8>], _: &[u8]) -> Result<Vec<Test>, Failure> {
        Ok(Vec::new())
    }

    fn manifests(&self) -> Vec<String> {
        vec!["*.csproj".into()]
    }

    /// Only the first line counts.
    fn dependencies(&self, _: &str, content: Vec<u8>) -> Vec<u8> {
        content.into_iter().take_while(|it| *it != b'\n').collect()
    }
}
