//! Turning an agent's answer, or its breaking down, into an event.

use ringfence_check::Finding;
use ringfence_record::{
    Answer, Assignment, CoordinatorAnswer, Ending, Event, Job, OpenTurn, Outcome, Part, Review,
    role_name,
};
use ringfence_repo::{Entry, Mode, ObjectId};
use ringfence_workspace::Workspace;

use super::{ActionError, Session, last_lines};
use crate::Run;
use crate::prompt::{self, PLAN_PATH};

/// The most bytes that are kept of an agent's reason for breaking down, and of its output.
const BREAKDOWN_BYTES: usize = 4_000;

impl Session {
    /// An answer that is not valid is sent back once, and takes no round. `copy` is the workspace of
    /// any role but the worker.
    pub(super) fn read_answer(
        &self,
        turn: &OpenTurn,
        text: Option<&str>,
        tree: ObjectId,
        left_out: Vec<Finding>,
        copy: Option<&Workspace>,
    ) -> Result<Event, ActionError> {
        let with_files = self.gate.as_ref().map(|(_, gate)| gate).zip(copy);
        let run = self.run();
        let event = match turn.assignment.job {
            Job::Work => Answer::of_worker(text).map(|answer| Event::Authored {
                answer,
                tree,
                left_out,
            }),
            Job::Spike => Answer::of_worker(text).map(|answer| Event::Spiked { answer, tree }),
            Job::Strengthen => Answer::of_worker(text).map(|answer| Event::Strengthened {
                answer: Some(answer),
                tree,
                left_out,
            }),
            Job::Test => match (Answer::of_worker(text), with_files) {
                (Ok(answer), _) if answer.outcome == Outcome::Cannot => Ok(Event::Ended {
                    ending: Ending::Cannot(answer.summary),
                }),
                (Ok(answer), Some((gate, copy))) => (self
                    .testers_tests(&run, gate, copy, &answer)?)
                .map(|it| Event::Tested(it.into())),
                (answer, _) => Err(answer.err().unwrap_or_default()),
            },
            Job::Review(by) => match (
                Review::read(text).map(|said| self.review(&run, by, said)),
                with_files,
            ) {
                (Ok(review), Some((gate, copy))) if turn.assignment.part != Part::Plan => Ok(
                    Event::Reviewed(self.with_counter_example(&run, gate, copy, review)?),
                ),
                (review, _) => review.map(Event::Reviewed),
            },
            Job::Coordinate => CoordinatorAnswer::read(text).map(|counsel| Event::Coordinated {
                counsel: Some(counsel),
            }),
            Job::Split => Answer::of_planner(text).and_then(|answer| split(&run, answer)),
            Job::Plan => match Answer::of_planner(text) {
                Ok(answer) => Ok(Event::Authored {
                    tree: self.plan_tree(&run, &answer)?,
                    answer,
                    left_out,
                }),
                Err(reason) => Err(reason),
            },
        };
        match event {
            Ok(event) => Ok(event),
            Err(reason) if turn.misanswer.is_none() => Ok(Event::Misanswered { reason }),
            Err(reason) => self.broke_down(
                turn.assignment,
                format!("its answer is not valid: {reason}"),
                text.unwrap_or_default(),
            ),
        }
    }

    /// The base with the plan as a document, so that a plan is checked, reviewed and compared as code is.
    fn plan_tree(&self, run: &Run, answer: &Answer) -> Result<ObjectId, ActionError> {
        let repo = &self.project.host.repo;
        let document = prompt::plan_document(answer);
        let id = repo.store(self.project.host.masker.text(&document).as_bytes())?;
        let document = Entry {
            mode: Mode::File,
            id,
        };
        Ok(repo.edited(run.run_base.commit, &[(PLAN_PATH.into(), Some(document))])?)
    }

    pub(super) fn broke_down(
        &self,
        assignment: Assignment,
        reason: String,
        output: &str,
    ) -> Result<Event, ActionError> {
        // Masking comes first, since a secret that was cut short could no longer be told.
        let masker = self.recorder.journal.masker();
        let (reason, output) = (masker.text(&reason), masker.output(output.as_bytes()));
        let reason = reason[..reason.floor_char_boundary(BREAKDOWN_BYTES)].to_owned();
        let output =
            &output[output.ceil_char_boundary(output.len().saturating_sub(BREAKDOWN_BYTES))..];
        let ending = Ending::Inconclusive(format!(
            "the {} broke down: {reason}{}",
            role_name(assignment.job.role()),
            last_lines(output.as_bytes())
        ));
        self.recorder.record(Event::BrokeDown {
            reason,
            output: self.recorder.journal.put(output.as_bytes())?,
        })?;
        Err(ActionError::Cut(ending))
    }
}

/// Only a person reduces an order's scope, so the pieces must prove all that the whole had to.
fn split(run: &Run, answer: Answer) -> Result<Event, String> {
    if answer.milestones.is_empty() {
        return Ok(Event::Ended {
            ending: Ending::Cannot(answer.summary),
        });
    }
    let pieces = &answer.milestones;
    let is_kept = |glob: &&String| {
        pieces
            .iter()
            .any(|piece| piece.proves().any(|kept| kept == *glob))
    };
    if let Some(dropped) = run
        .under_way()
        .and_then(|(_, stage)| stage.goal.proves().find(|glob| !is_kept(glob)))
    {
        return Err(format!(
            "no new milestone proves `{dropped}`, and only a person may drop a criterion"
        ));
    }
    if pieces.iter().any(|piece| {
        piece.criteria.is_empty() || piece.criteria.iter().any(|each| each.proves.is_empty())
    }) {
        return Err("every milestone needs criteria, and every criterion its `proves`".into());
    }
    Ok(Event::Split { answer })
}
