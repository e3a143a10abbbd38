//! A new project's files. Its source and its fixtures are those of one of `examples/plugins`.

use std::path::Path;

use ringfence_runtime::Kind;

use crate::error::{AuthoringError, Result};
use crate::{Language, carried};

/// What a new project starts from.
pub(crate) struct Template {
    example: &'static str,
    kind: Kind,
    language: Language,
}

impl Template {
    pub(crate) fn find(kind: Kind, language: Language) -> Result<Self> {
        let example = match (language, kind) {
            (Language::Rust, Kind::Check) => "no-todo",
            (Language::Rust, Kind::Runner) => "tap",
            (Language::Rust, Kind::Provider) => "ollama",
            (Language::Rust, Kind::Agent) => "until-green",
            (Language::Rust, Kind::Policy) => "two-strikes",
            (Language::Python, Kind::Check) => "no-todo-python",
            (Language::JavaScript, Kind::Check) => "no-todo-js",
            _ => return Err(AuthoringError::NoTemplate { kind, language }),
        };
        Ok(Self {
            example,
            kind,
            language,
        })
    }

    pub(crate) fn write(&self, folder: &Path, name: &str) -> Result<()> {
        carried::unpack(&format!("examples/plugins/{}", self.example), folder)?;
        let (file, text, litter) = match self.language {
            Language::Rust => {
                carried::unpack("rust-toolchain.toml", &folder.join("rust-toolchain.toml"))?;
                ("Cargo.toml", self.manifest(name), "/target/\n")
            }
            Language::Python => {
                let text = include_str!("../templates/pyproject.toml.in");
                ("pyproject.toml", text.into(), "__pycache__/\n")
            }
            Language::JavaScript => {
                let text = "{ \"private\": true, \"type\": \"module\" }\n";
                ("package.json", text.into(), "/node_modules/\n")
            }
        };
        carried::write(&folder.join(file), text)?;
        carried::write(&folder.join(".gitignore"), format!("/*.wasm\n{litter}"))?;
        let readme = include_str!("../templates/README.md.in").replace("{kind}", self.kind.name());
        carried::write(&folder.join("README.md"), readme.replace("{name}", name))
    }

    fn manifest(&self, name: &str) -> String {
        let more = match self.kind {
            Kind::Provider => "serde_json = \"1\"\n",
            _ => "",
        };
        let manifest = include_str!("../templates/Cargo.toml.in");
        manifest.replace("{name}", name).replace("{more}", more)
    }
}
