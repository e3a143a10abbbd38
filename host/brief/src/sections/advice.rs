//! The recommendation, with what the rest of the brief adds to it.

use ringfence_record::{Recommendation, State};

use super::BriefSource;
use crate::document::{Advice, Item};

impl BriefSource<'_> {
    pub(super) fn advice(&self, open: &[Item], limits: &[Item]) -> Advice {
        let (view, next) = (&self.view, &self.view.next);
        Advice {
            headline: match next.recommendation {
                Recommendation::Accept => match self
                    .what_to_read()
                    .filter(|_| self.line_counts().to_read() > 0)
                {
                    Some(lines) if open.is_empty() => format!(
                        "{lines}. {}",
                        self.qualified(open, limits)
                            .replacen("Accept", "Then accept", 1)
                    ),
                    Some(lines) => format!("{lines}. {}", self.qualified(open, limits)),
                    None => self.qualified(open, limits).into(),
                },
                other => other.to_string(),
            },
            reason: view.reason.clone().filter(|_| view.state != State::Ready),
            // Such a hint would send its reader to this very page.
            steps: match next.read_brief {
                true => next.commands.iter().map(|it| format!("`{it}`")).collect(),
                false => Vec::from_iter(next.hint.clone()),
            },
        }
    }

    fn qualified(&self, open: &[Item], limits: &[Item]) -> &'static str {
        let has_assumed = self
            .view
            .assumptions
            .iter()
            .any(|it| it.overturned.is_none());
        match (has_assumed, limits.is_empty()) {
            _ if !open.is_empty() => "Read what is unresolved, then accept it.",
            (false, true) => "Accept it.",
            (true, true) => "Accept it, if you agree with its assumptions.",
            (false, false) => "Accept it, if the limits of its proof will do.",
            (true, false) => "Accept it, if its assumptions and the limits of its proof will do.",
        }
    }
}
