//! Holds what a check returns against its manifest and what it was handed.

use std::collections::HashMap;

use ringfence_runtime::check::{Batch, File, Finding, Judgement, Place, Span};

use super::locate::{self, Locator};
use crate::check_set::Check;
use crate::outcome::Outcome;

/// Bytes of the longest path that Linux takes.
const PATH_BYTES: usize = 4096;

/// Fills `outcome`, or says how the judgement breaks the interface. Then none of it is believed.
pub(super) fn accept(
    check: &Check,
    batch: Batch,
    judgement: Judgement,
    outcome: &mut Outcome,
) -> Result<(), String> {
    let unjudged = judgement.unjudged.into_iter();
    outcome
        .unjudged
        .extend(unjudged.map(|it| match it.path.as_str() {
            "" => it.reason,
            path => format!("{path}: {}", it.reason),
        }));
    if judgement.findings.is_empty() {
        return Ok(());
    }
    let slots: HashMap<_, _> = batch.files.iter().map(|it| it.path).zip(0..).collect();
    let mut findings = Vec::new();
    for mut finding in judgement.findings {
        let slot: Option<usize> = slots.get(finding.path.as_str()).copied();
        finding.fix.sort_by_key(|edit| edit.span.start);
        if let Some(flaw) = flaw(check, &finding, slot.map(|slot| &batch.files[slot])) {
            return Err(format!("returned a finding {flaw}"));
        }
        if batch.rules.contains(&finding.rule) && !check.exclude.matches(&finding.path) {
            findings.push((slot, finding));
        }
    }
    findings.sort_by_key(|(slot, finding)| (*slot, locate::order(&finding.place)));
    let mut locator = (None, Locator::new(&[]));
    for (slot, finding) in findings {
        if slot != locator.0 {
            let content = slot.map_or(&[][..], |slot| batch.files[slot].content);
            locator = (slot, Locator::new(content));
        }
        outcome
            .findings
            .extend(locator.1.locate(check, slot, finding));
    }
    Ok(())
}

fn flaw(check: &Check, finding: &Finding, file: Option<&File>) -> Option<&'static str> {
    let fits = |span: &Span| {
        file.is_some_and(|file| span.start <= span.end && span.end <= file.content.len() as u64)
    };
    let sees_more = check.wants().tree || check.manifest.judges_whole();
    let is_plain = |path: &str| {
        path.len() <= PATH_BYTES && path.split('/').all(|name| !matches!(name, "" | "." | ".."))
    };
    let may_name = |path: &str| file.is_some() || path.is_empty() || (sees_more && is_plain(path));
    let edits = &finding.fix;
    Some(match finding.place {
        _ if !check.manifest.rules.iter().any(|it| it.id == finding.rule) => {
            "of a rule that it did not declare"
        }
        _ if !may_name(&finding.path) => "in a file that it was not handed",
        Place::Bytes(span) if !fits(&span) => "at bytes that it was not handed",
        Place::At(position) if position.line == 0 || position.column == 0 => "at line or column 0",
        _ if !edits.is_empty() && !check.wants().fixes => "with a fix, and did not ask for fixes",
        _ if !edits.iter().all(|edit| fits(&edit.span)) => {
            "that edits bytes that it was not handed"
        }
        _ if edits.windows(2).any(|it| it[0].span.end > it[1].span.start) => "whose edits overlap",
        _ => return None,
    })
}
