//! `attest`, `key` and `verify`: proof that a stranger can check.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ringfence_config::Home;
use ringfence_evidence::{EvidenceError, Keys, NOTES, SigningKey, Verified, Verifier, Weakness};
use ringfence_project::with_causes;
use ringfence_repo::ObjectId;
use serde_json::{Value, json};

use crate::context;
use crate::error::{CliError, allowing};
use crate::exit::Exit;
use crate::runs::progress::Progress;
use crate::runs::{self, RunFormat};
use crate::terminal::{self, BAD, GOOD, Inert, UNSURE, count};

#[derive(clap::Subcommand)]
pub(crate) enum Proof {
    /// Print a signed statement of what was proved about a run's commit
    Attest {
        /// A run, or an order for its latest run
        run: String,
        /// Either gives the same, a DSSE envelope
        #[arg(long, value_enum, default_value_t, hide = true)]
        format: RunFormat,
    },
    /// Print the public key that signs your attestations and exports
    Key,
    /// Check an attestation, or demand one for each commit of a range
    Verify(Verify),
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// A file that `attest` printed, or commits such as origin/main..HEAD, whose notes are checked
    #[arg(value_name = "FILE|RANGE")]
    what: PathBuf,
    /// The commit that the file must be about [default: the one that it names]
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Public keys, one on each line, of which any will do [default: your own]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Accept a pass that rested on commands outside the jail, or on a may-change of every test
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = weakness())]
    allow: Vec<Weakness>,
    #[arg(long, value_enum, default_value_t)]
    format: RunFormat,
}

fn weakness() -> impl TypedValueParser<Value = Weakness> {
    PossibleValuesParser::new(Weakness::ALL.map(Weakness::name)).map(|name| {
        let named = Weakness::ALL.into_iter().find(|it| it.name() == name);
        named.expect("only their names are possible")
    })
}

pub(crate) fn run(command: Proof) -> Result<Exit, CliError> {
    match command {
        Proof::Attest { run, .. } => {
            let host = context::host()?;
            context::catch_interrupts(&host);
            let (journal, id) = runs::locate(&host, &run)?;
            let envelope = ringfence_evidence::attest(&host, &journal, &id, Progress::new(None));
            let envelope =
                envelope.map_err(|error| CliError::evidence("cannot attest the run", error))?;
            terminal::print(envelope.to_json() + "\n")?;
        }
        Proof::Key => {
            let key = SigningKey::open(&Home::locate()?)?;
            terminal::print(format_args!("{}\n", Inert(key.public())))?;
        }
        Proof::Verify(verify) => return verify.run(),
    }
    Ok(Exit::Pass)
}

impl Verify {
    fn run(self) -> Result<Exit, CliError> {
        let host = context::host()?;
        let keys = match &self.key {
            Some(path) => Keys::read(path)?,
            None => Keys::own(&host.home)?,
        };
        let repo = &host.repo;
        let verifier = Verifier {
            host: &host,
            keys: &keys,
            allowed: &self.allow,
        };
        let commit = self.commit.as_ref().map(|name| repo.resolve(name));
        let what = self.what.to_string_lossy();
        match (range_in(&self.what), commit.transpose()?) {
            (None, _) if !self.what.exists() && repo.resolve(&what).is_ok() => Err(
                CliError::usage(format_args!("`{what}` is a commit, and no file or range")).hint(
                    format_args!("for that commit alone, verify `{what}~..{what}`"),
                ),
            ),
            (None, commit) => self.file(verifier, commit),
            (Some((from, to)), None) => self.range(verifier, from, to),
            (Some(_), Some(_)) => {
                Err(CliError::usage("a range names its own commits").hint("leave out `--commit`"))
            }
        }
    }

    fn file(&self, verifier: Verifier, commit: Option<ObjectId>) -> Result<Exit, CliError> {
        let result = verifier.file(&self.what, commit);
        match (self.format, &result) {
            (RunFormat::Json, _) => terminal::print_json(&as_json(commit, &result))?,
            (RunFormat::Text, Ok(verified)) => terminal::print(as_text(verified))?,
            (RunFormat::Text, Err(_)) => {}
        }
        let title = format!("{} proves nothing here", self.what.display());
        result.map_or_else(
            |error| Err(CliError::evidence(title, error)),
            |_| Ok(Exit::Pass),
        )
    }

