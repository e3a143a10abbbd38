//! Runs as they stand today, each among the other orders.

use ringfence_record::{
    Ending, Links, ObjectId, Orders, Outside, Run, RunView, Summary, Upstreams,
};
use ringfence_trace::OkOrTrace;

use crate::{Journal, JournalError, Mailbox, Result, RunId};

/// The most undecided runs whose events a listing holds against their hashes, so that it stays quick.
const CHECKED_RUNS: usize = 100;

/// One look at a journal, which reads no order's runs twice.
pub struct Views<'a> {
    journal: &'a Journal,
    orders: Orders,
    unread: Vec<(Mailbox, u32)>,
}

impl Journal {
    /// Begins a look at the runs as they stand.
    pub fn views(&self) -> Result<Views<'_>> {
        Ok(Views {
            journal: self,
            orders: Orders::default(),
            unread: self.unread()?,
        })
    }

    /// One run as it stands. For several, [`views`](Self::views) reads less.
    pub fn view(&self, run: &Run) -> Result<RunView> {
        self.views()?.of(run)
    }

    /// Every run, oldest first. It is for showing, since most come from the cache.
    pub fn view_all(&self) -> Result<Vec<RunView>> {
        let mut checks_left = CHECKED_RUNS;
        let mut read = |id: &RunId, kept: Option<Summary>| {
            // A kept summary would not show damage, and nobody must be asked to decide on that.
            if checks_left > 0 && kept.as_ref().is_some_and(Summary::is_open) {
                checks_left -= 1;
                self.chain(id)?;
            }
            kept.map_or_else(|| self.summarise(&self.load(id)?), Ok)
        };
        let newest_first = self.summaries()?.into_iter().rev();
        let mut all = Vec::from_iter(newest_first.map(|(id, kept)| (read(&id, kept), id)));
        all.reverse();
        let Views {
            mut orders, unread, ..
        } = self.views()?;
        let readable = all.iter().filter_map(|(summary, _)| summary.as_ref().ok());
        readable.for_each(|summary| orders.push(summary.links.clone()));
        let view = |(summary, id): (Result<Summary>, RunId)| match summary {
            Err(error) if error.is_damage() => self.view_of_damaged(id, &error),
            summary => Ok(orders.view(summary?, &unread)),
        };
        all.into_iter().map(view).collect()
    }

    /// Caches a run for listings, once no host is at work on it.
    pub fn cache(&self, run: &Run) -> Result<()> {
        match run.ending().is_some() || run.is_closed() {
            true => self.keep_summary(&run.id, run.length, &self.summary(run)?),
            false => Ok(()),
        }
    }

    /// For a run that has no summary which this release can read.
    fn summarise(&self, run: &Run) -> Result<Summary> {
        // A journal that cannot be written is only slower to list.
        self.cache(run).ok_or_trace();
        self.summary(run)
    }

    fn summary(&self, run: &Run) -> Result<Summary> {
        let together = (run.ending() == Some(&Ending::SharedBudgetSpent))
            .then(|| self.spent_by_undecided(&run.id));
        Ok(run.summary(Outside {
            is_locked: run.ending().is_none() && self.is_locked(&run.start.order.id),
            spent: self.spent_by_run(&run.id)?.amount,
            spent_together: together.transpose()?.unwrap_or_default().amount,
        }))
    }

    fn view_of_damaged(&self, run: RunId, damage: &JournalError) -> Result<RunView> {
        let order = self.order_of(&run)?;
        let is_latest = self.open_runs(&order)?.last() == Some(&run);
        let spent = self.spent_by_run(&run)?.amount;
        Ok(RunView::of_damaged(
            run,
            order,
            is_latest,
            &damage.to_string(),
            spent,
        ))
    }

    fn links_of(&self, order: &str) -> Result<Vec<Links>> {
        let runs = self.runs_of(order)?.into_iter();
        let intact = runs.filter_map(|id| self.intact(&id).transpose());
        intact.map(|run| Ok(run?.links())).collect()
    }
}

impl Views<'_> {
    /// A run as it stands.
    pub fn of(&mut self, run: &Run) -> Result<RunView> {
        let summary = self.journal.summary(run)?;
        if summary.is_open() {
            self.read_orders_of(&summary.links)?;
        }
        Ok(self.orders.view(summary, &self.unread))
    }

    /// What a run stands on.
    pub fn upstreams(&mut self, run: &Run) -> Result<Upstreams> {
        let links = run.links();
        Ok(self.read_orders_of(&links)?.upstreams(&links))
    }

    /// Where the work that a run took from an `order` under it is on the user's branch, if it is.
    pub fn landed(&mut self, run: &Run, order: &str) -> Result<Option<ObjectId>> {
        let work = run.run_base.work_of(order);
        Ok(self.read_orders_of(&run.links())?.landed(order, work))
    }

    fn read_orders_of(&mut self, run: &Links) -> Result<&Orders> {
        let journal = self.journal;
        self.orders.complete(run, |order| journal.links_of(order))?;
        Ok(&self.orders)
    }
}
