use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::Inert;
use crate::{context, terminal};

pub(crate) fn run() -> Result<Exit, CliError> {
    let freed = ringfence_evidence::gc(&context::host()?);
    let freed = freed.map_err(|error| CliError::evidence("cannot free the space", error))?;
    let mut text = String::new();
    for branch in &freed.removed {
        text += &format!("Removed the branch {}.\n", Inert(branch));
    }
    for (name, reason) in &freed.left {
        text += &format!("Kept {}: {}.\n", Inert(name), Inert(reason));
    }
    text += "Freed the workspaces, the caches and rejected runs' large files. \
        Every run's journal and all accepted work is kept.\n\
        What git has packed meanwhile goes with a later `git gc`.\n";
    terminal::print(&text)?;
    Ok(Exit::Pass)
}
