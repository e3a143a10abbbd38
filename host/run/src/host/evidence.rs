//! Moves what commands printed and wrote into the journal's artifacts.

use ringfence_gate::{CommandRun, Judgement};
use ringfence_journal::{Journal, Result};

use crate::record::{CommandRecord, Gated, MediaRecord, ReportRecord};

pub(crate) fn keep_judgement(
    journal: &Journal,
    judgement: Judgement,
    proposed: Vec<String>,
) -> Result<Gated> {
    Ok(Gated {
        commands: keep_commands(journal, &judgement.runs)?,
        report: judgement.report,
        red_to_green: judgement.red_to_green,
        unmet: judgement.unmet,
        proposed,
        needs_dependencies: judgement.stop,
        runners: judgement.components,
    })
}

pub(super) fn keep_commands<'a>(
    journal: &Journal,
    runs: impl IntoIterator<Item = &'a CommandRun>,
) -> Result<Vec<CommandRecord>> {
    runs.into_iter()
        .map(|run| keep_command(journal, run))
        .collect()
}

fn keep_command(journal: &Journal, run: &CommandRun) -> Result<CommandRecord> {
    let mut reports = Vec::new();
    for report in &run.reports {
        if let Ok(content) = &report.content {
            reports.push(ReportRecord {
                kind: report.kind,
                path: report.path.clone(),
                content: journal.put(content)?,
            });
        }
    }
    let mut media = Vec::new();
    for file in &run.media {
        let content = file.content.as_ref().map(|bytes| journal.put(bytes));
        media.push(MediaRecord {
            path: file.path.clone(),
            content: content.transpose()?,
        });
    }
    Ok(CommandRecord {
        name: run.name.clone(),
        purpose: run.purpose,
        tree: run.tree,
        end: run.end,
        duration: run.duration,
        unconfined: run.unconfined,
        shareable: run.is_for_worker(),
        output: journal.put(&run.output)?,
        reports,
        media,
    })
}
