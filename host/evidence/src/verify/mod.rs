//! Checking an attestation against the repository: of one commit, or of each in a range.

mod ancestry;
mod range;
mod suite;
mod weakness;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ringfence_check::Verdict;
use ringfence_config::FILE_NAME;
use ringfence_journal::{Digest, Journal, JournalError};
use ringfence_project::Host;
use ringfence_record::verdict_name;
use ringfence_repo::{ObjectId, Repo};
use serde::Serialize;

use self::ancestry::Ancestry;
use self::weakness::FreedSuites;
use crate::statement::{Allowance, Anchor, Claim, Signed};
use crate::{Envelope, EvidenceError, Keys, Result};

pub use weakness::Weakness;

/// The most bytes of an attestation. One of 10,000 model calls has about 5 MB.
const BYTES: u64 = 64 << 20;

/// What stands for a commit that has its proof.
#[derive(Serialize)]
pub struct Verified {
    /// The commit.
    pub commit: ObjectId,
    /// The ancestor that it was judged against.
    pub base: ObjectId,
    /// The fingerprint of the key that says so.
    pub signer: String,
    /// The later commit whose gates covered it, if its own tree was not gated.
    pub landed_with: Option<ObjectId>,
    /// All that made the verdict easier to get.
    pub allowances: Vec<Allowance>,
}

/// Someone who demands proof, and what they accept as such.
#[derive(Clone, Copy)]
pub struct Verifier<'a> {
    /// Their clone.
    pub host: &'a Host,
    /// The signers, of whom any will do.
    pub keys: &'a Keys,
    /// What a pass may rest on all the same.
    pub allowed: &'a [Weakness],
}

impl Verifier<'_> {
    /// Checks the attestation in a file, or those of a saved note, of which any will do.
    /// With no `commit`, it may be about any of the repository's.
    pub fn file(self, path: &Path, commit: Option<ObjectId>) -> Result<Verified> {
        let (repo, mut json) = (&self.host.repo, Vec::new());
        let read = File::open(path).and_then(|file| file.take(BYTES + 1).read_to_end(&mut json));
        if read.map_err(EvidenceError::at(path))? as u64 > BYTES {
            return Err(EvidenceError::NotA(
                "an attestation, which has at most 64 MiB",
            ));
        }
        let (mut ancestry, mut freed) = (Ancestry::new(repo, &[]), FreedSuites::new());
        let verified = self.any_of(&json, |signed| {
            let commit = commit.unwrap_or(signed.about.git_commit);
            require_scope(repo, &mut ancestry, &signed, commit)?;
            if let Some(anchor) = &signed.claim.journal {
                require_journal(repo, anchor)?;
            }
            self.passed(signed, None, &mut freed)
        })?;
        verified.ok_or(EvidenceError::NotA("an attestation: it is empty"))
    }

    /// The first attestation of a note or a file that is signed and will `verify`, or none if it is
    /// empty. If all are refused, the error is the last one's.
    fn any_of(
        self,
        json: &[u8],
        mut verify: impl FnMut(Signed) -> Result<Verified>,
    ) -> Result<Option<Verified>> {
        let mut refusal = None;
        for envelope in Envelope::read_all(json)? {
            match Signed::open(&envelope, self.keys).and_then(&mut verify) {
                Ok(verified) => return Ok(Some(verified)),
                Err(error) => refusal = Some(error),
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    fn passed(
        self,
        signed: Signed,
        landed_with: Option<ObjectId>,
        freed: &mut FreedSuites,
    ) -> Result<Verified> {
        let Signed {
            signer,
            about,
            claim,
        } = signed;
        require_pass(&claim, landed_with)?;
        self.require_strength(&claim, freed)?;
        Ok(Verified {
            commit: about.git_commit,
            base: claim.base,
            signer,
            landed_with,
            allowances: claim.allowances,
        })
    }
}

/// What a shallow clone's history does not show may be there all the same.
fn unless_shallow(repo: &Repo, error: EvidenceError) -> EvidenceError {
    match repo.is_shallow() {
        true => EvidenceError::Shallow,
        false => error,
    }
}

fn mismatch<T>(what: impl Into<String>) -> Result<T> {
    Err(EvidenceError::Mismatch(what.into()))
}

/// The statement is about this commit, and that was judged against an ancestor by the ancestor's own rules.
fn require_scope(
    repo: &Repo,
    ancestry: &mut Ancestry,
    Signed { about, claim, .. }: &Signed,
    commit: ObjectId,
) -> Result<()> {
    let (base, short) = (claim.base, claim.base.short());
    if about.git_commit != commit {
        let (theirs, ours) = (about.git_commit.short(), commit.short());
        return mismatch(format!("it is about the commit {theirs}, not {ours}"));
    }
    for needed in [commit, base] {
        if !repo.has(needed)? {
            return Err(EvidenceError::NeedsCommit(needed));
        }
    }
    if about.git_tree != repo.tree_of(commit)? {
        return mismatch("it is about another tree than the commit's");
    } else if base == commit {
        return mismatch("the commit was judged against itself, so no change was judged");
    } else if !ancestry.has(commit, base)? {
        let what = format!("it was judged against the base {short}, which is not an ancestor");
        return Err(unless_shallow(repo, EvidenceError::Mismatch(what)));
    }
    let was_named = (claim.allowances.iter()).any(|it| it.kind == Allowance::CONFIG);
    if was_named || rules_of(repo, base)? != claim.config {
        return mismatch(format!(
            "it was judged by another config than the {FILE_NAME} of its base {short}"
        ));
    }
    Ok(())
}

/// The digest that a statement has for the configuration of this commit.
pub(crate) fn rules_of(repo: &Repo, commit: ObjectId) -> Result<Digest> {
    let rules = repo.read(commit, FILE_NAME)?.unwrap_or_default();
    let rules = String::from_utf8_lossy(&rules);
    Ok(Digest::of(rules.trim_start_matches('\u{feff}').as_bytes()))
}

/// Where the run's journal is at hand, it must still be the one that was signed for.
fn require_journal(repo: &Repo, anchor: &Anchor) -> Result<()> {
    if !Journal::exists(&repo.state_dir()) {
        return Ok(());
    }
    let journal = Journal::open(&repo.state_dir())?;
    let chain = match journal.find(&anchor.run.to_string()) {
        Err(JournalError::UnknownRun(_)) => return Ok(()),
        found => journal.chain(&found?)?,
    };
    // After an export, each machine's journal goes its own way.
    let has_travelled = || {
        Ok::<_, EvidenceError>(
            anchor.imported || !journal.load(chain.run())?.history.imports.is_empty(),
        )
    };
    if chain.grew_from(&anchor.head) || has_travelled()? {
        return Ok(());
    }
    let Anchor { run, events, .. } = anchor;
    mismatch(format!(
        "the first {events} events of run {run} are no longer those that it was signed for"
    ))
}

fn require_pass(claim: &Claim, landed_with: Option<ObjectId>) -> Result<()> {
    match claim.verdict {
        Verdict::Pass => {}
        Verdict::Inconclusive if landed_with.is_some() => {}
        Verdict::Inconclusive if claim.landed_with.is_some() => {
            return mismatch(
                "its tree was gated only together with a later commit, which must be verified in one range with it",
            );
        }
        verdict => {
            let verdict = verdict_name(verdict);
            let allowed = claim
                .allowances
                .iter()
                .map(|it| format!("\nallowance {it}"));
            return mismatch(format!(
                "its verdict is {verdict}{}",
                String::from_iter(allowed)
            ));
        }
    }
    Ok(())
}
