//! Adding to an attempt's verdict what its commit lacks of the workspace.

use ringfence_gate::Author;
use ringfence_record::{Event, Part};

use super::{Halt, Session};
use crate::Run;

impl Session {
    /// Puts the attempt under way through the gates, and judges its snapshot too.
    pub(super) fn judge_with_snapshot(&mut self, run: &Run, part: Part) -> Result<Event, Halt> {
        let mut event = self.judge(run, part)?;
        if let (Event::Gated(gated), Some(attempt), Part::Milestone(_)) =
            (&mut event, run.previous(), part)
        {
            // What a person committed is theirs to decide.
            let author = match attempt.amended {
                true => Author::Person,
                false => Author::Worker,
            };
            let (repo, sides) = (&self.project.host.repo, (attempt.base, attempt.tree));
            author.judge_snapshot(repo, sides, &attempt.left_out, &mut gated.report)?;
        }
        Ok(event)
    }
}
