//! How mail changes a run, and when it can be delivered.

use crate::{
    Action, Answer, Assignment, Counsel, Draft, Ending, Job, Message, Outcome, Party, Power,
    Question, Role, Run, Step,
};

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
        if self.turn.is_some()
            || self.cut.is_some()
            || !self.inbox.is_empty()
            || !self.outbox.is_empty()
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
        match (&self.ending, &self.hold) {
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
        for message in self.outbox.iter().map(seal) {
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
        self.inbox.clear();
        let stuck = (answer.outcome == Outcome::Cannot && self.has_coordinator()).then(|| Draft {
            to: "coordinator".into(),
            text: format!("It cannot be done: {}", answer.summary),
            ..Draft::default()
        });
        let from = self.party();
        self.outbox.extend(
            answer
                .messages
                .iter()
                .cloned()
                .chain(stuck)
                .map(|draft| (from.clone(), draft)),
        );
    }

    pub(super) fn delivered(&mut self, messages: &[Message]) -> Option<()> {
        if !self.inbox.is_empty() {
            return None;
        }
        self.inbox = messages.into();
        if messages.first()?.to != Party::Coordinator
            && self
                .hold
                .take_if(|hold| matches!(hold, Ending::Cannot(_)))
                .is_some()
        {
            self.stage_under_way()?.decision = Some(Step::Fix);
        }
        Some(())
    }

    /// What a coordinator could not answer goes on to the person.
    pub(super) fn coordinated(&mut self, counsel: Option<&Counsel>) {
        let forward = |message: &Message| Draft {
            to: "person".into(),
            text: format!(
                "No answer was had to this message from {}: {}",
                message.from, message.text
            ),
            ..Draft::default()
        };
        let drafts = counsel.map_or_else(
            || self.inbox.iter().map(forward).collect(),
            |counsel| counsel.messages.clone(),
        );
        self.outbox
            .extend(drafts.into_iter().map(|draft| (Party::Coordinator, draft)));
        let commit = self.previous_commit();
        let question = counsel.and_then(|counsel| counsel.question.clone());
        self.asked
            .extend(question.map(|question| Question { commit, ..question }));
        self.inbox.clear();
        self.turn = None;
    }
}
