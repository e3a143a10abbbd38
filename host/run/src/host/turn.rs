//! One agent's turn, from its context package to its answer.

use std::sync::atomic::Ordering;
use std::time::Instant;

use ringfence_agent::{Cut, Outcome, Turn};
use ringfence_gate::Author;
use ringfence_journal::Stop;
use ringfence_record::{Answer, Assignment, Ending, Event, Job, OpenTurn, Part, Role, State};
use ringfence_repo::ObjectId;
use ringfence_runtime::agent;
use ringfence_workspace::{Prepared, Snapshot, Workspace, Workspaces};

use super::branches::keeper;
use super::steps::Steps;
use super::{Halt, Session};
use crate::inputs::{Briefing, put_json};
use crate::{Run, prompt};

impl Session {
    pub(super) fn turn(&mut self, run: &Run, assignment: Assignment) -> Result<Event, Halt> {
        let base = run.base_of(assignment.part);
        let gate = self.gate_on(run, base)?;
        let turn = match run.turn().cloned().filter(|turn| turn.prompt.is_some()) {
            Some(interrupted) => interrupted,
            None => self.begin_turn(run, assignment)?,
        };
        let (outcome, tree, left_out) = if assignment.job.role() == Role::Worker {
            let copy = self.workers_workspace(run, gate.prepared(), &turn)?;
            let outcome = self.drive_agent(run, &turn, &copy)?;
            let Snapshot { tree, left_out } = copy.snapshot()?;
            self.keep_unfinished(run, assignment, &outcome, tree)?;
            self.workspace = Some(((base, tree), copy));
            (outcome, tree, Author::Worker.left_out(&left_out))
        } else {
            // What any other role does to its files is thrown away.
            let copy = gate.prepared().copy(turn.workspace())?;
            (
                self.drive_agent(run, &turn, &copy)?,
                turn.workspace(),
                Vec::new(),
            )
        };
        match outcome {
            Outcome::Ended { answer } => self.read_answer(&turn, answer.as_deref(), tree, left_out),
            Outcome::CutShort(Cut::TimeUp)
                if assignment.job == Job::Spike && Instant::now() < self.deadline =>
            {
                let answer = Answer {
                    summary: "The spike ran out of its time.".into(),
                    ..Answer::default()
                };
                Ok(Event::Spiked { answer, tree })
            }
            Outcome::CutShort(Cut::Model(error)) => Err(error.into()),
            Outcome::CutShort(Cut::TimeUp) => Err(Halt::out_of_time()),
            Outcome::CutShort(Cut::Interrupted) => Err(Halt::Cut(Ending::Interrupted)),
            Outcome::CutShort(other) => Err(Halt::inconclusive(&other)),
            Outcome::Broke(breakdown) => {
                self.broke_down(assignment, breakdown.reason, &breakdown.tail)
            }
        }
    }

    /// Keeps work that no attempt will hold: a spike's, or that of a turn that did not come to its end.
    fn keep_unfinished(
        &self,
        run: &Run,
        Assignment { job, part, .. }: Assignment,
        outcome: &Outcome,
        tree: ObjectId,
    ) -> Result<(), Halt> {
        let name = match outcome {
            _ if job == Job::Spike => "spike",
            Outcome::Ended { .. } => return Ok(()),
            _ => "unfinished",
        };
        let host = &self.project.host;
        let commit = host
            .repo
            .commit_as_host(tree, run.base_of(part), "Unfinished work\n")?;
        host.repo.set_reference(&keeper(run, name), commit)?;

        // An outside agent's whole round is one action, and may be hours of paid work.
        let can_go_on = matches!(
            outcome,
            Outcome::CutShort(Cut::TimeUp | Cut::Model(_) | Cut::Interrupted)
        );
        let is_paused = self.recorder.journal.requested(&run.id)? == Some(Stop::Pause);
        if can_go_on && (is_paused || !host.interrupted.load(Ordering::Relaxed)) {
            self.recorder.record(Event::Salvaged { tree })?;
        }
        Ok(())
    }

