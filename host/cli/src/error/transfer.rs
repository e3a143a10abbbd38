//! Why a file cannot be imported.

use std::path::Path;

use ringfence_evidence::EvidenceError;

use super::CliError;
use crate::exit::Exit;

impl CliError {
    /// Whatever was checked and is wrong, is wrong with the file.
    pub(crate) fn import(file: &Path, error: EvidenceError) -> Self {
        let refused = Self::evidence(format_args!("cannot import {}", file.display()), error);
        match refused.exit {
            Exit::Fail => refused.hint("copy the file again just as `ringfence export` wrote it, or have the run exported again"),
            _ => refused,
        }
    }
}
