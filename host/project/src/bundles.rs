//! From a configuration's pinned bundles to its checks and components.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ringfence_bundle::{
    Bundle, BundleError, Digest, LOCK_FILE, Location, Lock, Manifest, Pin, Remote, Signers, Store,
    vendored_path,
};
use ringfence_config::{BundleName, Config, Problem};
use ringfence_runtime::{Kind, Source};
use ringfence_trace::OkOrTrace;

use crate::{Host, ProjectError, Rules};

type Result<T> = std::result::Result<T, ProjectError>;

/// The bundles of a project. It is cheap to clone, and the default has none.
#[derive(Clone, Default)]
pub struct Bundles(Vec<Arc<Held>>);

/// A bundle of which only the manifest has to be in memory.
struct Held {
    pinned: Pinned,
    manifest: Manifest,
    whole: OnceLock<Option<Bundle>>,
}

/// A bundle that some rules name, and its pin.
pub struct Pinned {
    /// As the configuration calls it.
    pub name: BundleName,
    /// As the lock has it.
    pub pin: Pin,
    host: Host,
    rules: Rules,
}

impl Pinned {
    /// One bundle, whose vendored copy is sought beside these rules.
    pub fn new(host: &Host, rules: &Rules, name: &BundleName, pin: &Pin) -> Self {
        Self {
            name: name.clone(),
            pin: pin.clone(),
            host: host.clone(),
            rules: rules.clone(),
        }
    }

    /// Each bundle of a configuration, by the lock beside it. With none, the lock is not read.
    pub fn all(host: &Host, rules: &Rules, config: &Config) -> Result<Vec<Self>> {
        if config.bundles.is_empty() {
            return Ok(Vec::new());
        }
        let bytes = rules.read(&host.repo, LOCK_FILE)?.unwrap_or_default();
        Self::all_in(&Lock::parse(&bytes)?, host, rules, config)
    }

    /// As [`all`](Self::all), by this lock.
    pub fn all_in(lock: &Lock, host: &Host, rules: &Rules, config: &Config) -> Result<Vec<Self>> {
        let pinned = |(name, source): (&BundleName, &String)| match lock.bundles.get(name) {
            Some(pin) if pin.source == *source => Ok(Self::new(host, rules, name, pin)),
            _ => {
                let message = format!(
                    "{LOCK_FILE} does not pin `{name}` to this source; \
                     run `ringfence bundle update {name}`, and commit {LOCK_FILE}"
                );
                Err(config.problem(&["bundles", name.as_str()], &message).into())
            }
        };
        config.bundles.iter().map(pinned).collect()
    }

    /// From the user's store, else from the repository's copy, else from its source. Unless the
    /// user asked for it, only a server that they have chosen is contacted.
    pub fn obtain(&self, is_asked_for: bool) -> Result<Bundle> {
        if let Some(stored) = self.store().bundle(&self.name, &self.pin) {
            return Ok(stored);
        }
        match self.vendored()? {
            Some(vendored) => Ok(vendored),
            None => self.fetch(is_asked_for).map_err(|error| self.failed(error)),
        }
    }

    /// The repository's own copy, which must be the pinned one.
    pub fn vendored(&self) -> Result<Option<Bundle>> {
        let file = (self.rules).read(&self.host.repo, &vendored_path(&self.name))?;
        let opened = file.map(|file| self.pin.open(&self.name, file));
        opened.transpose().map_err(|error| self.failed(error))
    }

    /// Fails if any of the lists revokes its signer.
    pub(crate) fn require_unrevoked(&self, signers: &Signers) -> Result<()> {
        (signers.require_unrevoked(&self.pin.signer)).map_err(|error| self.failed(error))
    }

    fn fetch(&self, is_asked_for: bool) -> std::result::Result<Bundle, BundleError> {
        let location = Location::parse(&self.pin.source)?;
        if !is_asked_for {
            location.require_chosen(&Signers::load(&self.host.home)?)?;
        }
        let remote = Remote {
            interrupted: &self.host.interrupted,
            is_asked_for,
        };
        let file = remote.fetch(&location, Some(&self.pin.digest))?;
        self.pin.open(&self.name, file)
    }

