//! `ringfence init`: writes a first configuration, and says what went into it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use ringfence_config::FILE_NAME;
use ringfence_init::{HOOKS_FILE, Hooks, LeftHook, Proposal};
use ringfence_repo::Repo;

use super::base::local_twin;
use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal::{self, GOOD, HINT, Inert, UNSURE};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the configuration instead of writing it
    #[arg(long)]
    print: bool,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let repo = Repo::discover()?;
    let proposal = ringfence_init::propose(repo.root()).map_err(|error| {
        CliError::usage(&error)
            .because(&*error.cause)
            .hint(format_args!(
                "mend {}, then run `ringfence init` again",
                error.file
            ))
    })?;
    if args.print {
        terminal::print(&proposal.text)?;
        terminal::tell(findings(&proposal));
        return Ok(Exit::Pass);
    }
    write_new(&repo.root().join(FILE_NAME), &proposal.text)?;
    let next = next_step(&repo, &proposal)?;
    let findings = findings(&proposal);
    terminal::print(format_args!(
        "{GOOD}Wrote {FILE_NAME}.{GOOD:#}\n{findings}{HINT}next:{HINT:#} {next}\n"
    ))?;
    Ok(Exit::Pass)
}

fn next_step(repo: &Repo, proposal: &Proposal) -> Result<String, CliError> {
    if proposal.projects.is_empty() {
        return Ok(
            "run `ringfence check`; for `ringfence gate`, add your test command to it".into(),
        );
    }
    let default = repo.default_branch()?.unwrap_or_default();
    Ok(match local_twin(&default).map(Inert) {
        Some(local) => format!(
            "commit it on {local}, then `ringfence gate --base {local}` judges any change \
            against that commit; once it is pushed, `--base` is needless"
        ),
        None => "commit it, then `ringfence gate` judges any change against that commit".into(),
    })
}

fn write_new(path: &Path, text: &str) -> Result<(), CliError> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            CliError::usage(format_args!("there is a {FILE_NAME} already"))
                .hint("`ringfence init --print` shows what a new one would hold")
        }
        _ => CliError::usage(format_args!("cannot write {FILE_NAME}"))
            .because(&error)
            .hint("check the folder's permissions"),
    })
}

fn findings(proposal: &Proposal) -> String {
    let mut text: String = proposal
        .projects
        .iter()
        .map(|about| format!("Found {about}.\n"))
        .collect();
    if text.is_empty() {
        text += "Found no Cargo, Python, npm, Go or Maven project with tests at the repository's root.\n";
    }
    text.extend(proposal.hooks.as_ref().map(hooks));
    text.extend(
        proposal
            .notes
            .iter()
            .map(|note| format!("{UNSURE}note:{UNSURE:#} {}\n", Inert(note))),
    );
    text
}

fn hooks(Hooks { taken, left }: &Hooks) -> String {
    let describe = |LeftHook { id, reason }: &LeftHook| match reason {
        Some(reason) => format!("{id} ({reason})"),
        None => id.clone(),
    };
    let list = |items: &[String]| {
        Inert(if items.is_empty() {
            "none".into()
        } else {
            items.join(", ")
        })
    };
    let left: Vec<_> = left.iter().map(describe).collect();
    format!(
        "Hooks taken over from {HOOKS_FILE}: {}.\nHooks left to pre-commit: {}.\n",
        list(taken),
        list(&left)
    )
}
