//! A bundle's table for a check, and what a repository may make of it.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Capability, CheckConfig, Config, Loosening, Patterns, Problem, Settings, is_id};

/// What a bundle is called: ids that `.` or `/` may join.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct BundleName(String);

/// One `[checks.ID]` table of a bundle. The keys that [`CheckConfig`] has too mean the same.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct BundledCheck {
    /// Where its component is. Absent for a built-in, and in a manifest, which lists components apart.
    #[serde(skip_serializing)]
    pub component: Option<String>,
    /// Whether loosening it takes a waiver.
    pub required: bool,
    /// Whether it runs where the repository does not say.
    pub enabled: bool,
    /// Files that it is not handed.
    pub exclude: Patterns,
    /// Rules that are turned off.
    pub off: Vec<String>,
    /// Fuel for each call.
    pub fuel: Option<u64>,
    /// What its component may have.
    pub grant: Vec<Capability>,
    /// Handed to the component.
    pub settings: Settings,
    /// By setting, the way in which a repository may move it without a waiver.
    pub stricter: BTreeMap<String, Stricter>,
}

/// Which way a setting makes its check stricter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stricter {
    /// A greater number, a list with more items, or `true`.
    More,
    /// A smaller number, a list with fewer items, or `false`.
    Less,
}

impl Config {
    /// Makes a bundle's check one of this configuration's, with the repository's own keys laid over it.
    pub fn adopt(
        &mut self,
        bundle: &BundleName,
        id: &str,
        given: &BundledCheck,
    ) -> Result<(), Box<Problem>> {
        let mut table = match self.checks.remove(id) {
            Some(own) if own.component.is_some() && own.component != given.component => own,
            Some(own) => given.under(own, &self.keys_of_check(id)),
            None => given.under(CheckConfig::default(), &[]),
        };
        if given.required {
            table.required_by = Some(bundle.clone());
            if let Some(way) = given.loosened_by(&table).find(|way| table.forbids(*way)) {
                let message = format!(
                    "the bundle `{bundle}` requires `{id}`, and `{way}` loosens it; take that back, \
                     or put `waivers = {{ {way} = \"THE REASON\" }}` under [checks.{id}]"
                );
                return Err(self.problem(&["checks", id, way.name()], &message));
            }
        }
        self.checks.insert(id.into(), table);
        Ok(())
    }
}

impl BundledCheck {
    fn under(&self, own: CheckConfig, written: &[String]) -> CheckConfig {
        let has = |key: &str| written.iter().any(|it| it == key);
        let mut table = CheckConfig {
            component: self.component.clone(),
            fuel: own.fuel.or(self.fuel),
            grant: [&self.grant[..], &own.grant].concat(),
            settings: Settings(
                self.settings
                    .0
                    .clone()
                    .into_iter()
                    .chain(own.settings.0)
                    .collect(),
            ),
            ..own
        };
        if !has("enabled") {
            table.enabled = self.enabled;
        }
        if !has("exclude") {
            table.exclude = self.exclude.clone();
        }
        if !has("off") {
            table.off = self.off.clone();
        }
        table
    }

    fn loosened_by(&self, table: &CheckConfig) -> impl Iterator<Item = Loosening> {
        // Another component has other rules and settings, so there is nothing more to compare.
        let is_same = table.component == self.component;
        let has_its_fuel = match (self.fuel, table.fuel) {
            (Some(given), Some(own)) => own >= given,
            (given, own) => given == own,
        };
        let mut settings = table.settings.0.iter();
        let kept = [
            (Loosening::Enabled, table.enabled),
            (
                Loosening::Exclude,
                is_within(table.exclude.written(), self.exclude.written()),
            ),
            (Loosening::Off, is_within(&table.off, &self.off)),
            (Loosening::Fuel, has_its_fuel),
            (
                Loosening::Settings,
                settings.all(|(key, own)| self.is_as_strict(key, own)),
            ),
        ];
        let loosened = kept.into_iter().filter(move |(_, holds)| is_same && !holds);
        (loosened.map(|(way, _)| way)).chain((!is_same).then_some(Loosening::Component))
    }

    fn is_as_strict(&self, key: &str, own: &Value) -> bool {
        match (self.settings.0.get(key), self.stricter.get(key)) {
            (Some(given), _) if given == own => true,
            (Some(given), Some(Stricter::More)) => is_at_most(given, own),
            (Some(given), Some(Stricter::Less)) => is_at_most(own, given),
            _ => false,
        }
    }

    /// Why the table contradicts itself, if it does.
    pub fn flaw(&self) -> Option<String> {
        if self.required && !self.enabled {
            return Some("it is required and not enabled".into());
        }
        let is_ordered = |key: &str| {
            self.settings
                .0
                .get(key)
                .is_some_and(|it| is_at_most(it, it))
        };
        let key = self.stricter.keys().find(|key| !is_ordered(key))?;
        Some(format!(
            "`stricter` names `{key}`, so `settings` must give it a number, a list or a boolean"
        ))
    }
}

fn is_at_most(small: &Value, large: &Value) -> bool {
    match (small, large) {
        (Value::Number(small), Value::Number(large)) => small.as_f64() <= large.as_f64(),
        (Value::Bool(small), Value::Bool(large)) => small <= large,
        (Value::Array(small), Value::Array(large)) => is_within(small, large),
        _ => false,
    }
}

fn is_within<T: PartialEq>(part: &[T], whole: &[T]) -> bool {
    part.iter().all(|item| whole.contains(item))
}

impl Default for BundledCheck {
    fn default() -> Self {
        Self {
            component: None,
            required: false,
            enabled: true,
            exclude: Patterns::default(),
            off: Vec::new(),
            fuel: None,
            grant: Vec::new(),
            settings: Settings::default(),
            stricter: BTreeMap::new(),
        }
    }
}

impl BundleName {
    /// As it is written.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for BundleName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match name.len() <= 100 && name.split(['.', '/']).all(is_id) {
            true => Ok(Self(name)),
            false => Err(
                "a bundle's name may hold only a-z, 0-9, `-` and `_`, with `.` or `/` between its parts",
            ),
        }
    }
}

impl Borrow<str> for BundleName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for BundleName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
