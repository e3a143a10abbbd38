//! Runs a project's commands on `HEAD`, and says what they found.

use ringfence_gate::{Gate, Options, Progress, Trial, Watch};
use ringfence_project::Project;

use crate::commands::gate::show_progress;
use crate::error::CliError;
use crate::terminal::last_lines;

/// The next gate or run finds all of it cached.
pub(super) fn run_all(project: &Project) -> Result<Gate, CliError> {
    let watch = Watch {
        progress: &|progress| {
            if !matches!(progress, Progress::Finished(_)) {
                show_progress(progress);
            }
        },
        deadline: None,
    };
    let head = project.host.repo.head()?;
    Ok(Gate::prepare(project, head, &Options::default(), watch)?)
}

pub(super) fn describe(
    Trial {
        run,
        counts,
        obstacle,
    }: Trial,
) -> Result<String, CliError> {
    if let Some(obstacle) = obstacle {
        let output = last_lines(&obstacle.output);
        return Err(CliError::inconclusive(obstacle.message)
            .cause(output)
            .hint(obstacle.hint));
    }
    Ok(match counts {
        Some([passed, failed, skipped]) => {
            format!("{passed} passed, {failed} failed, {skipped} skipped")
        }
        None => run.end.to_string(),
    })
}
