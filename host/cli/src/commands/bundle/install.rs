//! Pinning a bundle, for the first time or anew.

use ringfence_bundle::{
    Bundle, LOCK_FILE, Location, Manifest, Pin, Pins, Store, VENDOR_FOLDER, vendored_path,
};
use ringfence_config::{BundleName, FILE_NAME};
use ringfence_project::{Host, Pinned, Project, Rules};
use ringfence_trace::OkOrTrace;

use super::publish::{title, vouch_for};
use super::{get, locate, named, say, show_changes};
use crate::context;
use crate::error::CliError;

/// What an update may do besides moving on.
#[derive(clap::Args)]
pub(crate) struct Consent {
    /// Let an update give its checks these capabilities
    #[arg(long, value_name = "CAPABILITY,…", value_delimiter = ',')]
    grant: Vec<String>,
    /// Let an update go to a version that is not later
    #[arg(long)]
    allow_downgrade: bool,
}

impl Consent {
    fn require_later(&self, old: &Pin, new: &Bundle) -> Result<(), CliError> {
        if self.allow_downgrade || new.manifest().version.is_after(&old.version) {
            return Ok(());
        }
        let (new, old) = (title(new), &old.version);
        let refusal = CliError::usage("the update is a downgrade, and nothing was changed")
            .cause(format_args!(
                "{new} differs from the pinned {old}, and is not later"
            ))
            .hint("if that is meant, add `--allow-downgrade`");
        Err(refusal)
    }

    fn require_grants(&self, old: Option<&Manifest>, new: &Manifest) -> Result<(), CliError> {
        let added = ringfence_bundle::new_grants(old, new);
        let names = Vec::from_iter(added.iter().map(|it| it.name().to_owned()));
        if names.iter().all(|name| self.grant.contains(name)) {
            return Ok(());
        }
        let (listed, option) = (names.join(", "), names.join(","));
        let refusal = CliError::usage("the update needs your consent, and nothing was changed")
            .cause(format_args!("it gives checks new capabilities: {listed}"))
            .hint(format_args!("to allow that, add `--grant {option}`"));
        Err(refusal)
    }
}

pub(super) fn add(source: &str, consent: &Consent) -> Result<(), CliError> {
    let mut edit = Edit::begin(consent)?;
    edit.take(source, &locate(source)?, None)?;
    edit.finish()
}

pub(super) fn update(
    name: Option<String>,
    source: Option<String>,
    consent: &Consent,
) -> Result<(), CliError> {
    let mut edit = Edit::begin(consent)?;
    let config = edit.pins.config()?;
    let chosen = match &name {
        Some(name) => vec![named(&config, name)?],
        None => config.bundles.iter().collect(),
    };
    if chosen.is_empty() {
        return Err(CliError::usage("this repository has no bundles")
            .hint("run `ringfence bundle add SOURCE`"));
    }
    for (name, configured) in chosen {
        match (&source, Location::parse(configured)) {
            (Some(source), _) => edit.take(source, &locate(source)?, Some(name))?,
            (None, Ok(Location::File(path))) => {
                let copy = Location::File(edit.host.repo.root().join(path));
                edit.take(configured, &copy, Some(name))?;
                say(format_args!(
                    "`{name}` came from a file; for another, run `ringfence bundle update {name} FILE`."
                ))?;
            }
            (None, location) => edit.take(configured, &location?, Some(name))?,
        }
    }
    edit.finish()
}

/// Changes that are saved all together or not at all.
struct Edit<'a> {
    host: Host,
    pins: Pins,
    consent: &'a Consent,
    /// Each bundle whose pin changes, as it is announced.
    taken: Vec<String>,
    has_copies: bool,
}

impl<'a> Edit<'a> {
    fn begin(consent: &'a Consent) -> Result<Self, CliError> {
        let host = context::host()?;
        Ok(Self {
            pins: Pins::open(host.repo.root())?,
            host,
            consent,
            taken: Vec::new(),
            has_copies: false,
        })
    }

