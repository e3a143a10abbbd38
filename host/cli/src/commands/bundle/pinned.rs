//! Commands about the bundles that a repository has pinned already.

use ringfence_bundle::{Pins, Store, VENDOR_FOLDER};
use ringfence_project::{Host, Pinned, ProjectError, Rules};

use super::publish::{title, vouch_for};
use super::{named, say};
use crate::context::{self, ConfigOption};
use crate::error::CliError;
use crate::exit::Exit;
use crate::terminal;

fn all(host: &Host, rules: &Rules) -> Result<Vec<Pinned>, CliError> {
    let all = Pinned::all(host, rules, &rules.config(&host.repo)?)?;
    if all.is_empty() {
        terminal::tell("This repository has no bundles.\n");
    }
    Ok(all)
}

pub(super) fn fetch(config: ConfigOption) -> Result<(), CliError> {
    let host = context::host()?;
    for pinned in all(&host, &config.rules(Rules::WorkingTree))? {
        let bundle = pinned.obtain(true)?;
        Store::of_user(&host.home).keep(&bundle)?;
        say(format_args!(
            "Have {}, from {}",
            title(&bundle),
            pinned.pin.source
        ))?;
    }
    Ok(())
}

pub(super) fn verify(required: &[String], config: ConfigOption) -> Result<(), CliError> {
    let host = context::host()?;
    let all = all(&host, &config.rules(Rules::WorkingTree))?;
    let is_missing = |name: &&String| all.iter().all(|it| it.name.as_str() != *name);
    if let Some(name) = required.iter().find(is_missing) {
        return Err(CliError::new(
            Exit::Fail,
            format_args!("this repository has no bundle `{name}`"),
        )
        .hint("run `ringfence bundle add SOURCE`"));
    }
    for pinned in all {
        let vendored = pinned.vendored().transpose();
        let bundle = match vendored.unwrap_or_else(|| pinned.obtain(true)) {
            // Here the bundle is what is judged, so its refusal is a failure.
            Err(ProjectError::Bundle(_, error)) => return Err((*error).into()),
            obtained => obtained?,
        };
        vouch_for(&bundle, &host.home)?;
    }
    Ok(())
}

pub(super) fn vendor() -> Result<(), CliError> {
    let host = context::host()?;
    let mut pins = Pins::open(host.repo.root())?;
    let mut titles = Vec::new();
    for pinned in all(&host, &Rules::WorkingTree)? {
        let bundle = pinned.obtain(true)?;
        pins.vendor(&bundle);
        titles.push(title(&bundle));
    }
    if titles.is_empty() {
        return Ok(());
    }
    pins.save()?;
    say(format_args!(
        "Copied {} to {VENDOR_FOLDER}. Commit it.",
        titles.join(", ")
    ))
}

pub(super) fn remove(name: &str) -> Result<(), CliError> {
    let host = context::host()?;
    let mut pins = Pins::open(host.repo.root())?;
    let config = pins.config()?;
    pins.remove(named(&config, name)?.0);
    pins.save()?;
    say(format_args!(
        "Removed {name}, and with it any checks that it required."
    ))
}
