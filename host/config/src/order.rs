use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Activation, CounterProbe, Problem, nearest};

/// The longest order, in bytes. It goes whole into every prompt.
pub(crate) const MAX_BYTES: usize = 1 << 20;
/// The longest id, in characters. It is part of branch and file names.
pub(crate) const MAX_ID: usize = 100;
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

/// A piece of work that a person asks for.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Order {
    /// Of `a-z`, `0-9`, `_` and `-`. The budget belongs to it.
    pub id: String,
    /// What sort of work it is.
    pub kind: OrderKind,
    /// The Markdown after the front matter, with line feeds for line endings.
    pub text: String,
    /// Globs for the ids of tests that must be present and pass.
    pub proves: Vec<String>,
    /// Patterns for paths whose tests may change.
    pub may_change: Vec<String>,
    /// A folder of tests that the worker never sees.
    pub held_out: Option<PathBuf>,
    /// The ids of the orders whose proven work it starts on.
    pub needs: Vec<String>,
    /// Patches that the tests must notice, or must let pass.
    pub counter_probes: Vec<CounterProbe>,
    /// Switches that must make a difference.
    pub activations: Vec<Activation>,
    /// The file that it came from.
    pub path: Option<PathBuf>,
}

/// What sort of work an order is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OrderKind {
    /// New behaviour, proved by a test that fails on the base.
    #[default]
    Feature,
    /// A fault, proved by a test that fails on the base at an assertion.
    Bug,
    /// An urgent repair, proved as a feature is.
    Hotfix,
    /// A change that needs no new proof, such as a refactoring.
    Patch,
}

impl FromStr for OrderKind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.trim().to_lowercase().into_deserializer())
    }
}

impl Order {
    /// Reads an order from a Markdown file's bytes. A relative path in it starts at the file's folder.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Box<Problem>> {
        let file = path.to_string_lossy();
        let text = Problem::decode(&file, bytes)?
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let (front_matter, body) = split(&text).ok_or_else(|| {
            Problem::new(
                &file,
                &text,
                None,
                "the front matter has no closing `---` line",
            )
        })?;
        if let Some(fence) = stray_front_matter(&text).filter(|_| front_matter.end == 0) {
            let message =
                "front matter must come first; move what stands above it below its closing `---`";
            return Err(Problem::new(&file, &text, Some(fence), message));
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut order = Self::new(&file, slug(&stem), body)?;
        let yaml = &text[front_matter.clone()];
        let fields: Option<BTreeMap<String, Value>> =
            serde_saphyr::from_str(yaml).map_err(|error| {
                let reason = error.without_snippet();
                let message = format!("the front matter is not a YAML mapping: {reason}; a value that starts with `*` needs quotes");
                Problem::new(&file, &text, Some(front_matter.clone()), &message)
            })?;
        for (key, value) in fields.unwrap_or_default() {
            order.set(&key, value).map_err(|message| {
                let start = yaml.find(&key).map(|offset| front_matter.start + offset);
                let mut problem =
                    Problem::new(&file, &text, start.map(|at| at..at + key.len()), &message);
                if !KEYS.contains(&normal_key(&key).as_str()) {
                    problem.nearest = nearest(&key, KEYS).map(String::from);
                }
                problem
            })?;
        }
        if order.id.is_empty() || order.id.len() > MAX_ID {
            let message =
                format!("an id has 1 to {MAX_ID} characters; set `id` in the front matter");
            return Err(Problem::new(&file, &text, None, &message));
        }
        let patches = order
            .counter_probes
            .iter_mut()
            .map(|probe| &mut probe.patch);
        let inputs = order
            .activations
            .iter_mut()
            .flat_map(|proof| &mut proof.input);
        for named in patches.chain(inputs).chain(&mut order.held_out) {
            *named = path.with_file_name("").join(&named);
        }
        order.path = Some(path.into());
        Ok(order)
    }

    /// Makes an order of a request given on the command line.
    pub fn from_request(request: &str) -> Result<Self, Box<Problem>> {
        let digest = format!("{:x}", Sha256::digest(request));
        Self::new("--request", format!("request-{}", &digest[..12]), request)
    }

    /// Its first line, less Markdown's heading marks.
    pub fn title(&self) -> &str {
        self.text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches('#')
            .trim()
    }

    pub(crate) fn new(file: &str, id: String, text: &str) -> Result<Self, Box<Problem>> {
        let text = text.trim();
        if text.is_empty() {
            return Err(Problem::new(
                file,
                "",
                None,
                "the order is empty; say what is to be done",
            ));
        }
        if text.len() > MAX_BYTES {
            let message = "the order is over 1 MiB; commit long material and refer to it by path";
            return Err(Problem::new(file, "", None, message));
        }
        Ok(Self {
            id,
            kind: OrderKind::default(),
            text: text.into(),
            proves: Vec::new(),
            may_change: Vec::new(),
            held_out: None,
            needs: Vec::new(),
            counter_probes: Vec::new(),
            activations: Vec::new(),
            path: None,
        })
    }

    fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        let key = normal_key(key);
        match key.as_str() {
            "id" => self.id = slug(&scalar(&key, value)?),
            "kind" => {
                self.kind = scalar(&key, value)?
                    .parse()
                    .map_err(|error| format!("{error}"))?
            }
            "proves" => self.proves = list(&key, value)?,
            "may-change" => self.may_change = list(&key, value)?,
            "held-out" => self.held_out = Some(scalar(&key, value)?.into()),
            "needs" => {
                // People name an order by its file, too.
                let id = |name: &String| slug(name.trim().trim_end_matches(".md"));
                self.needs = list(&key, value)?.iter().map(id).collect();
            }
            "counter-probes" => self.counter_probes = tables(&key, value)?,
            "activations" => self.activations = tables(&key, value)?,
            _ => {
                return Err(format!(
                    "front matter has no key `{key}`; it has {}",
                    KEYS.join(", ")
                ));
            }
        }
        Ok(())
    }
}

