//! Several runs' work in one tree: the order of merging, and the gates on the result.

use std::collections::BTreeSet;

use ringfence_gate::{Gate, Options, Proof, Watch};
use ringfence_journal::Journal;
use ringfence_project::Project;
use ringfence_record::{Attempt, Gated, Verdict};
use ringfence_repo::ObjectId;

use crate::AcceptedProofs;
use crate::host::{keep_judgement, options_for};
use crate::{Result, Run};

/// Sorts items so that each follows those that its run stands on, and keeps their order otherwise.
pub(crate) fn in_merge_order<T>(mut items: Vec<T>, run_of: impl Fn(&T) -> &Run) -> Vec<T> {
    let mut sorted = Vec::new();
    while !items.is_empty() {
        let unsorted: BTreeSet<_> = items
            .iter()
            .map(|item| &run_of(item).start.order.id)
            .collect();
        let next = items.iter().position(|item| {
            !run_of(item)
                .stands_on()
                .any(|order| unsorted.contains(order))
        });
        sorted.push(items.remove(next.unwrap_or(0)));
    }
    sorted
}

/// What must still hold of a run's work, up to the milestone of this `attempt`, on a base other than its own.
///
/// That base may have gained the same behaviour, so its proofs must pass and need not fail there.
pub(crate) fn terms_elsewhere(run: &Run, number: usize, attempt: &Attempt) -> Options {
    let mut options = options_for(run, number);
    options.proves.extend(attempt.proofs());
    // Another order may have added to the same files.
    options.given.clear();
    Options {
        proof: Proof::None,
        ..options
    }
}

/// Gates one tree on the terms of several runs at once. Only a further held-out folder takes a further pass.
pub(crate) fn gate_together(
    project: &Project,
    journal: &Journal,
    (onto, tree): (ObjectId, ObjectId),
    terms: Vec<Options>,
    watch: Watch,
) -> Result<Gated> {
    let mut folders: BTreeSet<_> = terms
        .iter()
        .filter_map(|options| options.held_out.clone())
        .collect();
    let terms = terms.into_iter().reduce(both).unwrap_or_default();
    let mut options = AcceptedProofs::of(journal)?.added_to(terms);
    let mut commands = Vec::new();
    loop {
        options.held_out = folders.pop_first();
        let judgement = Gate::prepare_for(project, (onto, tree), &options, watch)?
            .judge(tree, &options, watch)?;
        let mut gated = keep_judgement(journal, judgement, Vec::new())?;
        commands.append(&mut gated.commands);
        if gated.report.verdict != Verdict::Pass || folders.is_empty() {
            return Ok(Gated { commands, ..gated });
        }
    }
}

fn both(mut all: Options, more: Options) -> Options {
    all.proves.extend(more.proves);
    all.proves.sort();
    all.proves.dedup();
    all.may_change.extend(more.may_change);
    all.given.clear();
    all.given_held_out.extend(more.given_held_out);
    all.counter_probes.extend(more.counter_probes);
    all.activations.extend(more.activations);
    all.allow_dependencies |= more.allow_dependencies;
    all
}
