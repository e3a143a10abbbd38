//! `ringfence plugin`: the commands for a plugin's author.

mod inspect;
mod test;

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ringfence_authoring::{Language, Project};
use ringfence_runtime::Kind;

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, Inert};

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// Make a working project in a new folder
    New {
        /// The plugin's name, which is also its folder
        name: PathBuf,
        /// What it is to be
        #[arg(long, default_value = "check", value_parser = kinds())]
        kind: Kind,
        /// What it is written in; python and js make checks
        #[arg(long, value_enum, default_value = "rust")]
        lang: Lang,
    },
    /// Build the component, and print its path
    Build {
        /// The project's folder
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Build the component, and try it on each case in fixtures/
    Test(test::Args),
    /// Show a component's kind, its rules and the capabilities that it asks for
    Inspect(inspect::Args),
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Lang {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).map(|name| {
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name);
        kind.expect("no other name is possible")
    })
}

pub(crate) fn run(action: Action) -> Result<Exit, CliError> {
    match action {
        Action::New { name, kind, lang } => {
            let (language, source) = match lang {
                Lang::Rust => (Language::Rust, "src/lib.rs"),
                Lang::Python => (Language::Python, "plugin.py"),
                Lang::Js => (Language::JavaScript, "plugin.js"),
            };
            Project::create(&name, kind, language)?;
            let name = name.to_string_lossy();
            let (source, folder) = (
                Inert(format!("{name}/{source}")),
                Inert(shell_words::quote(&name)),
            );
            terminal::print(format_args!(
                "Made a working {kind} in {source}. Try it:\n\n  cd {folder}\n  ringfence plugin test\n"
            ))?;
        }
        Action::Build { folder } => {
            let component = Project::open(&folder)?.build()?;
            terminal::print(format_args!("{}\n", Inert(component.display())))?;
        }
        Action::Test(args) => return test::run(args),
        Action::Inspect(args) => inspect::run(args)?,
    }
    Ok(Exit::Pass)
}
