//! Orders: a Markdown file with optional front matter, a spec folder, or a request in a sentence.

mod front_matter;
mod probes;
mod spec_folder;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use self::front_matter::FrontMatter;
use crate::Problem;

pub use probes::{Activation, CounterProbe};

/// The longest order, in bytes. It goes whole into every prompt.
const MAX_BYTES: usize = 1 << 20;
/// The longest id, in characters. It is part of branch and file names.
const MAX_ID: usize = 100;
/// Hex digits of a name's SHA-256 that tell it from others with the same ASCII letters.
const HASH_DIGITS: usize = 8;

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
        let text = markdown(&file, bytes)?;
        let (front_matter, body) = FrontMatter::split(&file, &text)?;
        let mut order = Self::new(&file, id_of_file(path), body)?;
        front_matter.apply_to(&mut order)?;
        if !(1..=MAX_ID).contains(&order.id.len()) {
            let message =
                format!("an id has 1 to {MAX_ID} characters; set `id` in the front matter");
            return Err(Problem::of_file(&file, &message));
        }
        for named in order.named_paths() {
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

    fn new(file: &str, id: String, text: &str) -> Result<Self, Box<Problem>> {
        let text = text.trim();
        if text.is_empty() {
            let message = "the order is empty; say what is to be done";
            return Err(Problem::of_file(file, message));
        }
        if text.len() > MAX_BYTES {
            let message = "the order is over 1 MiB; commit long material and refer to it by path";
            return Err(Problem::of_file(file, message));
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

    fn named_paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let patches = self.counter_probes.iter_mut().map(|it| &mut it.patch);
        let inputs = self.activations.iter_mut().flat_map(|it| &mut it.input);
        patches.chain(inputs).chain(&mut self.held_out)
    }
}

/// A file's text, with line feeds for line endings.
fn markdown(file: &str, bytes: &[u8]) -> Result<String, Box<Problem>> {
    let text = Problem::decode(file, bytes)?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn id_of_file(path: &Path) -> String {
    slug(&path.file_stem().unwrap_or_default().to_string_lossy())
}

/// The id that a name gives. Letters outside ASCII have no place in one, so a hash stands for them.
fn slug(name: &str) -> String {
    let allowed = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '_' | '-');
    let name = name.to_lowercase();
    if name.is_ascii() {
        return name.replace(|letter| !allowed(letter), "-");
    }
    // File systems differ in whether an accent is a character of its own.
    let name = String::from_iter(name.nfd());
    let bare = name.replace(is_combining_mark, "");
    let words = bare.split(|letter| !allowed(letter) || letter == '-');
    let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    stem.truncate(MAX_ID - HASH_DIGITS - 1);
    let stem = if stem.is_empty() { "order" } else { &stem };
    let digest = format!("{:x}", Sha256::digest(&name));
    format!("{stem}-{}", &digest[..HASH_DIGITS])
}
