//! What each order has spent, and the reservations that keep it within its budget.

use std::time::Duration;

use rusqlite::{Connection, Row, params};
use serde::Serialize;

use crate::database::{millis, stored};
use crate::{Amount, Journal, Raise, Result, RunId, events};

/// What has been used. A call that was never settled counts at its worst case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    /// On model calls.
    pub amount: Amount,
    /// While a host was at work.
    pub time: Duration,
}

/// A reservation that can be settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

const THIS_RUN: &str = "runs.id = ?1";
const SAME_ACCOUNT: &str = "account = (SELECT account FROM runs WHERE id = ?1)";
const UNDECIDED: &str = "(open OR runs.id = ?1)";

impl Journal {
    /// What one run has used.
    pub fn spent_by_run(&self, run: &RunId) -> Result<Spent> {
        self.read(|database| spent(database, run, THIS_RUN))
    }

    /// What all runs that share this run's budget have used.
    pub fn spent_by_order(&self, run: &RunId) -> Result<Spent> {
        self.read(|database| spent(database, run, SAME_ACCOUNT))
    }

    /// Sets an amount aside before a call. `choose` sees what the order has spent and picks the
    /// amount, or none; no other reservation, in any process, comes between its look and the charge.
    pub fn reserve(
        &self,
        run: &RunId,
        choose: impl FnOnce(Spent) -> Option<Amount>,
    ) -> Result<Option<Ticket>> {
        self.charge(run, |database| {
            Ok(choose(spent(database, run, SAME_ACCOUNT)?))
        })
    }

    /// As [`reserve`](Self::reserve). `choose` also sees what all undecided orders have spent together.
    pub fn reserve_shared(
        &self,
        run: &RunId,
        choose: impl FnOnce(Spent, Amount) -> Option<Amount>,
    ) -> Result<Option<Ticket>> {
        self.charge(run, |database| {
            Ok(choose(
                spent(database, run, SAME_ACCOUNT)?,
                spent(database, run, UNDECIDED)?.amount,
            ))
        })
    }

    /// What this run and all orders that are neither accepted nor rejected have used.
    pub fn spent_by_undecided(&self, run: &RunId) -> Result<Spent> {
        self.read(|database| spent(database, run, UNDECIDED))
    }

    fn charge(
        &self,
        run: &RunId,
        choose: impl FnOnce(&Connection) -> Result<Option<Amount>>,
    ) -> Result<Option<Ticket>> {
        self.write(|database| {
            let Some(amount) = choose(database)? else {
                return Ok(None);
            };
            let [nano_usd, input, output] = columns(amount);
            database
                .prepare_cached("INSERT INTO charges VALUES (NULL, ?, ?, ?, ?)")?
                .execute(params![run.0, nano_usd, input, output])?;
            Ok(Some(Ticket(database.last_insert_rowid().unsigned_abs())))
        })
    }

    /// Replaces a reservation with what the call cost, together with the event that says so.
    pub fn settle(
        &self,
        run: &RunId,
        ticket: Ticket,
        cost: Amount,
        event: &impl Serialize,
    ) -> Result<()> {
        let [nano_usd, input, output] = columns(cost);
        self.write(|database| {
            database
                .prepare_cached("UPDATE charges SET nano_usd = ?, input_tokens = ?, output_tokens = ? WHERE id = ?")?
                .execute([nano_usd, input, output, stored(ticket.0)])?;
            events::append(database, run, event)
        })
    }

    /// Counts time that a host spent on a run.
    pub fn add_time(&self, run: &RunId, time: Duration) -> Result<()> {
        let add = "UPDATE runs SET running_ms = running_ms + ? WHERE id = ?";
        self.write(|database| {
            Ok(database
                .execute(add, params![millis(time), run.0])
                .map(drop)?)
        })
    }

    /// Raises the budget that a run draws on, together with the event that says so.
    pub fn raise(&self, run: &RunId, raise: Raise, event: &impl Serialize) -> Result<()> {
        self.write(|database| {
            database.execute(
                "UPDATE accounts SET raised_nano_usd = MAX(raised_nano_usd, ?2),
                    raised_tokens = MAX(raised_tokens, ?3), raised_ms = MAX(raised_ms, ?4)
                 WHERE id = (SELECT account FROM runs WHERE id = ?1)",
                params![
                    run.0,
                    stored(raise.nano_usd),
                    stored(raise.tokens),
                    millis(raise.time)
                ],
            )?;
            events::append(database, run, event)
        })
    }

    /// The highest limits that a person has set for the budget that a run draws on.
    pub fn raised(&self, run: &RunId) -> Result<Raise> {
        let query = "SELECT raised_nano_usd, raised_tokens, raised_ms FROM accounts
                     WHERE id = (SELECT account FROM runs WHERE id = ?)";
        let [nano_usd, tokens, ms] =
            self.read(|database| Ok(database.query_row(query, [&run.0], numbers)?))?;
        Ok(Raise {
            nano_usd,
            tokens,
            time: Duration::from_millis(ms),
        })
    }
}

pub(crate) fn columns(amount: Amount) -> [i64; 3] {
    [amount.nano_usd, amount.input_tokens, amount.output_tokens].map(stored)
}

fn spent(database: &Connection, run: &RunId, scope: &str) -> Result<Spent> {
    let query = format!(
        "SELECT IFNULL(SUM(nano_usd), 0), IFNULL(SUM(input_tokens), 0), IFNULL(SUM(output_tokens), 0),
            (SELECT SUM(running_ms) FROM runs WHERE {scope})
         FROM runs JOIN charges ON run = runs.id WHERE {scope}"
    );
    let [nano_usd, input_tokens, output_tokens, ms] = database
        .prepare_cached(&query)?
        .query_row([&run.0], numbers)?;
    Ok(Spent {
        amount: Amount {
            nano_usd,
            input_tokens,
            output_tokens,
        },
        time: Duration::from_millis(ms),
    })
}

fn numbers<const N: usize>(row: &Row) -> rusqlite::Result<[u64; N]> {
    let mut numbers = [0; N];
    for (column, number) in numbers.iter_mut().enumerate() {
        *number = row.get::<_, i64>(column)?.unsigned_abs();
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::database::tests::{begin, journal};

    fn money(nano_usd: u64) -> Amount {
        Amount {
            nano_usd,
            ..Amount::default()
        }
    }

    #[test]
    fn a_reservation_counts_until_it_is_settled() {
        let (folder, journal) = journal();
        let run = begin(&journal, "a", "text", "a.md").unwrap();
        let settled = journal
            .reserve(&run, |_| Some(money(100)))
            .unwrap()
            .unwrap();
        journal.reserve(&run, |_| Some(money(50))).unwrap();
        journal.settle(&run, settled, money(7), &"settled").unwrap();
        drop(journal);

        let journal = Journal::open(folder.path()).unwrap();
        let next_run = begin(&journal, "a", "text", "a.md").unwrap();
        assert_eq!(journal.spent_by_order(&next_run).unwrap().amount, money(57));
        assert_eq!(journal.spent_by_run(&next_run).unwrap().amount, money(0));
    }

    #[test]
    fn separate_connections_never_overdraw() {
        let (folder, journal) = journal();
        let run = begin(&journal, "a", "text", "a.md").unwrap();
        let fits = |spent: Spent| {
            std::thread::yield_now();
            (spent.amount.nano_usd + 3 <= 200).then(|| money(3))
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let own = Journal::open(folder.path()).unwrap();
                    while own.reserve(&run, fits).unwrap().is_some() {}
                });
            }
        });
        assert_eq!(journal.spent_by_order(&run).unwrap().amount, money(198));
    }
}
