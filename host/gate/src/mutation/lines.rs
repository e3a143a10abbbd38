//! Says of each changed line whether the tests hold it.

use std::collections::BTreeMap;
use std::time::Instant;

use ringfence_check::Severity;
use ringfence_record::{FileLines, LineCounts, LineState, TestOutcome};

use super::changed_source::ChangedSource;
use super::mutants::state_of;
use super::{Fate, Mutants, Trials, Tried, may_mutate, trace};
use crate::Result;
use crate::comparison::Comparison;
use crate::findings::Findings;
use crate::test_view::TestView;

/// The most runs of lines that one note names.
const NAMED: usize = 20;
/// In a change of so few lines, one caught fault is a proof. Else one missed boundary would block it.
const SMALL_FIX: usize = 2;

pub(super) fn judge(
    comparison: &Comparison,
    views: &[TestView],
    deadline: Instant,
    findings: &mut Findings,
) -> Result<()> {
    let start = Instant::now();
    let mut source = ChangedSource::of(comparison, views)?;
    let (passes, needs_proof) = (
        findings.passes(),
        comparison.requirements.options.proof.is_required(),
    );
    findings.is_only_prose = source.has_any && !source.has_more_than_prose;
    let mut is_noticed = false;
    for (owner, mutants) in source.proposed.iter_mut().enumerate().filter(|_| passes) {
        try_with_each_command(views, owner, mutants, deadline, needs_proof && !is_noticed)?;
        is_noticed |= mutants.any(Fate::Caught);
    }
    trace(source.proposed.iter(), start);
    let mut report = Report {
        comparison,
        views,
        files: BTreeMap::new(),
        untried: BTreeMap::new(),
    };
    report.add(&source);
    let counts = LineCounts::of(report.files.values());
    if passes {
        report.warn(findings);
        if needs_proof && counts.pinned == 0 && (!is_noticed || counts.all() > SMALL_FIX) {
            refuse_empty(&source, counts, is_noticed, findings);
        }
        require_minimum(comparison, counts, findings);
    }
    findings.lines = Some(report.files.into_values().collect());
    Ok(())
}

/// A fault survives only if it passes the tests of every command. If the change `needs_a_catch`,
/// all are tried before it is said to have none.
fn try_with_each_command(
    views: &[TestView],
    owner: usize,
    mutants: &mut Mutants,
    deadline: Instant,
    needs_a_catch: bool,
) -> Result<()> {
    let is_reached = |view: &TestView| {
        mutants
            .files
            .iter()
            .any(|it| view.command.config.is_reached_by(&it.path))
    };
    let others = (0..views.len()).filter(|it| *it != owner && is_reached(&views[*it]));
    let turns = Vec::from_iter([owner].into_iter().chain(others).map(|it| &views[it]));
    for (turn, view) in turns.iter().enumerate() {
        let is_own = view.command.component() == views[owner].command.component();
        if turn > 0 {
            mutants.turn(Fate::Open, Fate::Skipped);
            mutants.turn(Fate::Suspected, Fate::Skipped);
            mutants.turn(
                Fate::Passed,
                if is_own { Fate::Open } else { Fate::Suspected },
            );
        }
        if mutants.all.is_empty() || !may_mutate(view) {
            continue;
        }
        let trials = Trials::new(
            view,
            view.comparison.candidate,
            view.as_written()?,
            deadline,
        );
        trials.settle(mutants, is_own, turn + 1 < turns.len())?;
        if needs_a_catch && !mutants.any(Fate::Caught) {
            trials.settle(mutants, false, true)?;
        }
    }
    Ok(())
}

/// The lines so far, by file.
struct Report<'a> {
    comparison: &'a Comparison<'a>,
    views: &'a [TestView<'a>],
    files: BTreeMap<String, FileLines>,
    /// By file and reason.
    untried: BTreeMap<(String, String), Vec<u32>>,
}

