//! Signing what the gates found, of a run's commit or of any other.

use std::sync::Arc;

use ringfence_check::Verdict;
use ringfence_config::Config;
use ringfence_gate::Judgement;
use ringfence_journal::{Journal, RunId};
use ringfence_project::Host;
use ringfence_record::{Attempt, Event, Gated, Run, Stage};
use ringfence_repo::{ObjectId, Repo};
use ringfence_run::require_artifacts;
use ringfence_run::{Listener, decide, keep_judgement};
use ringfence_trace::OkOrTrace;

use crate::statement::{Allowance, Anchor, Claim, Signed};
use crate::verify::rules_of;
use crate::{Envelope, EvidenceError, Keys, NOTES, Result, SigningKey, story};

/// How far back a commit's history is searched for the tree that it was judged against.
const ANCESTORS: usize = 1000;

/// Attests a run's last commit: the one that `accept` made, else its candidate.
///
/// A run from an exporter who is not trusted is gated here first.
pub fn attest(
    host: &Host,
    journal: &Journal,
    id: &RunId,
    listener: Arc<dyn Listener>,
) -> Result<Envelope> {
    let mut record = Record::read(journal, id)?;
    if record.needs_gates_here()? {
        decide::gate_here(host, &id.to_string(), listener)?;
        record = Record::read(journal, id)?;
    }
    let (stage, attempt, commit) = record.last_commit()?;
    let claim = record.claim(&host.repo, stage, attempt, commit)?;
    claim.sign(&host.repo, commit, &SigningKey::open(&host.home)?)
}

/// Gives each commit that `accept` made of a run its attestation, as a git note. It is safe to repeat.
pub fn note_accepted(host: &Host, id: &RunId) -> Result<()> {
    let (repo, journal) = (&host.repo, host.journal()?);
    let record = Record::read(&journal, id)?;
    let (key, own) = (SigningKey::open(&host.home)?, Keys::own(&host.home)?);
    for stage in &record.run.milestones {
        let Some((&(_, commit), attempt)) = stage.landed.as_ref().zip(record.run.kept(stage))
        else {
            continue;
        };
        let note = repo.note(NOTES, commit)?;
        let envelopes = Envelope::read_all(&note).unwrap_or_default();
        let mut signed = envelopes.iter().flat_map(|it| Signed::open(it, &own));
        if !signed.any(|it| it.about.git_commit == commit) {
            let envelope = record
                .claim(repo, stage, attempt, commit)?
                .sign(repo, commit, &key)?;
            repo.add_to_note(NOTES, commit, &envelope.to_json())?;
        }
    }
    Ok(())
}

/// Notes on the commit that `revert` made that it undoes this run's work, and that no gate judged it.
pub fn note_reverted(host: &Host, run: &Run, commit: ObjectId) -> Result<()> {
    let repo = &host.repo;
    let parent = repo.resolve(&format!("{commit}^"))?;
    let mut claim = Claim::ungated(parent, rules_of(repo, parent)?);
    let detail = format!("it undoes work of run {}, and no gate judged that", run.id);
    claim.allowances.push(Allowance::new("revert", detail));
    let envelope = claim.sign(repo, commit, &SigningKey::open(&host.home)?)?;
    Ok(repo.add_to_note(NOTES, commit, &envelope.to_json())?)
}

/// Attests a judgement of this commit's tree, and adds that to the commit's note.
pub fn attest_gate(host: &Host, commit: ObjectId, judgement: Judgement) -> Result<Envelope> {
    let (repo, journal) = (&host.repo, host.journal()?);
    let gated = keep_judgement(&journal, judgement, Vec::new())?;
    if gated.scope.tree != repo.tree_of(commit)? {
        return Err(EvidenceError::mismatch("the gates judged another tree"));
    }
    let envelope =
        claim_of(&journal, &gated)?.sign(repo, commit, &SigningKey::open(&host.home)?)?;
    repo.add_to_note(NOTES, commit, &envelope.to_json())?;
    Ok(envelope)
}

fn claim_of(journal: &Journal, gated: &Gated) -> Result<Claim> {
    let config = Config::parse("", &journal.get(&gated.scope.config)?).ok_or_trace();
    let setup = config.as_ref().and_then(Config::setup);
    Ok(Claim::of_gate(gated, setup.map(|setup| setup.run.as_str())))
}

/// A run whose events and artifacts match their hashes.
struct Record<'a> {
    journal: &'a Journal,
    run: Run,
    /// Those that happened here, or with an exporter who is trusted.
    events: Vec<Event>,
    head: String,
    length: usize,
}

impl<'a> Record<'a> {
    fn read(journal: &'a Journal, id: &RunId) -> Result<Self> {
        let chain = journal.chain(id)?;
        let entries = chain.masked_entries::<Event>(journal.masker())?;
        let mut events = Vec::from_iter(entries.into_iter().map(|it| it.event));
        let run = Run::from_events(id, &events)?;
        require_artifacts(journal, &events)?;
        let is_strangers =
            |event: &Event| matches!(event, Event::Imported(import) if !import.trusted);
        events.drain(..events.iter().rposition(is_strangers).unwrap_or(0));
        Ok(Self {
            journal,
            run,
            events,
            head: chain.head().into(),
            length: chain.links().len(),
        })
    }