    fn take(
        &mut self,
        source: &str,
        location: &Location,
        expected: Option<&BundleName>,
    ) -> Result<(), CliError> {
        let bundle = get(location)?;
        let name = &bundle.manifest().name;
        if let Some(expected) = expected.filter(|expected| *expected != name) {
            return Err(CliError::usage(format_args!("cannot update `{expected}`"))
                .cause(format_args!("the bundle at {source} is called `{name}`"))
                .hint("to have that one too, run `ringfence bundle add`"));
        }
        vouch_for(&bundle, &self.host.home)?;
        // No other machine has the file, so the repository keeps it.
        let is_file = location.server().is_none();
        let source = if is_file {
            vendored_path(name)
        } else {
            source.into()
        };
        let pin = Pin::of(&bundle, source)?;
        let old = self.pins.lock()?.bundles.remove(name);
        match &old {
            Some(old) if old.digest == pin.digest => {}
            None if expected.is_none() => show_changes(None, bundle.manifest())?,
            old => self.review(old.as_ref(), &bundle, location)?,
        }
        Store::of_user(&self.host.home).keep(&bundle)?;
        if old.as_ref() != Some(&pin) || self.pins.config()?.bundles.get(name) != Some(&pin.source)
        {
            self.taken.push(title(&bundle));
        }
        self.pins.pin(name, &pin);
        self.name_shadowed(bundle.manifest())?;
        if is_file || self.pins.is_vendored(name) {
            self.pins.vendor(&bundle);
            self.has_copies = true;
        }
        Ok(())
    }

    fn name_shadowed(&self, manifest: &Manifest) -> Result<(), CliError> {
        let own = self.pins.config()?.checks.into_iter();
        let mut shadowed =
            own.filter(|(id, it)| it.component.is_some() && manifest.checks.contains_key(id));
        shadowed.try_for_each(|(id, _)| {
            say(format_args!(
                "[checks.{id}] has a `component`, which takes the place of the bundle's."
            ))
        })
    }

    /// Shows an update, and refuses what has no consent. If the old bundle cannot be had, all is new.
    fn review(
        &self,
        old: Option<&Pin>,
        bundle: &Bundle,
        location: &Location,
    ) -> Result<(), CliError> {
        let new = bundle.manifest();
        let before = old.and_then(|old| self.old_bundle(&new.name, old, location));
        let manifest = before.as_ref().map(Bundle::manifest);
        if let Some(old) = old {
            let unseen = if before.is_none() {
                ", which cannot be had, so all is shown as new"
            } else {
                ""
            };
            say(format_args!("Changes since {}{unseen}:", old.version))?;
            if old.signer != *bundle.signer()? {
                say(format_args!("  ~ the signer, which was {}", old.signer))?;
            }
        }
        show_changes(manifest, new)?;
        let is_signed_anew = manifest == Some(new);
        if let Some(old) = old.filter(|_| !is_signed_anew) {
            self.consent.require_later(old, bundle)?;
        }
        self.consent.require_grants(manifest, new)
    }

    /// The user asked for the new source, which covers the old one only on the same server.
    fn old_bundle(&self, name: &BundleName, old: &Pin, new: &Location) -> Option<Bundle> {
        let origin = |location: &Location| location.server().map(url::Url::origin);
        let is_asked_for =
            Location::parse(&old.source).is_ok_and(|old| origin(&old) == origin(new));
        let pinned = Pinned::new(&self.host, &Rules::WorkingTree, name, old);
        pinned.obtain(is_asked_for).ok_or_trace()
    }

    /// Saves, if the checks can start as they would then be configured.
    fn finish(self) -> Result<(), CliError> {
        let (config, rules) = (self.pins.config()?, Rules::WorkingTree);
        let pinned = Pinned::all_in(&self.pins.lock()?, &self.host, &rules, &config)?;
        ringfence_check::manifests(&Project::with_bundles(self.host, rules, config, pinned)?)?;
        self.pins.save()?;
        if self.taken.is_empty() {
            return say("That is pinned already.");
        }
        let files = match self.has_copies {
            true => format!("{FILE_NAME}, {LOCK_FILE} and {VENDOR_FOLDER}"),
            false => format!("{FILE_NAME} and {LOCK_FILE}"),
        };
        say(format_args!(
            "Pinned {}. Commit {files}.",
            self.taken.join(", ")
        ))
    }
}
