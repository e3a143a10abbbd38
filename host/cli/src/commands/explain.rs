use std::collections::{BTreeMap, HashSet};

use ringfence_check::CheckError;
use ringfence_config::{Home, nearest};
use ringfence_project::Rules;
use ringfence_runtime::check::{Manifest, Rule};

use crate::context::{self, ConfigOption};
use crate::error::CliError;
use crate::exit::Exit;
use crate::format::own_rules;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule, or a check for all its rules. Without one, the checks are listed
    #[arg(value_name = "CHECK[/RULE]")]
    name: Option<String>,
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(args: Args) -> Result<Exit, CliError> {
    let checks = checks(args.config)?;
    let markdown = match &args.name {
        None => index(&checks),
        Some(name) => match checks.get(name) {
            Some(manifest) => page(name, manifest),
            None => named_rules(&checks, name).or_else(|error| own_rules(name).ok_or(error))?,
        },
    };
    terminal::print(terminal::indented("", &markdown))?;
    Ok(Exit::Pass)
}

/// The built-ins, and inside a repository its plugins.
fn checks(config: ConfigOption) -> Result<BTreeMap<String, Manifest>, CliError> {
    let home = Home::locate()?;
    let runtime = context::runtime(&home);
    let mut checks = ringfence_check::builtin_manifests(&runtime, &home)?;
    if let Ok(host) = context::host() {
        checks.extend(ringfence_check::manifests(
            &config.open(host, Rules::WorkingTree)?,
        )?);
    }
    Ok(checks)
}

fn index(checks: &BTreeMap<String, Manifest>) -> String {
    let line = |(id, manifest): (&String, &Manifest)| format!("- `{id}`: {}\n", manifest.about);
    checks.iter().map(line).collect()
}

fn page(id: &str, manifest: &Manifest) -> String {
    let (mut page, mut said) = (format!("# {id}\n\n{}\n", manifest.about), HashSet::new());
    for rule in &manifest.rules {
        // Many rules end in the same advice, which a page needs only once.
        let doc = rule.doc.trim();
        let doc = match doc.rsplit_once("\n\n") {
            Some((start, last)) if !said.insert(last) => start,
            _ => doc,
        };
        page += &format!("\n## {id}/{}\n\n{doc}\n", rule.id);
    }
    page
}

fn section(check: &str, rule: &Rule) -> String {
    format!("## {check}/{}\n\n{}\n", rule.id, rule.doc.trim())
}

/// A rule may be named without its check.
fn named_rules(checks: &BTreeMap<String, Manifest>, name: &str) -> Result<String, CheckError> {
    let mut sections = Vec::new();
    let mut known = Vec::from_iter(checks.keys().cloned());
    for (id, manifest) in checks {
        for rule in &manifest.rules {
            let full = format!("{id}/{}", rule.id);
            sections.extend((name == full || name == rule.id).then(|| section(id, rule)));
            known.push(if name.contains('/') {
                full
            } else {
                rule.id.clone()
            });
        }
    }
    if sections.is_empty() {
        return Err(CheckError::UnknownName {
            name: name.into(),
            nearest: nearest(name, known.iter().map(String::as_str)).map(String::from),
        });
    }
    Ok(sections.join("\n"))
}