    fn last_commit(&self) -> Result<(&Stage, &Attempt, ObjectId)> {
        let found = self.run.candidate().and_then(|(_, stage, attempt)| {
            let landed = stage.landed.as_ref().map(|(_, commit)| *commit);
            Some((stage, attempt, landed.or(attempt.commit)?))
        });
        found.ok_or_else(|| EvidenceError::NoCommit(self.run.id.clone()))
    }

    /// What has landed was gated on the way.
    fn needs_gates_here(&self) -> Result<bool> {
        let (stage, attempt, _) = self.last_commit()?;
        let verdict = self.regated(attempt.tree).map(|gated| gated.report.verdict);
        let is_open = verdict.is_none_or(|verdict| verdict == Verdict::Inconclusive);
        Ok(self.run.is_foreign() && stage.landed.is_none() && is_open)
    }

    /// What the gates last said of a tree when they judged it again.
    fn regated(&self, tree: ObjectId) -> Option<&Gated> {
        (self.events.iter().rev().filter_map(regated)).find(|gated| gated.scope.tree == tree)
    }

    /// The risk that the person stated in landing a commit, and the gates that ran just before.
    fn landing_of(&self, commit: ObjectId) -> (Option<&String>, Option<&Gated>) {
        let found = self
            .events
            .iter()
            .enumerate()
            .rev()
            .find_map(|(at, event)| match event {
                Event::Landing(landing) if landing.commits.contains(&commit) => Some((at, landing)),
                _ => None,
            });
        found.map_or((None, None), |(at, landing)| {
            (
                landing.risk.as_ref(),
                self.events[..at].last().and_then(regated),
            )
        })
    }

    /// Runs that land together are gated once, with the allowances of all.
    fn is_own(&self, allowance: &Allowance, attempt: &Attempt) -> bool {
        let is_given = |event: &Event| matches!(event, Event::Regated { may_change, .. } if may_change.contains(&allowance.detail));
        let attempts = self
            .run
            .milestones
            .iter()
            .flat_map(|it| self.run.kept(it))
            .chain([attempt]);
        let mut findings = attempts
            .flat_map(|it| &it.gated)
            .flat_map(|it| &it.report.findings);
        match &*allowance.kind {
            "may-change" => {
                self.run.start.order.may_change.contains(&allowance.detail)
                    || self.events.iter().any(is_given)
            }
            "dependencies" => findings.any(|it| it.rule == "gate/dependencies"),
            _ => true,
        }
    }

    fn claim(
        &self,
        repo: &Repo,
        stage: &Stage,
        attempt: &Attempt,
        commit: ObjectId,
    ) -> Result<Claim> {
        let (run, tree) = (&self.run, repo.tree_of(commit)?);
        let (risk, at_landing) = self.landing_of(commit);
        let in_the_run = attempt.gated.as_ref();
        let in_the_run = in_the_run.filter(|gated| !run.is_foreign() && gated.scope.tree == tree);
        // Gates that took a worker's changes to tests as allowed did not run on the order's terms.
        let deciding = self
            .regated(tree)
            .or(in_the_run.filter(|it| it.proposed.is_empty()));
        let mut claim = match deciding.or(at_landing).or(in_the_run) {
            Some(gated) => claim_of(self.journal, gated)?,
            None => Claim::ungated(attempt.base, run.start.config.clone()),
        };
        if at_landing.is_some() && !stage.mended {
            claim.allowances.retain(|it| self.is_own(it, attempt));
        }
        let of_the_run = match stage.finished().is_some() || stage.mended {
            true => Verdict::Pass,
            false => run.verdict(),
        };
        if deciding.is_none() {
            let passed =
                at_landing.filter(|it| [it.report.verdict, of_the_run] == [Verdict::Pass; 2]);
            claim.landed_with = passed.map(|gated| gated.scope.tree);
            claim.verdict = Verdict::Inconclusive;
        }
        if claim.verdict == Verdict::Pass || of_the_run == Verdict::Fail {
            claim.verdict = of_the_run;
        }
        claim.base = ancestor_like(repo, commit, claim.base)?;
        claim
            .allowances
            .extend(risk.map(|words| Allowance::new("risk", words)));
        if !run.is_foreign() {
            let trusted = run.history.imports.iter();
            let said = |signer| format!("the run was made by the holder of the key {signer}");
            claim
                .allowances
                .extend(trusted.map(|it| Allowance::new("imported", said(&it.signer))));
        }
        claim.run = story::tell(run, &self.events);
        claim.journal = Some(Anchor {
            run: run.id.clone(),
            events: self.length,
            head: self.head.clone(),
            imported: !run.history.imports.is_empty(),
        });
        Ok(claim)
    }
}

fn regated(event: &Event) -> Option<&Gated> {
    event
        .gated()
        .filter(|_| matches!(event, Event::Regated { .. }))
}

/// Squashing gives the commit that work was judged against a new name, and keeps its tree.
fn ancestor_like(repo: &Repo, commit: ObjectId, base: ObjectId) -> Result<ObjectId> {
    let (tree, mut at) = (repo.tree_of(base)?, commit);
    for _ in 0..ANCESTORS {
        // In a shallow clone the history ends early.
        match repo.parents(at)?.first() {
            Some(&parent) if repo.has(parent)? => at = parent,
            _ => break,
        }
        if repo.tree_of(at)? == tree {
            return Ok(at);
        }
    }
    Ok(base)
}
