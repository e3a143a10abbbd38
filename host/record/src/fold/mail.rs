//! How mail changes a run, and when it can be delivered.

use super::apply::{Applied, NO_PART};
use crate::{
    Action, Answer, Assignment, CoordinatorAnswer, Draft, Ending, Job, Message, Outcome, Party,
    Phase, Power, Question, Role, Run, Step,
};

/// A run's messages and questions.
#[derive(Clone, Debug, Default)]
pub struct Mail {
    /// The messages that were delivered, until their reader's turn has ended.
    pub inbox: Vec<Message>,
    /// The messages of the last answer, each with its sender, until they are sent.
    pub(super) outbox: Vec<(Party, Draft)>,
    /// The coordinator's questions since a person last acted.
    pub(crate) asked: Vec<Question>,
}

impl Run {
    /// Its agents, as writers and readers of mail.
    pub fn party(&self) -> Party {
        Party::Order(self.start.order.id.clone())
    }

    /// Whether that role is filled.
    pub fn has_coordinator(&self) -> bool {
        self.start.roles.contains(&Role::Coordinator)
    }

    /// Whose mail can be delivered before this action. At most one delivery is open.
    pub fn readers_before(&self, action: &Action) -> Vec<Party> {
        if !self.phase.is_between_turns()
            || !self.mail.inbox.is_empty()
            || !self.mail.outbox.is_empty()
            || self.under_way().is_none()
        {
            return Vec::new();
        }
        let author_reads = match action {
            Action::Turn(Assignment { job, .. }) => matches!(job, Job::Plan | Job::Work),
            Action::End(Ending::Cannot(_)) => self.may_try_again(),
            _ => false,
        };
        let readers = [
            (self.has_coordinator(), Party::Coordinator),
            (author_reads, self.party()),
        ];
        readers
            .into_iter()
            .filter_map(|(reads, party)| reads.then_some(party))
            .collect()
    }

    /// News may answer a "cannot be done". It is no reason to go past the rounds, or past the stop list.
    fn may_try_again(&self) -> bool {
        let mut assumed = self
            .previous()
            .into_iter()
            .flat_map(|attempt| &attempt.answer.assumptions);
        self.rounds_left() > 0
            && !assumed.any(|assumed| self.start.stop_classes.contains(&assumed.class))
    }

    /// Whose mail would set it going again, now that it has ended.
    pub fn readers_awaited(&self) -> Vec<Party> {
        match (self.ending(), &self.hold) {
            (Some(ending @ Ending::Cannot(_)), Some(hold)) if ending == hold => {
                self.readers_before(&Action::End(hold.clone()))
            }
            _ => Vec::new(),
        }
    }

    /// The messages that wait to be sent, with their references pinned.
    ///
    /// One for an order that is not open may never be read, so the person gets a copy.
    pub fn sealed_outbox<E>(
        &self,
        is_open: impl Fn(&str) -> Result<bool, E>,
    ) -> Result<Vec<Message>, E> {
        let commit = self.previous_commit().unwrap_or(self.run_base.commit);
        let seal = |(from, draft): &(Party, Draft)| {
            let to = match Party::named(&draft.to) {
                Party::Coordinator if !self.has_coordinator() || *from == Party::Coordinator => {
                    Party::Person
                }
                Party::Order(_) if !self.start.delegated.contains(&Power::Mail) => Party::Person,
                to => to,
            };
            draft.seal(
                from.clone(),
                to,
                &self.start.order.id,
                commit,
                &self.id.to_string(),
            )
        };
        let mut messages = Vec::new();
        for message in self.mail.outbox.iter().map(seal) {
            if let Party::Order(reader) = &message.to
                && !is_open(reader)?
            {
                messages.push(Message {
                    id: format!("{}-copy", message.id),
                    to: Party::Person,
                    order: self.start.order.id.clone(),
                    text: format!(
                        "This was sent to `{reader}`, which is no open order: {}",
                        message.text
                    ),
                    ..message.clone()
                });
            }
            messages.push(message);
        }
        Ok(messages)
    }

    pub(super) fn wrote(&mut self, answer: &Answer) {
        self.mail.inbox.clear();
        let stuck = (answer.outcome == Outcome::Cannot && self.has_coordinator()).then(|| Draft {
            to: "coordinator".into(),
            text: format!("It cannot be done: {}", answer.summary),
            ..Draft::default()
        });
        let from = self.party();
        self.mail.outbox.extend(
            answer
                .messages
                .iter()
                .cloned()
                .chain(stuck)
                .map(|draft| (from.clone(), draft)),
        );
    }

    pub(super) fn delivered(&mut self, messages: &[Message]) -> Applied {
        self.under_way().ok_or(NO_PART)?;
        let first = messages.first().filter(|_| self.mail.inbox.is_empty());
        let first = first.ok_or("it is empty, or the last delivery is still unread")?;
        self.mail.inbox = messages.into();
        if first.to != Party::Coordinator
            && self
                .hold
                .take_if(|hold| matches!(hold, Ending::Cannot(_)))
                .is_some()
        {
            self.stage_under_way()?.decision = Some(Step::Fix);
        }
        Ok(())
    }

    /// What a coordinator could not answer goes on to the person.
    pub(super) fn coordinated(&mut self, counsel: Option<&CoordinatorAnswer>) {
        let forward = |message: &Message| Draft {
            to: "person".into(),
            text: format!(
                "No answer was had to this message from {}: {}",
                message.from, message.text
            ),
            ..Draft::default()
        };
        let drafts = counsel.map_or_else(
            || self.mail.inbox.iter().map(forward).collect(),
            |counsel| counsel.messages.clone(),
        );
        self.mail
            .outbox
            .extend(drafts.into_iter().map(|draft| (Party::Coordinator, draft)));
        let commit = self.previous_commit();
        let question = counsel.and_then(|counsel| counsel.question.clone());
        self.mail
            .asked
            .extend(question.map(|question| Question { commit, ..question }));
        self.mail.inbox.clear();
        self.phase = Phase::BetweenTurns;
    }
}
