//! The parts of a package that tell of earlier turns.

use ringfence_record::{Attempt, CommandRecord, Part, Step, finding_line};

use super::page::Page;
use super::{PLAN_PATH, Sources};
use crate::Result;

/// The most findings that are listed. Past that, the first ones have to be fixed anyway.
pub(super) const MAX_FINDINGS: usize = 200;

impl Sources<'_> {
    /// The author's last attempt, and all that was said against it.
    pub(super) fn last_attempt(&self, page: &mut Page) -> Result<()> {
        let Some(((part, stage), attempt)) = self.run.under_way().zip(self.run.previous()) else {
            return Ok(());
        };
        page.heading("The last attempt");
        if part != Part::Plan {
            page.text("Your workspace holds it. It is this change to the base:");
        }
        self.content(page, part, attempt)?;
        match &attempt.installed {
            Some(_) if attempt.is_unfinished => {
                page.text("The dependencies that it names are installed now, and the lock files are up to date. Go on with the work.");
            }
            Some(installed) if !installed.works => self.outputs(page, installed.commands.iter())?,
            _ => {}
        }
        if attempt.amended {
            page.text("It includes commits that the person made. Keep their changes.");
        }
        if attempt.carried && !attempt.is_unfinished && !self.run.run_base.under.is_empty() {
            page.text(format_args!(
                "The base now holds the proven work of {}, and yours must pass together with it.",
                self.run.run_base.under.join(", ")
            ));
        }
        page.section("It conflicts with its new base here. Where both sides are text, they stand between markers", &attempt.conflicts);
        self.objections(page, attempt)?;
        let noted = attempt.left_out.iter().filter(|it| !it.is_error());
        page.section("What was left out of it", noted.map(finding_line));
        if stage.decision == Some(Step::ChangeApproach) {
            page.heading("Change your approach").text(
                "The same kind of failure has come back, so more of the same will not do. Find the cause afresh, \
                 and state in your answer, as `\"approach\"`, what you do differently.",
            );
        }
        Ok(())
    }

    /// The finished milestones of a plan that was sent back.
    pub(super) fn shelved(&self, page: &mut Page) {
        let finished = self.run.shelved.iter().filter_map(|stage| {
            Some(format!(
                "{}: {}",
                stage.goal.title,
                stage.finished()?.answer.summary
            ))
        });
        let heading = "Milestones that are built already. Where the person's words do not bear on one, \
                       list it under the same title with `\"keep\": true`, and its work is kept";
        page.section(heading, finished);
    }

    pub(super) fn ask_for_spike(&self, page: &mut Page) -> Result<()> {
        let time = humantime::format_duration(self.run.start.spike.unwrap_or_default());
        page.heading("This turn is a spike").text(format_args!(
            "You have {time}. Take the smallest effect of this plan that a user could see, and make it work from \
             input to output. Say in your summary what you learned. The first milestone starts from your code."
        ));
        self.run
            .previous()
            .map_or(Ok(()), |plan| self.content(page, Part::Plan, plan))
    }

    pub(super) fn spike(&self, page: &mut Page, is_of_use: bool) -> Result<()> {
        if let Some(spike) = self.run.spike.as_ref().filter(|_| is_of_use) {
            page.heading("A spike tried the plan out")
                .text(&spike.answer.summary);
            page.verbatim(
                &self
                    .project
                    .host
                    .repo
                    .patch(self.run.run_base.commit, spike.tree)?,
            );
        }
        Ok(())
    }

    pub(super) fn ask_for_split(&self, page: &mut Page) -> Result<()> {
        page.heading("Cut this milestone smaller").text(
            "Its rounds have run out. Answer with the milestones that replace it, and no others. Together they \
             must keep every glob under its criteria. The last attempt was this:",
        );
        let Some((part, attempt)) = self
            .run
            .under_way()
            .map(|(part, _)| part)
            .zip(self.run.previous())
        else {
            return Ok(());
        };
        self.content(page, part, attempt)?;
        self.objections(page, attempt)
    }

    /// What a reviewer reads: the whole the first time, and then only what has changed.
    pub(super) fn evidence(&self, page: &mut Page, part: Part) -> Result<()> {
        let Some(((_, stage), attempt)) = self.run.under_way().zip(self.run.previous()) else {
            return Ok(());
        };
        let answered = |earlier: &&Attempt| {
            earlier
                .review
                .as_ref()
                .is_some_and(|review| review.reason.is_none())
        };
        match stage
            .attempts
            .iter()
            .filter(|earlier| earlier.base == attempt.base)
            .rfind(answered)
        {
            Some(reviewed) => {
                let open = reviewed.review.iter().flat_map(|review| &review.findings);
                page.section("The open findings of the last review", open);
                page.heading("What has changed since the last review")
                    .text("Judge this difference, and whether it settles those findings.");
                page.verbatim(&self.project.host.repo.patch(reviewed.tree, attempt.tree)?);
            }
            None => {
                page.heading(if part == Part::Plan {
                    "The plan"
                } else {
                    "The change"
                });
                self.content(page, part, attempt)?;
                self.spike(page, part == Part::Plan)?;
            }
        }
        let Some(gated) = &attempt.gated else {
            return Ok(());
        };
        page.section(
            "Tests that fail without the change and pass with it",
            gated.red_to_green.iter().map(|test| &test.id),
        );
        page.section(
            "What the gates noted",
            gated
                .report
                .findings
                .iter()
                .take(MAX_FINDINGS)
                .map(finding_line),
        );
        self.outputs(page, gated.commands.iter())
    }

    pub(super) fn content(&self, page: &mut Page, part: Part, attempt: &Attempt) -> Result<()> {
        let repo = &self.project.host.repo;
        match part {
            Part::Plan => page.verbatim(&repo.read(attempt.tree, PLAN_PATH)?.unwrap_or_default()),
            Part::Milestone(_) => page.verbatim(&repo.patch(attempt.base, attempt.tree)?),
        };
        Ok(())
    }

    fn objections(&self, page: &mut Page, attempt: &Attempt) -> Result<()> {
        if let Some(gated) = &attempt.gated {
            page.section(
                "Why the gates refused it",
                gated.errors().take(MAX_FINDINGS).map(finding_line),
            );
            self.outputs(
                page,
                gated
                    .commands
                    .iter()
                    .filter(|command| !command.end.is_success()),
            )?;
        }
        page.section(
            "What the reviewer found",
            attempt.review.iter().flat_map(|review| &review.findings),
        );
        Ok(())
    }

    fn outputs<'a>(
        &self,
        page: &mut Page,
        commands: impl Iterator<Item = &'a CommandRecord>,
    ) -> Result<()> {
        for command in commands.filter(|command| command.shareable) {
            page.heading(format_args!(
                "`{}` {}: {}",
                command.name,
                command.purpose.phrase(),
                command.end
            ));
            page.verbatim(&self.journal.get(&command.output)?);
        }
        Ok(())
    }
}
