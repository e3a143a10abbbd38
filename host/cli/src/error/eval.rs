//! Errors in comparing configurations.

use ringfence_eval::EvalError;

use super::CliError;

impl From<EvalError> for CliError {
    fn from(error: EvalError) -> Self {
        let refused = Self::usage(TITLE).because(&error);
        match error {
            EvalError::Run(error) => (*error).into(),
            EvalError::Text(problem) => Self::in_file(TITLE, &problem),
            EvalError::NoJudge(_) => refused
                .hint("name the tests that judge it in its front matter, as `held-out: FOLDER`"),
            EvalError::SameId(_) => refused.hint("rename one, or name a folder above both"),
            EvalError::NotAlone(_) => {
                refused.hint("each task is run by itself; join those orders into one")
            }
            EvalError::Unfair { .. } => refused
                .hint("make that the same in all; roles, models, agents and the policy may differ"),
            EvalError::Io { .. } => refused,
        }
    }
}

const TITLE: &str = "cannot evaluate";