    fn obtain_and_keep(&self) -> Result<Bundle> {
        let bundle = self.obtain(false)?;
        // Without a store the next run obtains it again, which is slow but right.
        self.store().keep(&bundle).ok_or_trace();
        Ok(bundle)
    }

    fn store(&self) -> Store {
        Store::of_user(&self.host.home)
    }

    fn failed(&self, error: BundleError) -> ProjectError {
        ProjectError::Bundle(self.name.clone(), error.into())
    }
}

impl Held {
    fn new(pinned: Pinned) -> Result<Self> {
        let (manifest, whole) = match pinned.store().manifest(&pinned.name, &pinned.pin) {
            Some(manifest) => (manifest, OnceLock::new()),
            None => {
                let bundle = pinned.obtain_and_keep()?;
                (bundle.manifest().clone(), Some(bundle).into())
            }
        };
        Ok(Self {
            pinned,
            manifest,
            whole,
        })
    }

    fn wasm(&self, digest: &Digest) -> Option<Vec<u8>> {
        let Pinned { pin, .. } = &self.pinned;
        // Once the record is gone, the next run says why the bundle cannot be had.
        let forget = |_: &ProjectError| self.pinned.store().forget(pin);
        let obtain = || {
            self.pinned
                .obtain_and_keep()
                .inspect_err(forget)
                .ok_or_trace()
        };
        let bundle = self.whole.get_or_init(obtain).as_ref()?;
        bundle.wasm(digest).ok_or_trace()
    }
}

impl Bundles {
    /// Makes the checks of these bundles those of the configuration.
    pub(crate) fn adopt(pinned: Vec<Pinned>, config: &mut Config) -> Result<Self> {
        let held = pinned.into_iter().map(|it| Held::new(it).map(Arc::new));
        let held: Vec<_> = held.collect::<Result<_>>()?;
        let mut adopted = BTreeMap::new();
        for Held { manifest, .. } in held.iter().map(Arc::as_ref) {
            let name = &manifest.name;
            for (id, table) in &manifest.checks {
                let mut table = table.clone();
                let is_own = manifest.components.contains_key(id);
                table.component = is_own.then(|| format!("{name}:{id}"));
                match adopted.insert(id, (name, table.clone())) {
                    None => config.adopt(name, id, &table)?,
                    Some((_, same)) if same == table => {}
                    Some((other, _)) => {
                        let message =
                            format!("`{other}` and `{name}` each have a different check `{id}`");
                        return Err(config.problem(&["bundles", name.as_str()], &message).into());
                    }
                }
            }
        }
        Ok(Self(held))
    }

    /// The component that the configuration names at `keys`, if it names a bundle's as `BUNDLE:ID`.
    /// Its bytes are read only if it has to be compiled.
    pub(crate) fn component(
        &self,
        config: &Config,
        kind: Kind,
        name: &str,
        keys: &[&str],
    ) -> Option<std::result::Result<Source, Box<Problem>>> {
        let (bundle, id) = name.split_once(':')?;
        let held = (self.0.iter().find(|it| it.pinned.name.as_str() == bundle)?).clone();
        let of_kind = || (held.manifest.components.iter()).filter(|(_, it)| it.kind == kind);
        let Some((_, component)) = of_kind().find(|(known, _)| *known == id) else {
            let (what, known) = (
                format!("{kind} in `{bundle}` called"),
                of_kind().map(|it| &it.0[..]),
            );
            return Some(Err(config.unknown(keys, &what, id, known)));
        };
        let digest = component.digest.clone();
        Some(Ok(Source::unread(
            kind,
            name,
            digest.to_string(),
            move || held.wasm(&digest),
        )))
    }

    /// Where the repository has, or would have, its copy of each.
    pub fn vendored_paths(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|it| vendored_path(&it.pinned.name))
    }
}
