//! Demanding proof for each commit of a range.
//!
//! The judgements must lead from the range's end back to its very start. Else a merge could take
//! away rules and tests that the start has, and no gate would have seen them go.

use std::collections::HashSet;

use ringfence_repo::{ObjectId, Repo};

use super::{Verified, Verifier, mismatch, require_scope, unless_shallow};
use crate::statement::Signed;
use crate::{Envelope, EvidenceError, NOTES, Result};

impl Verifier<'_> {
    /// Checks the note of each commit of `from..to`, oldest first.
    pub fn range(self, from: ObjectId, to: ObjectId) -> Result<Vec<(ObjectId, Result<Verified>)>> {
        let repo = &*self.host.repo;
        let commits = repo.commits_between(from, to)?;
        let mut range = Range {
            repo,
            verifier: self,
            from,
            bases: HashSet::new(),
            on_the_start: HashSet::from([from]),
            proved: Vec::new(),
        };
        for &commit in &commits {
            let parents = repo.parents(commit)?;
            if parents.iter().any(|it| range.on_the_start.contains(it)) {
                range.on_the_start.insert(commit);
            }
            range.bases.extend(parents);
        }
        // Newest first, as a commit may lean on a later one.
        let each = commits.into_iter().rev();
        let mut results = Vec::from_iter(each.map(|commit| (commit, range.verify(commit))));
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
    /// What its commits may be judged against. An older commit may have had laxer rules and fewer tests.
    bases: HashSet<ObjectId>,
    /// Its start, and those of its commits that descend from that.
    on_the_start: HashSet<ObjectId>,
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
        let signed = Signed::open(&Envelope::read(line)?, self.verifier.keys)?;
        require_scope(self.repo, &signed, commit)?;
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
            let verified = self.verifier.passed(signed, None)?;
            self.proved.push((commit, (tree, base)));
            return Ok(verified);
        };
        let later = self
            .proved
            .iter()
            .rfind(|(_, judged)| *judged == (gated, base));
        match later {
            Some(&(later, _)) if self.repo.history_has(later, commit)? => {
                self.verifier.passed(signed, Some(later))
            }
            _ => self.verifier.passed(signed, None),
        }
    }
}
