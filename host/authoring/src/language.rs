//! What differs between the languages: their SDK's files, and the tool that makes a component.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt, fs, io};

use ringfence_config::files::FileError;
use serde::Deserialize;

use crate::error::{AuthoringError, Result};

const TARGET: &str = "wasm32-wasip2";

/// What a plugin is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// For every kind.
    Rust,
    /// For checks.
    Python,
    /// For checks.
    JavaScript,
}

impl fmt::Display for Language {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{self:?}")
    }
}

impl Language {
    /// The language of the project in this folder.
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        let signs = [
            ("Cargo.toml", Self::Rust),
            ("plugin.py", Self::Python),
            ("plugin.js", Self::JavaScript),
        ];
        let found = signs
            .into_iter()
            .find(|(sign, _)| folder.join(sign).is_file());
        found.map(|(_, language)| language)
    }

    /// The carried paths that make up its SDK, and where below a project's `sdk/` each goes.
    pub(crate) fn sdk(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Rust => &[
                ("sdk/Cargo.toml", "Cargo.toml"),
                ("sdk/src", "src"),
                ("wit", "wit"),
            ],
            Self::Python => &[("sdk/python", ""), ("wit", "wit")],
            Self::JavaScript => &[("sdk/js", ""), ("wit", "deps/plugin")],
        }
    }

    /// Builds the project in `folder` into the file `component`.
    pub(crate) fn build(self, folder: &Path, component: &Path) -> Result<()> {
        let (tool, words) = match self {
            Self::Rust => {
                let built = build_with_cargo(folder)?;
                fs::copy(built, component).map_err(FileError::at(component))?;
                return Ok(());
            }
            Self::Python => (
                COMPONENTIZE_PY,
                "--quiet --wit-path sdk/wit --world check componentize guest --python-path . --python-path sdk",
            ),
            Self::JavaScript => (
                COMPONENTIZE_QJS,
                "--sync --wit sdk --world guest --js sdk/guest.js --module-root .",
            ),
        };
        let mut command = tool.command(folder);
        command
            .args(words.split(' '))
            .arg("--output")
            .arg(component);
        tool.run(command.stdout(io::stderr())).map(drop)
    }
}

#[derive(Clone, Copy)]
struct Tool {
    name: &'static str,
    install: &'static str,
}

const RUSTUP: &str = "curl --proto =https -sSf https://sh.rustup.rs | sh";
const CARGO: Tool = Tool {
    name: "cargo",
    install: RUSTUP,
};
const RUSTC: Tool = Tool {
    name: "rustc",
    install: RUSTUP,
};
const COMPONENTIZE_PY: Tool = Tool {
    name: "componentize-py",
    install: "pip install componentize-py==0.25.1",
};
const COMPONENTIZE_QJS: Tool = Tool {
    name: "componentize-qjs",
    install: "npm install --global componentize-qjs@0.5.0",
};

impl Tool {
    fn command(self, folder: &Path) -> Command {
        let mut command = Command::new(self.name);
        command.current_dir(folder).stderr(Stdio::inherit());
        command
    }

    /// What it printed, unless that was sent elsewhere.
    fn run(self, command: &mut Command) -> Result<String> {
        match command.output() {
            Ok(output) if output.status.success() => {
                Ok(String::from_utf8_lossy(&output.stdout).into())
            }
            Ok(_) => Err(AuthoringError::BuildFailed(self.name)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(AuthoringError::MissingTool {
                    tool: self.name,
                    install: self.install,
                })
            }
            Err(error) => Err(FileError::at(Path::new(self.name))(error).into()),
        }
    }
}

/// One of cargo's messages about what it built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

fn build_with_cargo(folder: &Path) -> Result<PathBuf> {
    require_target(folder)?;
    let mut cargo = CARGO.command(folder);
    cargo.args([
        "build",
        "--release",
        "--target",
        TARGET,
        "--config",
        &rustflags(),
    ]);
    let messages = CARGO.run(cargo.arg("--message-format=json-render-diagnostics"))?;
    let artifacts = messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    artifacts
        .filter(|artifact| artifact.manifest_path.parent() == Some(folder))
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|it| it == "wasm"))
        .ok_or(AuthoringError::NoComponent)
}

fn require_target(folder: &Path) -> Result<()> {
    let library =
        RUSTC.run(
            RUSTC
                .command(folder)
                .args(["--print", "target-libdir", "--target", TARGET]),
        )?;
    if Path::new(library.trim()).is_dir() {
        return Ok(());
    }
    Err(AuthoringError::MissingTool {
        tool: "Rust's target wasm32-wasip2",
        install: "rustup target add wasm32-wasip2",
    })
}

/// As for the built-ins: vector instructions, and no home folder in panic messages or the digest.
fn rustflags() -> String {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut flags = vec!["-Ctarget-feature=+simd128".to_owned()];
    flags.extend(cargo_home.map(|home| format!("--remap-path-prefix={}=cargo", home.display())));
    format!("target.{TARGET}.rustflags={}", toml::Value::from(flags))
}
