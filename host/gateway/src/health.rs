//! What all callers in one repository know of a provider's troubles: a small file per origin and key.
//!
//! The file only saves calls. If it cannot be read or written, each call looks after itself.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ringfence_trace::OkOrTrace;
use serde::{Deserialize, Serialize};

use crate::outage::Outlook;
use crate::{Class, Trouble};

const FORMAT: &str = "1";

/// No wait is recorded as longer, whatever a server asks for.
const LONGEST_RECORDED: Duration = Duration::from_hours(1);

const FIRST_REST: Duration = Duration::from_mins(1);

/// One model's view of its provider's file.
pub(crate) struct ProviderHealth {
    path: PathBuf,
    model: String,
}

/// By model, for one of a provider's models can be out while another answers.
type Record = BTreeMap<String, Backoff>;

/// A model's failures since it last answered.
#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Backoff {
    /// The latest.
    pub(crate) trouble: Trouble,
    #[serde(default)]
    pub(crate) outlook: Outlook,
    /// Attempts that were under way together count as one.
    pub(crate) failures: u32,
    /// How often it was given up.
    outages: u32,
    failed_at: SystemTime,
    pub(crate) not_before: SystemTime,
}

/// One failed attempt.
pub(crate) struct Failure<'a> {
    pub(crate) trouble: &'a Trouble,
    pub(crate) outlook: Outlook,
    /// The count of failures when the attempt was sent.
    pub(crate) known: u32,
    pub(crate) wait: Duration,
    pub(crate) is_final: bool,
}

/// What the file says at one time.
pub(crate) struct HealthSnapshot {
    pub(crate) own: Option<Backoff>,
    /// The end of the rate limits that the provider's other models are waiting out.
    pub(crate) limited_until: Option<SystemTime>,
}

/// The right to try a failing provider. It ends with this value, or with the process.
pub(crate) struct Probe {
    _lock: Option<File>,
}

impl ProviderHealth {
    pub(crate) fn new(state_dir: &Path, origin: &str, key: &str, model: &str) -> Self {
        let name = blake3::hash(format!("{origin} {key}").as_bytes()).to_hex();
        let folder = state_dir.join("providers").join(FORMAT);
        Self {
            path: folder.join(&name[..16]).with_extension("json"),
            model: model.into(),
        }
    }

    /// The same provider's file, as another of its models sees it.
    pub(crate) fn of_model(&self, model: &str) -> Self {
        Self {
            path: self.path.clone(),
            model: model.into(),
        }
    }

    pub(crate) fn snapshot(&self) -> HealthSnapshot {
        let read = || {
            let file = File::open(&self.path)?;
            file.lock_shared()?;
            read(&file)
        };
        let mut record = read().unwrap_or_default();
        let own = record.remove(&self.model);
        let limits = (record.values())
            .filter(|other| other.trouble.class == Class::RateLimit && other.outages == 0);
        let limited_until = limits.map(|other| other.not_before).max();
        HealthSnapshot { own, limited_until }
    }

    /// Records a failure. Returns the count of failures, and the end of the wait that this one asks for.
    pub(crate) fn add(&self, failure: &Failure) -> (u32, SystemTime) {
        let now = SystemTime::now();
        let (mut failures, not_before) = (0, now + failure.wait.min(LONGEST_RECORDED));
        self.change(|record| {
            let backoff = record.entry(self.model.clone()).or_insert(Backoff {
                trouble: failure.trouble.clone(),
                outlook: failure.outlook,
                failures: 0,
                outages: 0,
                failed_at: now,
                not_before,
            });
            if backoff.failures <= failure.known {
                backoff.failures = backoff.failures.saturating_add(1);
                backoff.outages = backoff.outages.saturating_add(failure.is_final.into());
            }
            (backoff.trouble, backoff.failed_at) = (failure.trouble.clone(), now);
            backoff.outlook = failure.outlook;
            backoff.not_before = backoff.not_before.max(not_before);
            failures = backoff.failures;
        })
        .ok_or_trace();
        (failures, not_before)
    }

    /// Forgets the model's backoff, if there is one and `is_over` says so.
    pub(crate) fn clear_if(&self, is_over: impl Fn(&Backoff) -> bool) {
        if self.path.exists() {
            self.change(|record| {
                record.retain(|model, backoff| *model != self.model || !is_over(backoff));
            })
            .ok_or_trace();
        }
    }

    /// None while another caller has it.
    pub(crate) fn probe(&self) -> Option<Probe> {
        let lock = open(&self.path.with_extension("lock")).ok_or_trace();
        match lock.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Probe { _lock: lock }),
        }
    }

    /// Every call in the repository that holds a reservation has a shared lock on this file.
    pub(crate) fn in_flight_file(&self) -> Option<File> {
        open(&self.path.with_file_name("in-flight.lock")).ok_or_trace()
    }

    fn change(&self, change: impl FnOnce(&mut Record)) -> io::Result<()> {
        let mut file = open(&self.path)?;
        file.lock()?;
        let mut record = read(&file).unwrap_or_default();
        change(&mut record);
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&serde_json::to_vec(&record)?)
    }
}

impl HealthSnapshot {
    /// Whether a caller with time to spare should leave the provider alone.
    pub(crate) fn asks_for_quiet(&self) -> bool {
        let own = self.own.as_ref().map(Backoff::rests_until);
        own.max(self.limited_until) > Some(SystemTime::now())
    }
}

impl Backoff {
    /// A server can answer everything but calls. So after a second outage in a row it gets a
    /// rest, which doubles with each further one.
    fn rests_until(&self) -> SystemTime {
        let doublings = self.outages.checked_sub(2);
        let rest = doublings.map(|count| FIRST_REST.saturating_mul(2_u32.saturating_pow(count)));
        let rest = rest.unwrap_or_default().min(LONGEST_RECORDED);
        self.not_before.max(self.failed_at + rest)
    }
}

fn open(path: &Path) -> io::Result<File> {
    let git_dir = path.ancestors().nth(4).expect("it is in the state folder");
    let below = path.strip_prefix(git_dir).expect("that is an ancestor");
    ringfence_repo::make_folders(git_dir, below.with_file_name(""))?;
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options.open(path)
}

fn read(file: &File) -> io::Result<Record> {
    let mut record: Record = serde_json::from_str(&io::read_to_string(file)?)?;
    // What lies further ahead was written before the clock was set back.
    let horizon = SystemTime::now() + LONGEST_RECORDED;
    record.retain(|_, backoff| backoff.not_before.max(backoff.failed_at) <= horizon);
    Ok(record)
}
