//! A cache of what each run came to. The events stay the only record.

use std::borrow::Cow;

use ringfence_trace::OkOrTrace;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::runs::UNDECIDED;
use crate::{Journal, Result, RunId};

impl Journal {
    /// Keeps what a run's first `length` events come to, for as long as it has no more.
    pub(crate) fn keep_summary(
        &self,
        run: &RunId,
        length: u32,
        summary: &impl Serialize,
    ) -> Result<()> {
        let keep = "INSERT OR REPLACE INTO summaries SELECT id, head, ? FROM runs WHERE id = ? AND length = ?";
        let body = serde_json::to_string(summary)?;
        self.write(|database| {
            Ok(database
                .execute(keep, params![body, run.0, length])
                .map(drop)?)
        })
    }

    /// Every run, oldest first, with its summary if one is kept that still holds and can be read.
    pub(crate) fn summaries<S: DeserializeOwned>(&self) -> Result<Vec<(RunId, Option<S>)>> {
        self.summaries_where("1")
    }

    /// The [`undecided`](Self::undecided) runs, each with its summary if one is kept.
    pub fn undecided_summaries<S: DeserializeOwned>(&self) -> Result<Vec<(RunId, Option<S>)>> {
        self.summaries_where(UNDECIDED)
    }

    fn summaries_where<S: DeserializeOwned>(&self, which: &str) -> Result<Vec<(RunId, Option<S>)>> {
        let query = format!(
            "SELECT id, body FROM runs
             LEFT JOIN summaries ON run = id AND summaries.head = runs.head
             WHERE {which} ORDER BY runs.rowid"
        );
        let rows: Vec<(RunId, Option<String>)> = self.read(|database| {
            let mut query = database.prepare_cached(&query)?;
            let rows = query.query_map([], |row| {
                let body = row.get_ref(1)?.as_str().ok();
                Ok((RunId(row.get(0)?), body.map(String::from)))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })?;
        let all = String::from_iter(rows.iter().filter_map(|(_, body)| body.as_deref()));
        let is_clean = self.masker.is_clean(&all);
        let read = |body: String| {
            let body = if is_clean {
                Cow::from(&body)
            } else {
                self.masker.json(&body)
            };
            serde_json::from_str(&body).ok_or_trace()
        };
        Ok(Vec::from_iter(
            rows.into_iter()
                .map(|(run, body)| (run, body.and_then(read))),
        ))
    }
}
