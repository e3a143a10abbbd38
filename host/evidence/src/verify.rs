//! Checking an attestation against the repository: of one commit, or of each in a range.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use ringfence_check::Verdict;
use ringfence_config::FILE_NAME;
use ringfence_journal::{Digest, Journal, JournalError};
use ringfence_repo::{ObjectId, Repo};
use ringfence_run::Run;
use ringfence_run::record::verdict_name;
use serde::Serialize;

use crate::statement::{Allowance, Anchor, Signed};
use crate::{EvidenceError, Keys, NOTES, Result};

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

/// Checks the attestation in a file. With no `commit`, it may be about any of the repository's.
pub fn verify_file(
    repo: &Repo,
    path: &Path,
    commit: Option<ObjectId>,
    keys: &Keys,
) -> Result<Verified> {
    let mut json = Vec::new();
    let read = File::open(path).and_then(|file| file.take(BYTES + 1).read_to_end(&mut json));
    if read.map_err(EvidenceError::at(path))? as u64 > BYTES {
        return Err(EvidenceError::NotA(
            "an attestation, which has at most 64 MiB",
        ));
    }
    let signed = Signed::open(&json, keys)?;
    require_scope(repo, &signed, commit.unwrap_or(signed.about.git_commit))?;
    if let Some(anchor) = &signed.claim.journal {
        require_journal(repo, anchor)?;
    }
    passed(signed, None)
}

/// Checks the note of each commit of `from..to`, oldest first.
pub fn verify_range(
    repo: &Repo,
    from: ObjectId,
    to: ObjectId,
    keys: &Keys,
) -> Result<Vec<(ObjectId, Result<Verified>)>> {
    let commits = repo.commits_between(from, to)?;
    let mut range = Range {
        repo,
        keys,
        bases: HashSet::new(),
        proved: Vec::new(),
    };
    for &commit in &commits {
        range.bases.extend(repo.parents(commit)?);
    }
    // Newest first, as a commit may lean on a later one.
    let each = commits.into_iter().rev();
    let mut results = Vec::from_iter(each.map(|commit| (commit, range.verify(commit))));
    results.reverse();
    Ok(results)
}

struct Range<'a> {
    repo: &'a Repo,
    keys: &'a Keys,
    /// What its commits may be judged against. An older commit may have had laxer rules and fewer tests.
    bases: HashSet<ObjectId>,
    /// The commits that passed by themselves, each with its tree and its base.
    proved: Vec<(ObjectId, (ObjectId, ObjectId))>,
}

impl Range<'_> {
    /// A note has an attestation on each line, and any one will do.
    fn verify(&mut self, commit: ObjectId) -> Result<Verified> {
        let note = self.repo.note(NOTES, commit)?;
        let lines = note.split(|byte| *byte == b'\n');
        let mut refusal = EvidenceError::NoNote;
        for line in lines.filter(|line| !line.trim_ascii().is_empty()) {
            match self.verify_line(commit, line) {
                Ok(verified) => return Ok(verified),
                Err(error) => refusal = error,
            }
        }
        Err(refusal)
    }

    fn verify_line(&mut self, commit: ObjectId, line: &[u8]) -> Result<Verified> {
        let signed = Signed::open(line, self.keys)?;
        require_scope(self.repo, &signed, commit)?;
        let (tree, base) = (signed.about.git_tree, signed.claim.base);
        if !self.bases.contains(&base) {
            let base = base.short();
            return mismatch(format!(
                "it was judged against {base}, which is older than the range"
            ));
        }
        let Some(gated) = signed.claim.landed_with else {
            let verified = passed(signed, None)?;
            self.proved.push((commit, (tree, base)));
            return Ok(verified);
        };
        let later = self
            .proved
            .iter()
            .rfind(|(_, judged)| *judged == (gated, base));
        match later {
            Some(&(later, _)) if self.repo.history_has(later, commit)? => {
                passed(signed, Some(later))
            }
            _ => passed(signed, None),
        }
    }
}

fn mismatch<T>(what: impl Into<String>) -> Result<T> {
    Err(EvidenceError::Mismatch(what.into()))
}

/// The statement is about this commit, and that was judged against an ancestor by the ancestor's own rules.
fn require_scope(
    repo: &Repo,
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
    } else if !repo.history_has(commit, base)? {
        return mismatch(format!(
            "it was judged against the base {short}, which is not an ancestor"
        ));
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
            anchor.imported || !Run::load(&journal, chain.run())?.imports.is_empty(),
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

fn passed(
    Signed {
        signer,
        about,
        claim,
    }: Signed,
    landed_with: Option<ObjectId>,
) -> Result<Verified> {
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
    Ok(Verified {
        commit: about.git_commit,
        base: claim.base,
        signer,
        landed_with,
        allowances: claim.allowances,
    })
}
