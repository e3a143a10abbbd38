//! One agent's turn, from its context package to its answer.

use std::sync::atomic::Ordering;
use std::time::Instant;

use ringfence_agent::{Cut, Intent, Observer, Outcome, Performed, Turn};
use ringfence_gateway::CallError;
use ringfence_journal::Stop;
use ringfence_repo::{Entry, Mode, ObjectId};
use ringfence_runtime::{Role, agent};
use ringfence_workspace::{Prepared, Workspace, Workspaces};

use super::judge::keeper;
use super::{Halt, Recorder, Session, last_lines};
use crate::prompt::{self, PLAN_PATH};
use crate::record::{
    Answer, Assignment, Briefing, Counsel, Ending, Event, Job, OpenTurn, Part, Review, State,
    put_json, role_name,
};
use crate::{Run, RunError};

impl Session {
    pub(super) fn turn(&mut self, run: &Run, assignment: Assignment) -> Result<Event, Halt> {
        let base = run.base_of(assignment.part);
        let gate = self.gate_on(run, base)?;
        let turn = match run.turn.clone().filter(|turn| turn.prompt.is_some()) {
            Some(interrupted) => interrupted,
            None => self.begin_turn(run, assignment)?,
        };
        let writes_code = assignment.job.role() == Role::Worker;
        let copy = match writes_code {
            true => self.workers_workspace(run, gate.prepared(), &turn)?,
            false => gate.prepared().copy(turn.workspace())?,
        };
        let outcome = self.drive_agent(run, &turn, &copy)?;
        let tree = if writes_code {
            copy.snapshot()?.tree
        } else {
            turn.workspace()
        };
        if writes_code {
            let is_spike = assignment.job == Job::Spike;
            if is_spike || !matches!(outcome, Outcome::Ended { .. }) {
                let repo = &self.project.host.repo;
                let unfinished = repo.commit_as_host(tree, base, "Unfinished work\n")?;
                repo.set_reference(
                    &keeper(run, if is_spike { "spike" } else { "unfinished" }),
                    unfinished,
                )?;
            }
            // An outside agent's whole round is one action, and may be hours of paid work.
            let is_paused = self.recorder.journal.requested(&run.id)? == Some(Stop::Pause);
            let is_wanted = is_paused || !self.project.host.interrupted.load(Ordering::Relaxed);
            if is_wanted
                && matches!(
                    &outcome,
                    Outcome::CutShort(Cut::TimeUp | Cut::Model(_) | Cut::Interrupted)
                )
            {
                self.recorder.record(Event::Salvaged { tree })?;
            }
            self.workspace = Some(((base, tree), copy));
        }
        match outcome {
            Outcome::Ended { answer } => self.read_answer(&turn, answer.as_deref(), tree),
            Outcome::CutShort(Cut::TimeUp | Cut::Model(CallError::OutOfTime))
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

    /// Frees the worker's workspace, if no `resume` can need it after this ending.
    pub(super) fn clear_up(&mut self, ending: &Ending) {
        if let State::Ready | State::Failed = ending.state() {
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
        let tree = repo.tree_of(
            run.turn
                .as_ref()
                .map(|again| again.tree)
                .or(tree)
                .unwrap_or(base),
        )?;
        let prompt = prompt::Sources {
            project: &self.project,
            journal: &self.recorder.journal,
            run,
        }
        .package(assignment)?;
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
        Ok(self.run().turn.expect("it has just begun"))
    }

    fn drive_agent(&self, run: &Run, turn: &OpenTurn, copy: &Workspace) -> Result<Outcome, Halt> {
        let Assignment { job, part, round } = turn.assignment;
        let (journal, member) = (&self.recorder.journal, self.crew.member(job.role()));
        let prompt = turn
            .prompt
            .iter()
            .map(|prompt| journal.get(prompt))
            .next()
            .transpose()?
            .unwrap_or_default();
        let mut earlier: Vec<agent::Event> = Vec::new();
        for (result, _) in &turn.steps {
            earlier.push(
                serde_json::from_slice(&journal.get(result)?)
                    .map_err(|_| RunError::OutOfTurn(run.id.clone()))?,
            );
        }
        let escalated = run.is_escalated();
        let time_box = run
            .start
            .spike
            .filter(|_| job == Job::Spike)
            .and_then(|time| Instant::now().checked_add(time));
        let deadline = time_box.map_or(self.deadline, |end| end.min(self.deadline));
        let commit = run
            .previous()
            .and_then(|attempt| attempt.commit)
            .unwrap_or(run.base_of(part));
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

    /// An answer that is not valid is sent back once, and takes no round.
    fn read_answer(
        &self,
        turn: &OpenTurn,
        text: Option<&str>,
        tree: ObjectId,
    ) -> Result<Event, Halt> {
        let run = self.run();
        let event = match turn.assignment.job {
            Job::Work => Answer::of_worker(text).map(|answer| Event::Authored { answer, tree }),
            Job::Spike => Answer::of_worker(text).map(|answer| Event::Spiked { answer, tree }),
            Job::Review(by) => {
                Review::read(text).map(|said| Event::Reviewed(self.review(&run, by, said)))
            }
            Job::Coordinate => Counsel::read(text).map(|counsel| Event::Coordinated {
                counsel: Some(counsel),
            }),
            Job::Split => Answer::of_planner(text).and_then(|answer| split(&run, answer)),
            Job::Plan => match Answer::of_planner(text) {
                Ok(answer) => Ok(Event::Authored {
                    tree: self.plan_tree(&run, &answer)?,
                    answer,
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
    fn plan_tree(&self, run: &Run, answer: &Answer) -> Result<ObjectId, Halt> {
        let repo = &self.project.host.repo;
        let id = repo.store(prompt::plan_document(answer).as_bytes())?;
        Ok(repo.edited(
            run.footing.commit,
            &[(
                PLAN_PATH.into(),
                Some(Entry {
                    mode: Mode::File,
                    id,
                }),
            )],
        )?)
    }

    fn broke_down(
        &self,
        assignment: Assignment,
        reason: String,
        output: &str,
    ) -> Result<Event, Halt> {
        let ending = Ending::Inconclusive(format!(
            "the {} broke down: {reason}{}",
            role_name(assignment.job.role()),
            last_lines(output.as_bytes())
        ));
        self.recorder.record(Event::BrokeDown {
            reason,
            output: self.recorder.journal.put(output.as_bytes())?,
        })?;
        Err(Halt::Cut(ending))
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

/// Journals each action, and the worker's workspace after it, which is all that `resume` needs.
struct Steps<'a> {
    recorder: &'a Recorder,
    workspace: Option<&'a Workspace>,
}

impl Observer for Steps<'_> {
    type Error = Halt;

    fn before(&mut self, number: usize, intent: &Intent) -> Result<(), Halt> {
        Ok(self.recorder.record(Event::Acting {
            number,
            intent: intent.clone(),
        })?)
    }

    fn after(&mut self, performed: &Performed) -> Result<(), Halt> {
        let result = serde_json::to_vec(&performed.event).expect("an event is plain data");
        let changed = self.workspace.filter(|_| performed.changed);
        let tree = changed.map(|workspace| match workspace.snapshot() {
            Ok(snapshot) => Ok(Some(snapshot.tree)),
            // A workspace may be unfit to commit for a while. What counts is how the turn leaves it.
            Err(_) => workspace.require_room().map(|()| None),
        });
        let tree = tree
            .transpose()
            .map_err(|error| Halt::inconclusive(&error))?;
        Ok(self.recorder.record(Event::Acted {
            result: self.recorder.journal.put(&result)?,
            is_reply: matches!(performed.event, agent::Event::Replied(_)),
            fuel: performed.fuel,
            tree: tree.flatten(),
        })?)
    }

    fn abandoned(&mut self, output: &[u8]) -> Result<(), Halt> {
        Ok(self.recorder.abandoned("agent", output)?)
    }
}
