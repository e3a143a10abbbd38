//! From the configuration to the checks that run: their components, rules, grants and files.

mod describe;
mod patterns;
mod prefilter;
mod selection;
mod waivers;

use std::collections::{BTreeMap, BTreeSet};

use ringfence_config::{Capability, CheckConfig, Config, Loosening, Patterns, is_id};
use ringfence_project::Project;
use ringfence_repo::Listed;
use ringfence_runtime::check::{Literal, Manifest, Wants};
use ringfence_runtime::{Fault, Kind, LoadError, Source};

use self::patterns::FilePatterns;
use self::prefilter::Prefilter;
use crate::error::Result;
use crate::{Change, CheckEntry, Report};

pub use describe::{Undescribed, builtin_manifests, capabilities, describe};
pub use selection::Selection;
pub use waivers::WAIVER_RULE;

/// By check id, keys to lay over its `settings`.
pub(crate) type ExtraSettings = BTreeMap<String, serde_json::Map<String, serde_json::Value>>;

/// A check that is ready to run. Its component is loaded when it is first handed something.
pub(crate) struct Check {
    pub(crate) id: String,
    pub(crate) source: Source,
    pub(crate) settings: String,
    pub(crate) fuel: Option<u64>,
    pub(crate) manifest: Manifest,
    /// The rules that are on.
    pub(crate) rules: Vec<String>,
    pub(crate) exclude: Patterns,
    /// Which of the ways to loosen it that lie outside its table count for nothing.
    pub(crate) forbidden: Vec<Loosening>,
    /// It judges again what 0.1.0 judged, when fuel went by content alone and reports had no limit.
    pub(crate) has_first_limits: bool,
    /// If present, allow comments count in these files alone.
    pub(crate) comments_only_in: Option<BTreeSet<String>>,
    files: FilePatterns,
    prefilter: Prefilter,
}

/// The checks that are on, sorted by id.
#[derive(Default)]
pub(crate) struct Lineup {
    pub(crate) checks: Vec<Check>,
    /// What is known before any runs: the waivers, and the checks that could not say what they want.
    pub(crate) settled: Report,
}

/// Finds what is wrong with the checks' configuration, before anything is started.
pub fn validate(project: &Project) -> Result<()> {
    Lineup::new(project, &Selection::default(), &ExtraSettings::new()).map(drop)
}

/// What each check that is on says about itself, by id.
pub fn manifests(project: &Project) -> Result<BTreeMap<String, Manifest>> {
    let lineup = Lineup::new(project, &Selection::default(), &ExtraSettings::new())?;
    Ok((lineup.checks.into_iter().map(|it| (it.id, it.manifest))).collect())
}

impl Lineup {
    pub(crate) fn new(
        project: &Project,
        chosen: &Selection,
        extra: &ExtraSettings,
    ) -> Result<Self> {
        let tables = tables(project)?;
        chosen.require_checks(project, &tables)?;
        let mut lineup = Self::default();
        lineup.settled.findings = waivers::notes(project);
        for (id, table) in tables {
            if table.enabled && chosen.has_check(&id, &table) {
                lineup.enlist(project, id, table, extra)?;
            }
        }
        for check in &mut lineup.checks {
            chosen.narrow(check)?;
        }
        lineup.checks.retain(|check| !check.rules.is_empty());
        Ok(lineup)
    }

    /// The checks for a gate. They look past allow comments on both sides, so a line that the base
    /// allows is an old finding, and one that the change allows is a new one.
    pub(crate) fn for_change(project: &Project, change: &Change) -> Result<Self> {
        let mut settings = change.settings.clone();
        waivers::ignore_allows(&mut settings);
        let mut lineup = Self::new(project, &Selection::default(), &settings)?;
        for check in &mut lineup.checks {
            check.comments_only_in = Some(change.allowed_comments.clone());
        }
        Ok(lineup)
    }

    /// The checks that judge files one by one.
    pub(crate) fn of_files(&self) -> Vec<&Check> {
        self.checks.iter().filter(|it| !it.needs_gate()).collect()
    }

    fn enlist(
        &mut self,
        project: &Project,
        id: String,
        table: CheckConfig,
        extra: &ExtraSettings,
    ) -> Result<()> {
        let (config, host) = (&project.config, &project.host);
        let source = match &table.component {
            Some(path) => project.component_file(Kind::Check, path, &["checks", &id, "component"]),
            None => project.component(Kind::Check, &id, &["checks", &id]),
        }?;
        let laid_over = extra.get(&id).cloned().unwrap_or_default();
        let settings = waivers::settings(&id, &table).with(&laid_over).to_json();
        let described = describe(&host.runtime, &host.home, &source, &settings);
        let reason = match described.map(|it| Check::new(&id, &source, settings, it)) {
            Ok(check) => {
                self.checks.push(check.configured(config, table)?);
                return Ok(());
            }
            Err(Undescribed::Fault(fault @ Fault::Settings(_))) => {
                let message = format!("`{id}` {fault}");
                return Err(config
                    .problem(&["checks", &id, "settings"], &message)
                    .into());
            }
            Err(Undescribed::Load(error @ LoadError::Compiler { .. })) => error.to_string(),
            Err(Undescribed::Load(error)) => return Err(error.into()),
            Err(other) => format!("it {other}"),
        };
        let entry = CheckEntry {
            digest: Some(source.digest().into()),
            ..CheckEntry::inconclusive(id, reason)
        };
        self.settled.add(entry, Vec::new());
        Ok(())
    }
}

