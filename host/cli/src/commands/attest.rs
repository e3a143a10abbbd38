//! `key`: what a stranger needs to check the evidence.

use ringfence_config::Home;
use ringfence_evidence::SigningKey;

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, Inert};

#[derive(clap::Subcommand)]
pub(crate) enum Attest {
    /// Print the public key that signs your attestations and exports
    Key,
}

pub(crate) fn run(command: Attest) -> Result<Exit, CliError> {
    match command {
        Attest::Key => {
            let key = SigningKey::open(&Home::locate()?)?;
            terminal::print(format_args!("{}\n", Inert(key.public())))?;
        }
    }
    Ok(Exit::Pass)
}
