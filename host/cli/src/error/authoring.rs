//! Errors in making, building, trying and inspecting a plugin.

use ringfence_authoring::AuthoringError as Error;
use ringfence_check::Undescribed;
use ringfence_runtime::Fault;

use super::CliError;
use crate::exit::Exit;

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        let (new, build) = ("cannot make the project", "cannot build the plugin");
        let (test, inspect) = (
            "cannot test the plugin",
            "the check does not say what it is",
        );
        let (title, hint) = match error {
            Error::Load(error) => return error.into(),
            Error::Check(error) => return error.into(),
            Error::Case(problem) => return Self::in_file("cannot read a case", &problem),
            Error::MissingTool { .. } => return Self::usage(error),
            Error::BuildFailed(_) => {
                return Self::new(Exit::Fail, build)
                    .because(&error)
                    .hint("mend what it names above");
            }
            Error::Undescribed(Undescribed::Fault(Fault::Settings(_))) => (
                inspect,
                "give it settings, as in `--settings 'width = 4'`".into(),
            ),
            Error::Undescribed(_) => return Self::inconclusive(inspect).because(&error),
            Error::BadName(_) => (new, "choose a name such as `no-todo`".into()),
            Error::Occupied(_) => (new, "choose another name".into()),
            Error::NoTemplate { .. } => (new, "leave out `--lang`, to write it in Rust".into()),
            Error::NoProject(_) => (
                "there is no plugin here",
                "change to its folder, or make one with `ringfence plugin new NAME`".into(),
            ),
            Error::NoComponent => (
                build,
                "put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml".into(),
            ),
            Error::NoCases(_) | Error::Stray(_) | Error::NothingToJudge(_) => (
                test,
                "each case is a folder fixtures/CASE, and a check's files go in fixtures/CASE/files".into(),
            ),
            Error::UnknownCase { ref nearest, .. } => match nearest {
                Some(name) => (test, format!("did you mean `{name}`?")),
                None => (test, "each folder in fixtures/ is a case".into()),
            },
            Error::File(_) => (
                "cannot use a file",
                "check the path and its permissions".into(),
            ),
        };
        Self::usage(title).because(&error).hint(hint)
    }
}
