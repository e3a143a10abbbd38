//! The order's document of four parts, each under its author's name.

use ringfence_record::{Event, Opinion, Part, Review, Role, role_name};

use super::{BriefSource, Piece};
use crate::describe;
use crate::document::{Item, Mark, Section};
use crate::figures::count;

/// The most uncommitted paths that are named.
const MAX_PATHS: usize = 10;

impl BriefSource<'_> {
    pub(super) fn ticket(&self) -> Section {
        let order = &self.run.start.order;
        let mut author = match order.path.as_ref().and_then(|path| path.file_name()) {
            Some(name) => format!("a person, in `{}`", name.display()),
            None => "a person, on the command line".into(),
        };
        author.extend(
            self.author(Role::Planner)
                .map(|planner| format!("; planned by {planner}")),
        );
        let mut section = Section::new("Ticket").by(author);
        section.quote(&order.text);
        if let Some(plan) = &self.run.plan {
            let proposed = self
                .run
                .kept(plan)
                .into_iter()
                .flat_map(|attempt| &attempt.answer.milestones);
            let agreed = self.run.milestones.iter().map(|stage| &stage.goal);
            let goals = agreed.chain(proposed.filter(|_| self.run.milestones.is_empty()));
            section.group(
                "The plan",
                goals.zip(1..).map(|(goal, number)| {
                    let item = Mark::Plain.item(format!("Milestone {number}: {}", goal.title));
                    goal.criteria
                        .iter()
                        .zip(1..)
                        .fold(item, |item, (criterion, index)| {
                            item.with(&format!("{number}.{index}"), &criterion.text)
                        })
                }),
            );
        }
        section
    }

    pub(super) fn implementation_note(&self) -> Section {
        let Some(worker) = self.author(Role::Worker) else {
            return Section::new("Implementation note")
                .by("nobody")
                .or("No work has begun.");
        };
        let mut section =
            Section::new("Implementation note").by(format!("{worker}; its own word, and no proof"));
        if let Some(spike) = self
            .run
            .spike
            .as_ref()
            .filter(|spike| !spike.answer.summary.is_empty())
        {
            section.heading("The spike");
            section.quote(&spike.answer.summary);
        }
        for piece in &self.pieces {
            let Some(answer) = piece
                .attempt
                .map(|attempt| &attempt.answer)
                .filter(|answer| !answer.summary.is_empty())
            else {
                continue;
            };
            if self.pieces.len() > 1 {
                section.heading(self.about(piece.part, &piece.stage.goal.title));
            }
            section.quote(&answer.summary);
            if !answer.approach.is_empty() {
                section.text(format!("Its change of approach: {}", answer.approach));
            }
        }
        section.or("The worker left no note.")
    }

    pub(super) fn review(&self) -> Section {
        let reviews: Vec<_> = self
            .run
            .stages()
            .flat_map(|(part, stage)| stage.reviews().into_iter().map(move |it| (part, it)))
            .collect();
        let has_reviewed = |role: &Role| reviews.iter().any(|(_, review)| review.by == *role);
        let authors: Vec<_> = [Role::Reviewer, Role::Planner]
            .into_iter()
            .filter(has_reviewed)
            .filter_map(|role| self.author(role))
            .collect();
        let mut section = Section::new("Review").by(if authors.is_empty() {
            "nobody".into()
        } else {
            authors.join(" and ")
        });
        section.list(
            reviews
                .into_iter()
                .map(|(part, review)| self.reviewed(part, review)),
        );
        section.or("No reviewer has read it.")
    }

    fn reviewed(&self, part: Part, review: &Review) -> Item {
        let mark = match review.opinion {
            Opinion::Approve => Mark::Pass,
            Opinion::Reject => Mark::Fail,
            Opinion::Inconclusive => Mark::Unsure,
        };
        let opinion = describe::opinion(review.opinion);
        let what = if part == Part::Plan {
            "the plan"
        } else {
            "commit"
        };
        let text = format!(
            "the {} {opinion} {what} `{}`",
            role_name(review.by),
            review.commit.short()
        );
        let item = mark
            .item(self.about(part, text))
            .with("model", review.model.clone().unwrap_or_default());
        let item = item.with("because", review.reason.clone().unwrap_or_default());
        review
            .findings
            .iter()
            .fold(item, |item, it| item.with("finding", it.to_string()))
    }

    pub(super) fn handoff(&self) -> Section {
        let start = &self.run.start;
        let mut section =
            Section::new("Handoff").by(format!("ringfence {}, from the journal", start.version));
        let branch = start
            .target
            .as_ref()
            .map(|branch| format!(" of `{branch}`"))
            .unwrap_or_default();
        section.text(format!(
            "Run `{}` started from `{}`{branch}.",
            self.run.id,
            start.base.short()
        ));
        let milestones = self.pieces.iter().filter(|piece| piece.part != Part::Plan);
        section.list(milestones.map(|piece| self.whereabouts(piece)));
        if !start.left_out.is_empty() {
            let named = start.left_out[..start.left_out.len().min(MAX_PATHS)].join("`, `");
            let more = if start.left_out.len() > MAX_PATHS {
                " and others"
            } else {
                ""
            };
            section.text(format!(
                "It did not see the uncommitted changes to `{named}`{more}."
            ));
        }
        section
    }

    /// Where a milestone's work is, and what has become of it.
    fn whereabouts(&self, piece: &Piece) -> Item {
        let stage = piece.stage;
        let state = match stage.finished() {
            Some(_) => "finished",
            None => "unfinished",
        };
        let place = piece
            .commit()
            .map_or("there is no commit".into(), |commit| {
                let (branch, rounds) =
                    (self.run.branch(piece.part), count(stage.rounds(), "round"));
                format!("`{}` on `{branch}`, after {rounds}", commit.short())
            });
        let landed = stage.landed.as_ref();
        let accepted = landed.map(|(branch, it)| format!("as `{}` on `{branch}`", it.short()));
        let reverted = stage.reverted.map(|it| format!("by `{}`", it.short()));
        Mark::Plain
            .item(self.about(piece.part, &stage.goal.title))
            .with(state, place)
            .with("accepted", accepted.unwrap_or_default())
            .with("reverted", reverted.unwrap_or_default())
    }

    /// A role's agent, and the models that answered it. Absent if it had no turn.
    fn author(&self, role: Role) -> Option<String> {
        let agent = self.events().find_map(|event| match event {
            Event::TurnBegan {
                assignment, agent, ..
            } if assignment.job.role() == role => Some(agent),
            _ => None,
        })?;
        let models: String = self
            .run
            .history
            .responding_models
            .iter()
            .filter(|responder| responder.role == role)
            .map(|responder| format!(", model `{}`", responder.answered_by))
            .collect();
        Some(format!("the {} (agent `{agent}`{models})", role_name(role)))
    }
}
