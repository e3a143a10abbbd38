//! A person's own mail. Sending takes no lock, so it works while a run is going.

use std::slice;

use ringfence_journal::{Journal, JournalError, Post, StoredMessage};
use ringfence_project::Host;
use ringfence_record::{Draft, Message, Party};

use super::require_undecided;
use crate::{Result, Run, RunError};

/// Queues a message about a run, with its files pinned to `HEAD`. Returns it, and whether it is new.
///
/// It also settles what that order has told the person, as far as they have seen it.
pub fn send(
    host: &Host,
    journal: &Journal,
    run: &Run,
    to: Party,
    draft: &Draft,
) -> Result<(Message, bool)> {
    require_undecided(run, journal)?;
    Draft::check_all(slice::from_ref(draft)).map_err(RunError::Unsendable)?;
    if to == Party::Coordinator && !run.has_coordinator() {
        return Err(RunError::Unsendable(
            "the run's configuration has no `[roles.coordinator]`".into(),
        ));
    }
    let (order, head) = (&run.start.order.id, host.repo.head()?);
    let about = journal.mail_about::<Message>(order)?;
    // Without an id, the same words count as a repeat until they have been read.
    let read = about
        .iter()
        .filter(|letter| letter.message.to == to && letter.handled.is_some());
    let scope = format!(
        "{} {}",
        run.id,
        if draft.id.is_some() { 0 } else { read.count() }
    );
    let message = draft.seal(Party::Person, to, order, head, &scope);
    let message = host.masker.record(message).map_err(JournalError::from)?;
    for reference in &message.references {
        if !matches!(host.repo.read(head, &reference.path), Ok(Some(_))) {
            return Err(RunError::Unsendable(format!(
                "HEAD has no file `{}`",
                reference.path
            )));
        }
    }
    let seen = about.into_iter().filter(|letter| {
        letter.message.to == Party::Person && letter.delivered.is_some() && letter.handled.is_none()
    });
    let answered: Vec<_> = seen.map(|letter| letter.message).collect();
    let new = journal.post(&Post {
        queued: slice::from_ref(&message),
        handled: &answered,
        ..Post::default()
    })?;
    Ok((message, new > 0))
}

/// The messages from, to or about an order, or all. Those for the person count as delivered from now on.
pub fn read_mail(journal: &Journal, order: Option<&str>) -> Result<Vec<StoredMessage<Message>>> {
    let mut letters: Vec<StoredMessage<Message>> = journal.mail()?;
    letters.retain(|StoredMessage { message, .. }| {
        order.is_none_or(|order| {
            message.order == order || message.from == Party::Order(order.into())
        })
    });
    let new = letters
        .iter()
        .filter(|letter| letter.message.to == Party::Person && letter.delivered.is_none());
    let new: Vec<_> = new.map(|letter| letter.message.clone()).collect();
    if !new.is_empty() {
        journal.post(&Post {
            delivered: &new,
            ..Post::default()
        })?;
    }
    Ok(letters)
}
