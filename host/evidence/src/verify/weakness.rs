//! Refusing a pass that says too little to count as proof.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use ringfence_config::{Config, FILE_NAME, Patterns};
use ringfence_repo::ObjectId;

use super::suite::Suite;
use super::{Verifier, mismatch};
use crate::statement::Claim;
use crate::{EvidenceError, Result};

/// What a pass may rest on only if its verifier says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weakness {
    /// A command ran outside the jail, where it can read the signing key.
    Unconfined,
    /// Every test of a command was free to change.
    MayChange,
}

impl Weakness {
    /// Each of them.
    pub const ALL: [Self; 2] = [Self::Unconfined, Self::MayChange];

    /// The kind of the allowance that shows it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unconfined => "unconfined",
            Self::MayChange => "may-change",
        }
    }
}

/// By a base and a may-change, the words for a command whose tests that leaves all free. Commits
/// that landed together have both in common, and finding out takes every path of the base.
pub(super) type FreedSuites = HashMap<(ObjectId, Vec<String>), Option<String>>;

impl Verifier<'_> {
    /// The claim's configuration must be known to be its base's.
    pub(super) fn require_strength(self, claim: &Claim, freed: &mut FreedSuites) -> Result<()> {
        let rules = self.host.repo.read(claim.base, FILE_NAME)?;
        let config = Config::parse(FILE_NAME, &rules.unwrap_or_default()).map_err(|problem| {
            EvidenceError::Runner(format!(
                "this release cannot read the base's rules: {problem}"
            ))
        })?;
        if self.shows_no_passed_test(claim, &config)? {
            return mismatch("no test passed on it, so nothing shows that it works");
        }
        let mut found = Vec::new();
        for weakness in Weakness::ALL {
            let shown = match weakness {
                _ if self.allowed.contains(&weakness) => None,
                Weakness::Unconfined => unconfined(claim, &config),
                Weakness::MayChange => {
                    match freed.entry((claim.base, details(claim, weakness).collect())) {
                        Entry::Occupied(known) => known.get().clone(),
                        Entry::Vacant(new) => {
                            new.insert(self.frees_every_test(claim, &config)?).clone()
                        }
                    }
                }
            };
            found.extend(shown.map(|words| (weakness, words)));
        }
        match found.is_empty() {
            true => Ok(()),
            false => Err(EvidenceError::NotAllowed(found)),
        }
    }

    /// Naming files one by one is a decision about each, even if the project has no others.
    fn frees_every_test(self, claim: &Claim, config: &Config) -> Result<Option<String>> {
        let written = Vec::from_iter(details(claim, Weakness::MayChange));
        if written.is_empty() {
            return Ok(None);
        }
        let free = Patterns::try_from(written.clone()).map_err(EvidenceError::mismatch)?;
        for suite in Suite::all(self.host, claim.base, config)? {
            if let Some(tests) = suite.tests_if_all(|path| free.matches(path))?
                && !names_each(&written, &tests)
            {
                return Ok(Some(format!(
                    "it passed with a may-change of `{}`, which leaves every test of `{}` free to change",
                    written.join("`, `"),
                    suite.name
                )));
            }
        }
        Ok(None)
    }

    /// Only 0.1.0 passed such a commit, and its attestations have no counts of tests.
    fn shows_no_passed_test(self, claim: &Claim, config: &Config) -> Result<bool> {
        let has_proof = claim.gate["red_to_green"].get(0).is_some();
        if has_proof || claim.gate["tests"].is_object() {
            return Ok(false);
        }
        let commands = serde_json::from_value(claim.gate["commands"].clone());
        let commands: Vec<_> = commands.unwrap_or_default();
        let mut suites = Suite::all(self.host, claim.base, config)?;
        suites.retain(Suite::runs_tests);
        for suite in &suites {
            if !suite.is_known_to_pass_none(&commands)? {
                return Ok(false);
            }
        }
        Ok(!suites.is_empty())
    }
}

/// Setup is in no allowance, and may have run long before, so the configuration is asked too.
fn unconfined(claim: &Claim, config: &Config) -> Option<String> {
    let commands = config.commands.iter().filter(|(_, it)| it.unconfined);
    let configured = commands.map(|(name, _)| format!("`{name}` ran outside the jail"));
    let first = details(claim, Weakness::Unconfined)
        .chain(configured)
        .next()?;
    Some(format!("it passed with an unconfined command: {first}"))
}

fn details(claim: &Claim, weakness: Weakness) -> impl Iterator<Item = String> {
    let allowances = claim.allowances.iter();
    (allowances.filter(move |it| it.kind == weakness.name())).map(|it| it.detail.clone())
}

/// Whether each path is spelled out by a pattern: whole, or as a name that no other has.
fn names_each(patterns: &[String], paths: &[String]) -> bool {
    let spelled = patterns
        .iter()
        .map(|it| it.trim_start_matches("./").trim_start_matches('/'));
    let mut spelled: HashSet<_> = spelled.collect();
    paths.iter().all(|path| {
        let name = path.rsplit('/').next().unwrap_or(path);
        [path, &globset::escape(path), name]
            .iter()
            .any(|it| spelled.remove(*it))
    })
}