impl Report<'_> {
    fn add(&mut self, source: &ChangedSource) {
        for (path, lines, reason) in &source.unread {
            lines
                .iter()
                .for_each(|line| self.add_untried(path, *line, reason));
        }
        for mutants in &source.proposed {
            for line in mutants.lines() {
                let (path, number) = (&mutants.files[line[0].file].path, line[0].mutant.line);
                match state_of(line) {
                    (LineState::Pinned, _) => self.file(path).pinned.push(number),
                    (LineState::Unreached, _) => self.file(path).unreached.push(number),
                    (LineState::Untried, _) => {
                        self.add_untried(path, number, self.why_untried(line))
                    }
                    (LineState::Unpinned, fault) => {
                        let mut fault = self.comparison.host.masker.text(fault).into_owned();
                        ringfence_mask::make_inert(&mut fault);
                        self.file(path).unpinned.push((number, fault));
                    }
                }
            }
        }
    }

    fn file(&mut self, path: &str) -> &mut FileLines {
        let new = || FileLines {
            path: path.into(),
            ..FileLines::default()
        };
        self.files.entry(path.into()).or_insert_with(new)
    }

    fn add_untried(&mut self, path: &str, line: u32, reason: &str) {
        self.file(path).untried.push(line);
        self.untried
            .entry((path.into(), reason.into()))
            .or_default()
            .push(line);
    }

    fn why_untried(&self, line: &[Tried]) -> &'static str {
        match line.iter().any(|it| it.is_undecided() && !it.mutant.probe) {
            false => "no fault could be made there that builds and loads",
            true if self.views.iter().all(may_mutate) => {
                "the time ran out; `[proof] time` gives more"
            }
            true => "faults are never run outside the jail",
        }
    }

    fn warn(&self, findings: &mut Findings) {
        for file in self.files.values() {
            for (line, state, fault) in file.each() {
                let rule = match state {
                    LineState::Unpinned => "unpinned",
                    LineState::Unreached => "unreached",
                    LineState::Pinned | LineState::Untried => continue,
                };
                findings.proof(
                    Severity::Warning,
                    rule,
                    (&file.path, Some(line)),
                    state.explained(fault),
                );
            }
        }
        for ((path, reason), lines) in &self.untried {
            let message = format!("no fault was tried in {}: {reason}", listed(lines));
            findings.proof(Severity::Note, "untried", (path, Some(lines[0])), message);
        }
    }
}

/// `line 3`, or `lines 3-5, 9`.
fn listed(lines: &[u32]) -> String {
    let run = |lines: &[u32]| match lines {
        [first, .., last] => format!("{first}-{last}"),
        _ => lines[0].to_string(),
    };
    let mut runs = Vec::from_iter(lines.chunk_by(|a, b| a + 1 == *b).map(run));
    if runs.len() > NAMED {
        runs.splice(NAMED.., ["and more".into()]);
    }
    format!(
        "line{} {}",
        if lines.len() == 1 { "" } else { "s" },
        runs.join(", ")
    )
}

/// For work that needs a proof, and has no pinned line.
fn refuse_empty(
    source: &ChangedSource,
    counts: LineCounts,
    is_noticed: bool,
    findings: &mut Findings,
) {
    let is_asserted = (findings.red_to_green.iter()).any(|it| it.on_base != TestOutcome::Unbuilt);
    let mut all = source.proposed.iter().flat_map(|it| &it.all);
    let is_unknown = !source.unread.is_empty()
        || !is_noticed && all.any(|it| it.is_undecided() && !it.mutant.probe)
        || counts.untried > 0
        || source.has_more_than_lines && is_asserted;
    let (first, message) = if findings.is_only_prose {
        (
            None,
            "the change is only to documents and comments, which a test does not prove; \
            if that is the whole work, the order's kind must be `patch`",
        )
    } else if counts.all() > 0 && !is_unknown {
        let lines = source
            .proposed
            .iter()
            .find_map(|it| Some((it, it.all.first()?)));
        (
            lines.map(|(mutants, it)| (&*mutants.files[it.file].path, Some(it.mutant.line))),
            "no changed line is pinned, so the tests prove next to nothing about the change; \
            have a test run the new code and assert on what it does",
        )
    } else {
        return;
    };
    findings.proof(
        Severity::Error,
        "empty",
        first.unwrap_or_default(),
        message.into(),
    );
}

fn require_minimum(comparison: &Comparison, counts: LineCounts, findings: &mut Findings) {
    let (pinned, judged) = (counts.pinned, counts.all() - counts.untried);
    let is_missed = |min: &f64| (pinned as f64) * 100.0 < min * judged as f64;
    if let Some(min) = comparison.config.proof.min.filter(is_missed) {
        let message = format!(
            "{pinned} of the {judged} judged lines are pinned, and `[proof] min` asks for {min}%; \
            add tests for the lines that are unpinned or unreached"
        );
        findings.proof(Severity::Error, "below-minimum", ("", None), message);
    }
}
