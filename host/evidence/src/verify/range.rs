//! Demanding proof for each commit of a range.
//!
//! The judgements must lead from the range's end back to its very start. Else a merge could take
//! away rules and tests that the start has, and no gate would have seen them go.

use std::collections::{HashMap, HashSet};

use ringfence_repo::{ObjectId, Repo};

use super::ancestry::Ancestry;
use super::weakness::FreedSuites;
use super::{Verified, Verifier, mismatch, require_scope, unless_shallow};
use crate::statement::Signed;
use crate::{EvidenceError, NOTES, Result};

impl Verifier<'_> {
    /// Checks the note of each commit of `from..to`, oldest first.
    pub fn range(self, from: ObjectId, to: ObjectId) -> Result<Vec<(ObjectId, Result<Verified>)>> {
        let repo = &*self.host.repo;
        let commits = repo.commits_between(from, to)?.into_iter();
        let commits = commits.map(|commit| Ok((commit, repo.parents(commit)?)));
        let commits = commits.collect::<Result<Vec<_>>>()?;
        let mut range = Range {
            repo,
            verifier: self,
            from,
            ancestry: Ancestry::new(repo, &commits),
            bases: HashSet::new(),
            on_the_start: HashSet::from([from]),
            proved: HashMap::new(),
            freed: FreedSuites::new(),
        };
        for (commit, parents) in &commits {
            if parents.iter().any(|it| range.on_the_start.contains(it)) {
                range.on_the_start.insert(*commit);
            }
            range.bases.extend(parents);
        }
        // Newest first, as a commit may lean on a later one.
        let each = commits.into_iter().rev();
        let mut results = Vec::from_iter(each.map(|(commit, _)| (commit, range.verify(commit))));
        if let Some((_, end @ Ok(_))) = results.first_mut()
            && !range.on_the_start.contains(&to)
        {
            *end = Err(unless_shallow(repo, EvidenceError::Behind(from)));
        }
        results.reverse();
        Ok(results)
    }
}

struct Range<'a> {
    repo: &'a Repo,
    verifier: Verifier<'a>,
    from: ObjectId,
    ancestry: Ancestry<'a>,
    /// What its commits may be judged against. An older commit may have had laxer rules and fewer tests.
    bases: HashSet<ObjectId>,
    /// Its start, and those of its commits that descend from that.
    on_the_start: HashSet<ObjectId>,
    /// By its tree and its base, the oldest commit so far that passed by itself.
    proved: HashMap<(ObjectId, ObjectId), ObjectId>,
    freed: FreedSuites,
}

impl Range<'_> {
    fn verify(&mut self, commit: ObjectId) -> Result<Verified> {
        let (note, verifier) = (self.repo.note(NOTES, commit)?, self.verifier);
        let verified = verifier.any_of(&note, |signed| self.verify_signed(commit, signed))?;
        verified.ok_or(EvidenceError::NoNote)
    }

    fn verify_signed(&mut self, commit: ObjectId, signed: Signed) -> Result<Verified> {
        require_scope(self.repo, &mut self.ancestry, &signed, commit)?;
        let (tree, base) = (signed.about.git_tree, signed.claim.base);
        if !self.bases.contains(&base) {
            let base = base.short();
            return mismatch(format!(
                "it was judged against {base}, which is older than the range"
            ));
        }
        if self.on_the_start.contains(&commit) && !self.on_the_start.contains(&base) {
            let (base, from) = (base.short(), self.from.short());
            return mismatch(format!(
                "it takes in {from}, and was judged against {base}, which does not have that"
            ));
        }
        let Some(gated) = signed.claim.landed_with else {
            let verified = self.verifier.passed(signed, None, &mut self.freed)?;
            self.proved.insert((tree, base), commit);
            return Ok(verified);
        };
        let later = match self.proved.get(&(gated, base)) {
            Some(&later) if self.ancestry.has(later, commit)? => Some(later),
            _ => None,
        };
        self.verifier.passed(signed, later, &mut self.freed)
    }
}
