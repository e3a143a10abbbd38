//! Errors in preparing a model and in calling it.

use ringfence_gateway::{CallError, Class, PrepareError};

use super::CliError;
use crate::exit::Exit;

impl From<PrepareError> for CliError {
    fn from(error: PrepareError) -> Self {
        let title = "cannot use a model";
        let hint = match error {
            PrepareError::Project(error) => return error.into(),
            PrepareError::Trust(error) => return error.into(),
            PrepareError::NoPrice(problem) => {
                return Self::in_file(title, &problem).hint(
                    "add `price = { input = …, output = … }`, in US dollars per million tokens; zero is allowed",
                );
            }
            PrepareError::Provider { .. } => return Self::inconclusive(title).because(&error),
            PrepareError::Http(_) => {
                return Self::inconclusive(title)
                    .because(&error)
                    .hint("install your system's root certificates, or name a file of them in SSL_CERT_FILE");
            }
            PrepareError::NoKey { ref variable, .. } => {
                format!(
                    "run `export {variable}=…`, or name another variable as the model's `key-env`"
                )
            }
            PrepareError::UnfitKey { ref variable } => format!("set {variable} to the key alone"),
            PrepareError::UntrustedKey {
                ref variable,
                ref file,
                ..
            } => {
                let mut words =
                    Vec::from(["ringfence", "trust", "key", variable].map(String::from));
                if let Some(file) = file {
                    words.extend(["--config".into(), file.to_string_lossy().into()]);
                }
                format!(
                    "if it holds that model's key, run `{}`",
                    shell_words::join(words)
                )
            }
            PrepareError::UntrustedOrigin { ref origin, .. } => {
                format!("if that server may have the key, run `ringfence trust origin {origin}`")
            }
        };
        Self::usage(title).because(&error).hint(hint)
    }
}

impl From<CallError> for CliError {
    fn from(error: CallError) -> Self {
        let exit = match error {
            CallError::BudgetSpent { .. } | CallError::OutOfTime => Exit::Stopped,
            _ => Exit::Inconclusive,
        };
        let failed = Self::new(exit, "a call to a model failed").because(&error);
        failed.hint(next_step(&error))
    }
}

fn next_step(error: &CallError) -> &'static str {
    match error {
        CallError::BudgetSpent { .. } | CallError::OutOfTime => "raise the order's budget to go on",
        CallError::Outage { trouble, .. } => match trouble.class {
            Class::Unreachable => {
                "start the server, or check the model's `base-url` and your network"
            }
            Class::Quota => "add credit with the provider, or give the model a `fallback`",
            Class::Malformed => {
                "check the model's `provider` and `base-url`, and any proxy on the way"
            }
            Class::Stalled => "try again later; a slow server needs a longer `stall-timeout`",
            _ => "try again later, or give the model more `retries` or a `fallback`",
        },
        CallError::TooLong { .. } => {
            "use a model with a larger context, or lower its `max-output-tokens`"
        }
        CallError::BadKey { .. } => "check the variable that the model's `key-env` names",
        CallError::Rejected { .. } => {
            "check the model's table against its provider's documentation"
        }
        CallError::Interrupted => "run it again to go on",
        CallError::Provider { .. } => "report this to the provider component's author",
        CallError::Ledger(_) => "check the space and permissions of the repository's git directory",
    }
}
