use clap_complete::Shell;

use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that is to read it
    shell: Shell,
}

pub(crate) fn run(args: Args, mut program: clap::Command) -> Result<Exit, CliError> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "ringfence", &mut script);
    terminal::print(String::from_utf8_lossy(&script))?;
    Ok(Exit::Pass)
}