    fn range(&self, verifier: Verifier, from: &str, to: &str) -> Result<Exit, CliError> {
        let repo = &verifier.host.repo;
        let results = verifier.range(repo.resolve(from)?, repo.resolve(to)?)?;
        if results.is_empty() {
            return Err(CliError::usage("the range holds no commit")
                .hint("give the older end first, as in origin/main..HEAD"));
        }
        for (commit, result) in &results {
            match (self.format, result) {
                (RunFormat::Json, _) => terminal::print_json(&as_json(Some(*commit), result))?,
                (RunFormat::Text, Ok(verified)) => terminal::print(as_text(verified))?,
                (RunFormat::Text, Err(error)) => terminal::print(format_args!(
                    "{BAD}no proof:{BAD:#} {}\n{}",
                    commit.short(),
                    terminal::indented("  ", &with_causes(error))
                ))?,
            }
        }
        let refusals = Vec::from_iter(results.iter().filter_map(|(_, it)| it.as_ref().err()));
        if refusals.is_empty() {
            return Ok(Exit::Pass);
        }
        let title = format!(
            "no proof for {} of {}",
            refusals.len(),
            count(results.len(), "commit")
        );
        let exit = match refusals.iter().all(|error| is_unchecked(error)) {
            true => Exit::Inconclusive,
            false => Exit::Fail,
        };
        let remedies = refusals.iter().flat_map(|error| remedies(error, from));
        Err(CliError::new(exit, title)
            .hint(Vec::from_iter(BTreeSet::from_iter(remedies)).join("\n")))
    }
}

fn is_unchecked(error: &EvidenceError) -> bool {
    matches!(
        error,
        EvidenceError::NeedsCommit(_)
            | EvidenceError::Shallow
            | EvidenceError::Repo(_)
            | EvidenceError::Runner(_)
    )
}

/// What can be done for a commit that has no proof in a range that starts at `from`.
fn remedies(error: &EvidenceError, from: &str) -> Vec<String> {
    let again = format!(
        "to prove each commit anew: git rebase --exec 'ringfence gate --base HEAD~ --attest' {from}"
    );
    match error {
        EvidenceError::NoNote => vec![
            format!("git moves notes only when asked: git fetch origin {NOTES}:{NOTES}"),
            again,
        ],
        EvidenceError::Unsigned => {
            vec!["`--key FILE` must hold what `ringfence key` prints for each signer".into()]
        }
        EvidenceError::NotAllowed(found) => vec![allowing(found)],
        EvidenceError::Runner(_) => {
            vec!["verify it with the release of ringfence that signed it".into()]
        }
        error if is_unchecked(error) => {
            vec![
                "use a clone with all of its history, made with no `--depth`, in which `git fetch` works".into(),
            ]
        }
        _ => vec![again],
    }
}

/// The two ends, if this is no file and reads as a range. No revision starts with `.` or `/`.
fn range_in(what: &Path) -> Option<(&str, &str)> {
    let (from, to) = what.to_str().filter(|_| !what.exists())?.split_once("..")?;
    let to = to.strip_prefix('.').unwrap_or(to);
    let is_path = from.is_empty() || from.ends_with('/') || to.starts_with('/');
    (!is_path).then_some((from, if to.is_empty() { "HEAD" } else { to }))
}

fn as_text(verified: &Verified) -> String {
    let (commit, base) = (verified.commit.short(), verified.base.short());
    let how = match verified.landed_with {
        Some(later) => format!("landed with {}, which passed", later.short()),
        None => "passed".into(),
    };
    let mut text = format!(
        "{GOOD}verified:{GOOD:#} {commit} {how} against {base}\n  signed by {}\n",
        verified.signer
    );
    for allowance in &verified.allowances {
        text += &format!("  {UNSURE}allowance{UNSURE:#} {}\n", Inert(allowance));
    }
    text
}

fn as_json(commit: Option<ObjectId>, result: &Result<Verified, EvidenceError>) -> Value {
    let (mut object, verdict) = match result {
        Ok(verified) => (json!(verified), "pass"),
        Err(error) => (
            json!({"commit": commit, "reason": with_causes(error), "findings": []}),
            if is_unchecked(error) {
                "inconclusive"
            } else {
                "fail"
            },
        ),
    };
    object["verdict"] = verdict.into();
    object
}