    /// The workspace of the round before, or the one that an earlier host left.
    fn workers_workspace(
        &mut self,
        run: &Run,
        base: &Prepared,
        turn: &OpenTurn,
    ) -> Result<Workspace, Halt> {
        let (name, tree) = (run.id.to_string(), turn.workspace());
        let held = self.workspace.take();
        if let Some((_, copy)) = held.filter(|(holds, _)| *holds == (base.commit(), tree)) {
            return Ok(copy);
        }
        // Nothing that counts has been done on this base, so nothing is to be found again.
        let repo = &self.project.host.repo;
        if turn.steps.is_empty() && tree == repo.tree_of(base.commit())? {
            Workspaces::forget(repo, &name)?;
        }
        Ok(base.lasting(&name, tree)?)
    }

    /// Frees the worker's workspace, if no `resume` can need it after this ending and it holds no work
    /// that the commit lacks.
    pub(super) fn clear_up(&mut self, ending: &Ending) {
        let holds_more = self.recorder.view(|run| {
            let mut left_out = run.previous().into_iter().flat_map(|it| &it.left_out);
            left_out.any(|finding| finding.is_error())
        });
        if matches!(ending.state(), State::Ready | State::Failed) && !holds_more {
            self.workspace = None;
            // It is only a cache, and `gc` frees it too.
            _ = Workspaces::forget(&self.project.host.repo, &self.recorder.id.to_string());
        }
    }

    fn begin_turn(&self, run: &Run, assignment: Assignment) -> Result<OpenTurn, Halt> {
        let repo = &self.project.host.repo;
        let base = run.base_of(assignment.part);
        let spiked = run
            .spike
            .as_ref()
            .filter(|_| assignment.part == Part::Milestone(1))
            .map(|spike| spike.tree);
        let previous = run.previous().map(|attempt| attempt.tree);
        let tree = match assignment.job {
            Job::Work => previous.or(spiked),
            Job::Review(_) | Job::Coordinate => previous,
            Job::Plan | Job::Spike | Job::Split => None,
        };
        let second_try = run.turn().map(|turn| turn.tree);
        let tree = repo.tree_of(second_try.or(tree).unwrap_or(base))?;
        let prompt = prompt::Sources {
            project: &self.project,
            journal: &self.recorder.journal,
            run,
        }
        .package(assignment)?;
        // It quotes the repository's files and diffs, which are masked nowhere before this.
        let prompt = self.project.host.masker.text(&prompt);
        let member = self.crew.member(assignment.job.role());
        let briefing = Briefing {
            settings: member.settings.clone(),
            task: member.task(
                assignment.job.answers_as(),
                String::new(),
                run.is_escalated(),
            ),
        };
        self.recorder.record(Event::TurnBegan {
            assignment,
            agent: member.agent.source().name().into(),
            briefing: put_json(&self.recorder.journal, &briefing)?,
            prompt: self.recorder.journal.put(prompt.as_bytes())?,
            tree,
        })?;
        Ok(self.run().turn().cloned().expect("it has just begun"))
    }

    fn drive_agent(&self, run: &Run, turn: &OpenTurn, copy: &Workspace) -> Result<Outcome, Halt> {
        let Assignment { job, part, round } = turn.assignment;
        let (journal, member) = (&self.recorder.journal, self.crew.member(job.role()));
        let prompt = turn.prompt.as_ref().map(|prompt| journal.get(prompt));
        let prompt = prompt.transpose()?.unwrap_or_default();
        let mut earlier: Vec<agent::Event> = Vec::new();
        for (result, _) in &turn.steps {
            earlier.push(
                serde_json::from_slice(&journal.get(result)?)
                    .map_err(ringfence_journal::JournalError::from)?,
            );
        }
        let escalated = run.is_escalated();
        let time_box = run
            .start
            .spike
            .filter(|_| job == Job::Spike)
            .and_then(|time| Instant::now().checked_add(time));
        let deadline = time_box.map_or(self.deadline, |end| end.min(self.deadline));
        let commit = run.previous_commit().unwrap_or(run.base_of(part));
        let gateway = member
            .model(escalated)
            .map(|model| self.gateway(model, job.role(), commit, deadline))
            .transpose()?;
        let turn = Turn {
            plugin: &member.agent,
            settings: &member.settings,
            task: &member.task(
                job.answers_as(),
                String::from_utf8_lossy(&prompt).into(),
                escalated,
            ),
            round,
            workspace: copy,
            gateway: gateway.as_ref(),
            deadline,
            interrupted: &self.project.host.interrupted,
        };
        turn.drive(
            &earlier,
            &mut Steps {
                recorder: &self.recorder,
                workspace: (job.role() == Role::Worker).then_some(copy),
            },
        )
    }
}
