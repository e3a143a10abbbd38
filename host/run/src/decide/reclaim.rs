//! Freeing what decided runs hold in git.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ringfence_gate::GateError;
use ringfence_journal::Journal;
use ringfence_record::Event;
use ringfence_repo::{ObjectId, Repo, RepoError, Roots};
use ringfence_workspace::Workspaces;

use crate::host::{MERGE_MESSAGE, keep, keep_open_work, keeper};
use crate::{Result, Run};

/// What `gc` did about decided runs.
#[derive(Debug, Default)]
pub struct Reclaimed {
    /// The branches that it removed.
    pub removed: Vec<String>,
    /// The branches and other references that it left, each with the reason.
    pub left: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Disposition {
    Undecided,
    /// At least a milestone of it was accepted, so its evidence stays whole.
    Landed,
    /// It was rejected, or another run of its order was decided in its place.
    Dropped,
}

/// What a run names in git.
struct HeldObjects {
    run: Run,
    disposition: Disposition,
    /// Every commit and tree.
    objects: Vec<ObjectId>,
    /// Those that references keep.
    lasting: BTreeSet<ObjectId>,
    /// The commits that ringfence made for it.
    made: Vec<ObjectId>,
    /// The branches that show it together with other runs.
    shared_branches: Vec<String>,
}

/// Every run that can be read, and whether one that is undecided cannot.
fn held_objects(journal: &Journal) -> Result<(Vec<HeldObjects>, bool)> {
    let (mut all, mut is_incomplete) = (Vec::new(), false);
    for id in journal.runs()? {
        let is_open = journal.open_runs(&journal.order_of(&id)?)?.contains(&id);
        let (run, entries) = match journal.load_with_events(&id) {
            Err(error) if error.is_damage() => {
                is_incomplete |= is_open;
                continue;
            }
            loaded => loaded?,
        };
        let events = || entries.iter().map(|entry| &entry.event);
        let made = events().flat_map(|event| match event {
            Event::Committed { commit, .. } => vec![*commit],
            Event::Landing(landing) => landing.commits.clone(),
            _ => Vec::new(),
        });
        let shared_branches = events().filter_map(|event| match event {
            Event::Integrated(integration) => Some(integration.branch.clone()),
            _ => None,
        });
        all.push(HeldObjects {
            disposition: match run.is_closed() || (run.is_superseded() && !is_open) {
                false => Disposition::Undecided,
                true if run.landed_count() > 0 => Disposition::Landed,
                true => Disposition::Dropped,
            },
            objects: events().flat_map(Event::objects).collect(),
            lasting: events().flat_map(Event::lasting_objects).collect(),
            made: made.collect(),
            shared_branches: shared_branches.collect(),
            run,
        });
    }
    Ok((all, is_incomplete))
}

/// Removes decided runs' branches, and all that dropped runs put into the user's repository.
/// The caller holds the lock of every undecided order.
pub fn reclaim(repo: &Repo, journal: &Journal) -> Result<Reclaimed> {
    let (all, _) = held_objects(journal)?;
    let (dropped, staying): (Vec<_>, Vec<_>) = all
        .iter()
        .partition(|it| it.disposition == Disposition::Dropped);
    for HeldObjects {
        run, disposition, ..
    } in &all
    {
        match disposition {
            Disposition::Undecided => keep_open_work(repo, run)?,
            _ => Workspaces::forget(repo, &run.id.to_string()).map_err(GateError::from)?,
        }
    }
    let mut done = Reclaimed::default();
    let (branches, keepers) = removable(repo, &all, &mut done)?;
    let targets = BTreeSet::from_iter(branches.iter().chain(&keepers).map(|(_, id)| *id));

    // A run may stand on another's commit, or have been judged together with it.
    let unkept = BTreeSet::from_iter(keepers.iter().map(|(_, id)| *id));
    for other in staying {
        keep(
            repo,
            &other.run,
            other.lasting.intersection(&unkept).copied(),
        )?;
    }
    let mut withdrawn = Vec::new();
    for it in dropped
        .iter()
        .filter(|it| !it.lasting.is_disjoint(&targets))
    {
        repo.archive(
            &Vec::from_iter(it.lasting.iter().copied()),
            it.run.start.base,
        )?;
        withdrawn.extend(&it.objects);
    }
    for (reference, tip) in branches {
        let branch = reference.trim_start_matches("refs/heads/").to_owned();
        match repo.delete_branch(&branch, tip) {
            Ok(()) => done.removed.push(branch),
            Err(error @ RepoError::Refused(_)) => done.left.push((branch, error.to_string())),
            Err(error) => return Err(error.into()),
        }
    }
    if !keepers.is_empty() {
        repo.delete_references(&keepers)?;
    }
    if !targets.is_empty() {
        withdrawn.extend(targets);
        repo.withdraw(&withdrawn)?;
    }
    Ok(done)
}

type References = Vec<(String, ObjectId)>;

/// The branches of decided runs and the other references of dropped ones, less those that a person needs.
fn removable(
    repo: &Repo,
    all: &[HeldObjects],
    done: &mut Reclaimed,
) -> Result<(References, References)> {
    let runs = BTreeMap::from_iter(all.iter().map(|it| (it.run.id.to_string(), it)));
    let made = HashSet::<_>::from_iter(all.iter().flat_map(|it| &it.made));
    let references = repo.references()?;
    let is_ours = |name: &str| {
        name.starts_with("refs/heads/ringfence/") || name.starts_with("refs/ringfence/")
    };
    let theirs = references.iter().filter(|(name, _)| !is_ours(name));
    let theirs = Vec::from_iter(theirs.map(|(_, target)| *target));

    let (mut branches, mut keepers) = (Vec::new(), Vec::new());
    for (name, target) in references.iter().filter(|(name, _)| is_ours(name)) {
        let branch = name.strip_prefix("refs/heads/");
        let owners = match (
            branch,
            name.split('/').nth(2 + usize::from(branch.is_some())),
        ) {
            (Some(branch), _) if branch.starts_with("ringfence/integration/") => Vec::from_iter(
                all.iter()
                    .filter(|it| it.shared_branches.iter().any(|it| it == branch)),
            ),
            (Some(branch), _) => Vec::from_iter(runs.get(run_of(branch)).copied()),
            (None, run) => Vec::from_iter(run.and_then(|run| runs.get(run)).copied()),
        };
        let may_go = |it: &&HeldObjects| match branch {
            Some(_) => it.disposition != Disposition::Undecided,
            None => it.disposition == Disposition::Dropped && *name != keeper(&it.run, "base"),
        };
        if owners.is_empty() || !owners.iter().all(may_go) {
            continue;
        }
        let mut elsewhere = Vec::from_iter(owners.iter().map(|it| it.run.start.base));
        elsewhere.extend(&theirs);
        let mut reason = None;
        for commit in repo.commits_only_in(*target, &elsewhere)? {
            let marks = ["\nRingfence-Run: ", MERGE_MESSAGE, "Unfinished work\n"];
            if !made.contains(&commit) && !repo.is_hosts_commit(commit, &marks)? {
                let commit = commit.short();
                reason = Some(format!(
                    "it has your commit {commit}, which is on no branch of yours"
                ));
            }
        }
        if branch.map_or(Ok(false), |it| repo.is_checked_out(it))? {
            reason = Some("it is checked out".into());
        }
        match (reason, branch) {
            (Some(reason), _) => done.left.push((branch.unwrap_or(name).into(), reason)),
            (None, Some(_)) => branches.push((name.clone(), *target)),
            (None, None) => keepers.push((name.clone(), *target)),
        }
    }
    Ok((branches, keepers))
}

/// The run that `ringfence/RUN` or `ringfence/RUN.2` would be a branch of.
fn run_of(branch: &str) -> &str {
    let name = branch.trim_start_matches("ringfence/");
    match name.rsplit_once('.') {
        Some((run, milestone)) if milestone.parse::<usize>().is_ok() => run,
        _ => name,
    }
}

/// Removes the private objects that no run needs any more.
pub fn prune_objects(repo: &Repo, journal: &Journal) -> Result<()> {
    repo.prune_private(|| {
        let (all, is_incomplete) = held_objects(journal)?;
        let mut roots = Roots::default();
        for it in all {
            match it.disposition {
                Disposition::Undecided => roots.whole.extend(it.objects),
                Disposition::Dropped => roots.archived.extend(it.lasting),
                Disposition::Landed => {}
            }
        }
        Ok((!is_incomplete).then_some(roots))
    })
}
