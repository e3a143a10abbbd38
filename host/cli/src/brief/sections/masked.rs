//! Takes secrets out of what a brief is built from. That comes first, for a secret that a section
//! has cut short could no longer be told.

use std::borrow::Cow;

use ringfence_check::Masker;
use ringfence_journal::{Entry, Journal, JournalError, RunId};
use ringfence_run::record::Event;
use serde_json::Value;

/// A run's events, with every text in them masked.
pub(super) fn events(
    masker: &Masker,
    journal: &Journal,
    id: &RunId,
) -> Result<Vec<Entry<Event>>, JournalError> {
    let read = |Entry { at, mut event }| {
        mask_within(masker, &mut event);
        let event = serde_json::from_value(event)?;
        Ok(Entry { at, event })
    };
    journal.events(id)?.into_iter().map(read).collect()
}

fn mask_within(masker: &Masker, value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = masker.mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|it| mask_within(masker, it)),
        Value::Object(fields) => fields.values_mut().for_each(|it| mask_within(masker, it)),
        _ => {}
    }
}

/// A diff's lines, searched without their signs, which would break up a secret of many lines.
pub(super) fn hunks(masker: &Masker, lines: &[&str]) -> Vec<String> {
    let (signs, texts): (Vec<_>, Vec<_>) = (lines.iter())
        .map(|line| line.split_at(line.ceil_char_boundary(1)))
        .unzip();
    let texts = texts.join("\n");
    let masked = masker.mask(&texts);
    let lines = signs.into_iter().zip(masked.split('\n'));
    lines.map(|(sign, text)| [sign, text].concat()).collect()
}
