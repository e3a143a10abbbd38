//! Several orders at once, and what lies between them.

mod again;
mod budget;
mod coordinator;
mod fleet;
mod integration;
mod interleavings;
mod landing;
mod mail;
mod needs;
mod queue;
mod stopping;
mod upstreams;
mod watch;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Output, Workshop, scripted};

/// A workshop whose worker runs the lines of its order that start with `$ `.
fn obedient(config: &str) -> Workshop {
    let worker = scripted(
        "worker",
        r#"eval "$(sed -n 's/^\$ //p' "$RINGFENCE_PROMPT")""#,
    );
    Workshop::new(&format!("{config}\n{worker}"))
}

impl Workshop {
    /// Writes `../orders/ID.md`, with this front matter and this script for an obedient worker.
    fn task(&self, id: &str, front_matter: &str, script: &str) -> &Self {
        self.write(
            self.outside(&format!("orders/{id}.md")),
            format!("---\n{front_matter}\n---\n# Do {id}\n\n$ {script}\n"),
        );
        self
    }

    fn status_of(&self, order: &str) -> Value {
        self.json(&format!("status {order}")).exits(0).json()
    }
}

impl Output {
    /// The run objects, by their orders.
    #[track_caller]
    fn runs(&self) -> BTreeMap<String, Value> {
        let lines = self.json_lines();
        let runs: BTreeMap<_, _> = lines
            .iter()
            .map(|run| (run["order"].as_str().unwrap().to_owned(), run.clone()))
            .collect();
        assert_eq!(runs.len(), lines.len(), "an order is printed twice\n{self}");
        runs
    }

    /// Each run as `ORDER STATE`, in the order of their names.
    #[track_caller]
    fn states(&self) -> String {
        let state =
            |(order, run): (&String, &Value)| format!("{order} {}", run["state"].as_str().unwrap());
        self.runs().iter().map(state).collect::<Vec<_>>().join(", ")
    }
}
