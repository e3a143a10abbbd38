use crate::error::CliError;
use crate::exit::Exit;
use crate::{context, terminal};

pub(crate) fn run() -> Result<Exit, CliError> {
    let freed = ringfence_evidence::gc(&context::host()?);
    freed.map_err(|error| CliError::evidence("cannot free the space", error))?;
    terminal::print("Freed the workspaces and caches. Every run and its evidence is kept.\n")?;
    Ok(Exit::Pass)
}