/// Where the front matter is, and the text after it. `None` if the front matter never ends.
fn split(text: &str) -> Option<(Range<usize>, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut at = text.len() - text.trim_start().len();
    let mut lines = text[at..].split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_fence(line)) else {
        return Some((0..0, text));
    };
    at += opening.len();
    let start = at;
    for line in lines {
        if is_fence(line) {
            return Some((start..at, &text[at + line.len()..]));
        }
        at += line.len();
    }
    None
}

/// A `---` line with one of our keys under it, outside a code block. Reading past it would drop a proof unseen.
fn stray_front_matter(text: &str) -> Option<Range<usize>> {
    let (mut at, mut in_code) = (0, false);
    for line in text.split_inclusive('\n') {
        in_code ^= ["```", "~~~"]
            .iter()
            .any(|fence| line.trim_start().starts_with(fence));
        let (start, rest) = (at, &text[at + line.len()..]);
        at += line.len();
        let key = rest
            .lines()
            .next()
            .and_then(|next| next.split_once(':'))
            .map(|(key, _)| normal_key(key));
        if !in_code
            && line.trim_end() == "---"
            && key.is_some_and(|key| KEYS.contains(&key.as_str()))
        {
            return Some(start..start + 3);
        }
    }
    None
}

fn normal_key(key: &str) -> String {
    key.trim().to_lowercase().replace('_', "-")
}

pub(crate) fn slug(name: &str) -> String {
    let allowed = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '-');
    name.to_lowercase().replace(|letter| !allowed(letter), "-")
}

fn scalar(key: &str, value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(format!("`{key}` takes text")),
    }
}

/// People write one item without brackets.
fn list(key: &str, value: Value) -> Result<Vec<String>, String> {
    match value {
        Value::Array(items) => items.into_iter().map(|item| scalar(key, item)).collect(),
        Value::Null => Ok(Vec::new()),
        one => Ok(vec![scalar(key, one)?]),
    }
}

/// As [`list`], for mappings whose values are text.
fn tables<T: DeserializeOwned>(key: &str, value: Value) -> Result<Vec<T>, String> {
    let table = |item| {
        let Value::Object(fields) = item else {
            return Err(format!("`{key}` takes a list of mappings"));
        };
        let field = |(name, value): (String, Value)| {
            let text = if value.is_boolean() {
                value.to_string()
            } else {
                scalar(&name, value)?
            };
            Ok((normal_key(&name), text.into()))
        };
        let fields = fields
            .into_iter()
            .map(field)
            .collect::<Result<_, String>>()?;
        T::deserialize(Value::Object(fields)).map_err(|error| format!("{error}"))
    };
    match value {
        Value::Array(items) => items.into_iter().map(table).collect(),
        Value::Null => Ok(Vec::new()),
        one => Ok(vec![table(one)?]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Order, Box<Problem>> {
        Order::parse(Path::new("orders/Fix Login.md"), text.as_bytes())
    }

    #[test]
    fn plain_markdown_is_a_feature_named_after_its_file() {
        let order = parse("# Fix the login\n\n---\n\n```\n---\nkind: Pod\n```\n").unwrap();
        assert_eq!(
            (order.id.as_str(), order.kind),
            ("fix-login", OrderKind::Feature)
        );
        assert_eq!(order.title(), "Fix the login");
    }

    #[test]
    fn front_matter_reads_the_same_however_it_was_saved() {
        let clean =
            parse("---\nid: a-1\nkind: bug\nproves: ['*::t']\nheld-out: h\n---\nDo\nit\n").unwrap();
        assert_eq!(
            (clean.kind, clean.text.as_str()),
            (OrderKind::Bug, "Do\nit")
        );
        assert_eq!(clean.held_out.as_deref(), Some(Path::new("orders/h")));
        let windows = "\u{feff}\r\n\r\n--- \r\nID: A 1\r\nKind: Bug\r\nProves: '*::t'\r\nHeld-Out: h\r\n---\r\nDo\r\nit";
        assert_eq!(parse(windows).unwrap(), clean);
        assert_eq!(parse(&windows.replace('\n', "")).unwrap(), clean);
    }

    #[test]
    fn faults_are_named() {
        let cases = [
            (
                "# Title\n\n---\nproves: x\n---\nDo it\n",
                "front matter must come first",
            ),
            ("---\nkind: bug\n---\n \n", "the order is empty"),
            ("---\nkind: bug\nDo it\n", "the front matter has no closing"),
            ("---\nkind: chore\n---\nDo it\n", "unknown value `chore`"),
            (
                "---\nprove: x\n---\nDo it\n",
                "front matter has no key `prove`",
            ),
            (
                "---\nproves: *::x\n---\nDo it\n",
                "the front matter is not a YAML mapping",
            ),
            ("---\nid: ''\n---\nDo it\n", "an id has 1 to 100 characters"),
        ];
        for (text, start) in cases {
            let message = parse(text).unwrap_err().message;
            assert!(message.starts_with(start), "{message}");
        }
    }

    #[test]
    fn a_request_is_named_by_its_digest() {
        assert_eq!(
            Order::from_request("abc").unwrap().id,
            "request-ba7816bf8f01"
        );
    }
}