/// A table for every built-in and every plugin.
fn tables(project: &Project) -> Result<BTreeMap<String, CheckConfig>> {
    let config = &project.config;
    let builtins: Vec<_> = project.host.runtime.builtins(Kind::Check).collect();
    let names = || builtins.iter().map(Source::name);
    for (id, table) in &config.checks {
        let problem = match (names().any(|name| name == id), &table.component) {
            (true, Some(_)) => config.problem(
                &["checks", id, "component"],
                &format!("`{id}` is built in and cannot be replaced; give this check another id"),
            ),
            (false, None) => {
                let mut problem = config.unknown(&["checks", id], "built-in check", id, names());
                problem.message += "; any other needs a `component`, or the bundle that has it";
                problem
            }
            _ if !is_id(id) => config.problem(
                &["checks", id],
                "a check's id may hold only a-z, 0-9, `-` and `_`",
            ),
            _ => continue,
        };
        return Err(problem.into());
    }
    let defaults = names().map(|name| (name.into(), CheckConfig::default()));
    Ok(defaults.chain(config.checks.clone()).collect())
}

impl Check {
    /// With every rule on and nothing excluded.
    pub(crate) fn new(id: &str, source: &Source, settings: String, manifest: Manifest) -> Self {
        Self {
            id: id.into(),
            source: source.clone(),
            settings,
            fuel: None,
            rules: manifest.rules.iter().map(|it| it.id.clone()).collect(),
            exclude: Patterns::default(),
            forbidden: Vec::new(),
            has_first_limits: false,
            comments_only_in: None,
            files: FilePatterns::new(&manifest.wants.files),
            prefilter: Prefilter::default(),
            manifest,
        }
    }

    fn configured(mut self, config: &Config, table: CheckConfig) -> Result<Self> {
        self.require_grants(config, &table.grant)?;
        if let Some(unknown) = table.off.iter().find(|rule| !self.rules.contains(rule)) {
            let (keys, known) = (["checks", &self.id, "off"], self.rules.iter());
            return Err((config.unknown(&keys, "rule", unknown, known.map(String::as_str))).into());
        }
        self.rules.retain(|rule| !table.off.contains(rule));
        self.forbidden = waivers::forbidden(&table);
        self.fuel = table.fuel;
        self.exclude = table.exclude;
        Ok(self)
    }

    fn require_grants(&self, config: &Config, granted: &[Capability]) -> Result<()> {
        let asked = capabilities(self.wants());
        if self.source.is_builtin() || asked.iter().all(|it| granted.contains(it)) {
            return Ok(());
        }
        let (id, names) = (&self.id, Vec::from_iter(asked.iter().map(|it| it.name())));
        let message = format!(
            "`{id}` asks for more than it is granted; to allow it, put `grant = {names:?}` under [checks.{id}]"
        );
        Err(config.problem(&["checks", id, "grant"], &message).into())
    }

    pub(crate) fn forbids(&self, way: Loosening) -> bool {
        self.forbidden.contains(&way)
    }

    pub(crate) fn wants(&self) -> &Wants {
        &self.manifest.wants
    }

    /// Whether it judges a change or reports as a whole.
    pub(crate) fn needs_gate(&self) -> bool {
        self.wants().diff || !self.wants().reports.is_empty()
    }

    /// Whether it picks files by name, as a parser does.
    pub(crate) fn filters_by_name(&self) -> bool {
        !self.files.is_everything()
    }

    /// Whether it wants this file, going by its name and kind.
    pub(crate) fn takes(&self, file: &Listed) -> bool {
        (self.wants().links || file.mode.is_regular())
            && self.files.matches(file)
            && (self.exclude.written().is_empty() || !self.exclude.matches(file.os_path()))
    }

    /// Whether these bytes may hold one of its literals, or it has none.
    pub(crate) fn may_match_literal(&self, content: &[u8]) -> bool {
        let literals = &self.wants().literals;
        let is_on = |it: &&Literal| it.rule.as_ref().is_none_or(|it| self.rules.contains(it));
        literals.is_empty() || (self.prefilter).matches(literals.iter().filter(is_on), content)
    }
}
