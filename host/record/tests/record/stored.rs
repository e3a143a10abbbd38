//! Stored events must read the same in every release. `events.jsonl` only ever gains lines.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ringfence_record::Event;
use serde_json::Value;

const LINES: &str = include_str!("../events.jsonl");

pub(crate) static SAMPLES: LazyLock<Vec<(String, Event)>> = LazyLock::new(|| {
    let read = |line| {
        let kind = serde_json::from_str::<Value>(line).unwrap()["event"].take();
        let event = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        (kind.as_str().unwrap().into(), event)
    };
    LINES.lines().map(read).collect()
});

/// The first stored event of this kind.
pub(crate) fn sample(kind: &str) -> Event {
    SAMPLES.iter().find(|it| it.0 == kind).unwrap().1.clone()
}

/// Whether `new` has all that `old` has. It may have more fields.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            (old.iter()).all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn each_sample_is_written_as_it_was_read() {
    for (line, (_, event)) in LINES.lines().zip(&*SAMPLES) {
        let written = serde_json::json!(event);
        assert!(
            holds(&written, &serde_json::from_str(line).unwrap()),
            "{line}\n{written}"
        );
    }
}

#[test]
fn each_kind_of_event_has_a_sample() {
    // Serde lists the kinds that it knows when it meets another.
    let error = serde_json::from_str::<Event>(r#"{"event": "?"}"#)
        .unwrap_err()
        .to_string();
    let known = BTreeSet::from_iter(error.split('`').skip(3).step_by(2));
    assert_eq!(
        BTreeSet::from_iter(SAMPLES.iter().map(|it| it.0.as_str())),
        known
    );
}
