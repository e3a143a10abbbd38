//! One page that needs nothing else. The template escapes all that it is handed, and its policy lets no script run.

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use super::{MANY_RUNS, NO_RUNS, spans};
use crate::document::Brief;
use crate::style::indented;

/// One page that loads nothing.
pub fn html(briefs: &[Brief]) -> String {
    let mut templates = Environment::new();
    templates.add_filter("spans", |prose: &str| Value::from(Serde(spans(prose))));
    let values = context! {
        briefs => Value::from(Serde(briefs)),
        no_runs => NO_RUNS,
        are_many => briefs.len() > MANY_RUNS,
        style => Value::from_safe_string(include_str!("page.css").into()),
    };
    // The name's ending is what turns escaping on.
    let page = templates.render_named_str("page.html", include_str!("page.html"), values);
    indented("", &page.expect("the template fits every brief"))
}
