//! The YAML between an order's `---` lines: where it is, and what each key sets.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

use super::yaml::{self, Entry, Node};
use super::{Order, slug};
use crate::{Problem, nearest};

const KEYS: [&str; 8] = [
    "id",
    "kind",
    "proves",
    "may-change",
    "held-out",
    "needs",
    "counter-probes",
    "activations",
];
const FENCE: &str = "---";

/// An order's text, and the part of it that is front matter.
pub(super) struct FrontMatter<'a> {
    file: &'a str,
    text: &'a str,
    /// Without its fences. It is empty for an order that has none.
    yaml: Range<usize>,
}

impl<'a> FrontMatter<'a> {
    /// The front matter of a text whose lines end in line feeds, and the Markdown after it.
    pub(super) fn split(file: &'a str, text: &'a str) -> Result<(Self, &'a str), Box<Problem>> {
        let Some((yaml, body)) = locate(text) else {
            let message = "the front matter has no closing `---` line";
            return Err(Problem::of_file(file, message));
        };
        if text[yaml.clone()].trim().is_empty()
            && let Some(fence) = stray_fence(text)
        {
            let message =
                "front matter must come first; move what stands above it below its closing `---`";
            return Err(Problem::new(file, text, Some(fence), message));
        }
        Ok((Self { file, text, yaml }, body))
    }

    /// Sets what its keys say.
    pub(super) fn apply_to(&self, order: &mut Order) -> Result<(), Box<Problem>> {
        let entries = yaml::mapping(&self.text[self.yaml.clone()]).map_err(|(span, reason)| {
            let message = format!("the front matter is not a YAML mapping: {reason}");
            self.problem(span, &message)
        })?;
        let mut seen = BTreeSet::new();
        for Entry { key, span, value } in entries {
            let key = normal_key(&key);
            if !seen.insert(key.clone()) {
                return Err(self.problem(span, &format!("`{key}` is given twice")));
            }
            if let Err(message) = set(order, &key, value) {
                let meant = nearest(&key, KEYS).filter(|meant| *meant != key);
                let mut problem = self.problem(span, &message);
                problem.nearest = meant.map(String::from).or(problem.nearest);
                return Err(problem);
            }
        }
        Ok(())
    }

    fn problem(&self, in_yaml: Range<usize>, message: &str) -> Box<Problem> {
        let span = self.yaml.start + in_yaml.start..self.yaml.start + in_yaml.end;
        Problem::new(self.file, self.text, Some(span), message)
    }
}

/// Each line, and where it starts. Blank ones at the top are left out.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = text.len() - text.trim_start().len();
    text[next..].split_inclusive('\n').map(move |line| {
        next += line.len();
        (next - line.len(), line)
    })
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == FENCE
}

/// Where the front matter is, and the text after it. `None` if the front matter never ends.
fn locate(text: &str) -> Option<(Range<usize>, &str)> {
    let mut lines = lines(text);
    let Some((start, opening)) = lines.next().filter(|(_, line)| is_fence(line)) else {
        return Some((0..0, text));
    };
    let (end, closing) = lines.find(|(_, line)| is_fence(line))?;
    Some((start + opening.len()..end, &text[end + closing.len()..]))
}

/// A `---` line with one of our keys under it. Reading past it would drop a proof unseen. A code
/// block may hold one, but not as the order's second line: that is an order copied from a chat.
fn stray_fence(text: &str) -> Option<Range<usize>> {
    let has_key = |line: &str| {
        (line.split_once(':')).is_some_and(|(key, _)| KEYS.contains(&normal_key(key).as_str()))
    };
    let mut in_code = false;
    for (index, ((start, line), (_, next))) in lines(text).zip(lines(text).skip(1)).enumerate() {
        in_code ^= matches!(line.trim_start().get(..3), Some("```" | "~~~"));
        if (!in_code || index == 1) && is_fence(line) && has_key(next) {
            return Some(start..start + FENCE.len());
        }
    }
    None
}

fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace('_', "-")
}

fn set(order: &mut Order, key: &str, value: Node) -> Result<(), String> {
    match key {
        "id" => order.id = slug(&text(key, value)?),
        "kind" => {
            order.kind = text(key, value)?.parse().map_err(|it| format!("{it}"))?;
            order.has_kind = true;
        }
        "proves" => order.proves = texts(key, value)?,
        "may-change" => order.may_change = texts(key, value)?,
        "held-out" => order.held_out = Some(text(key, value)?.into()),
        "needs" => order.needs = texts(key, value)?.iter().flat_map(|it| ids(it)).collect(),
        "counter-probes" => order.counter_probes = tables(key, value)?,
        "activations" => order.activations = tables(key, value)?,
        _ => {
            let known = KEYS.join(", ");
            return Err(format!("front matter has no key `{key}`; it has {known}"));
        }
    }
    Ok(())
}

/// People name an order by its file too, and several with commas but no brackets.
fn ids(names: &str) -> impl Iterator<Item = String> {
    let names = names.split(',').map(str::trim).filter(|it| !it.is_empty());
    names.map(|name| match name.to_lowercase().ends_with(".md") {
        true => super::id_of_file(Path::new(name)),
        false => slug(name),
    })
}

fn text(key: &str, value: Node) -> Result<String, String> {
    match value {
        Node::Text(text) if text.starts_with(['“', '‘']) && text.ends_with(['”', '’']) => {
            Err(format!("`{key}` has curly quotes; write plain quotes"))
        }
        Node::Text(text) => Ok(text),
        Node::Empty => Err(format!(
            "`{key}` takes text; give it a value, or leave it out"
        )),
        _ => Err(format!(
            "`{key}` takes text; a value with brackets or `: ` in it needs quotes"
        )),
    }
}

fn texts(key: &str, value: Node) -> Result<Vec<String>, String> {
    value.items().map(|item| text(key, item)).collect()
}

/// Mappings whose values are text.
fn tables<T: DeserializeOwned>(key: &str, value: Node) -> Result<Vec<T>, String> {
    let table = |item| {
        let Node::Mapping(entries) = item else {
            return Err(format!("`{key}` takes a list of mappings"));
        };
        let field = |it: Entry| Ok((normal_key(&it.key), text(&it.key, it.value)?));
        let fields: Result<_, String> = entries.into_iter().map(field).collect();
        serde_json::from_value(fields?).map_err(|error| error.to_string())
    };
    value.items().map(table).collect()
}
