//! A check that misbehaves in the way that its settings name, for testing the runtime's limits.

use std::collections::hash_map::RandomState;
use std::hash::BuildHasher;
use std::hint::black_box;
use std::net::TcpStream;
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, fs, thread};

use ringfence_sdk::Failure;
use ringfence_sdk::check::{self, Check, File, Findings, Manifest, tree};
use serde::Deserialize;

check::rule! {
    /// Reports what the check got hold of.
    const GOT = "got";
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
enum Unruly {
    Spin,
    SpinInTheHost,
    Hoard,
    Recurse,
    Panic,
    Flood,
    FloodByAlias,
    Chatter { times: usize, bytes: usize },
    LookAtTheTree,
    Sleep,
    ReadFile { path: String },
    Connect { address: String },
    ReadClock,
    ReadEnvironment,
    RollDice,
}
check::export!(Unruly);

impl Check for Unruly {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self, Failure> {
        Ok(settings)
    }

    fn manifest(&self) -> Manifest {
        Manifest::new("Misbehaves.", [GOT])
    }

    fn file(&self, file: &File, findings: &mut Findings) {
        let got = match self {
            Self::Spin => forever(|| 0),
            Self::SpinInTheHost => forever(|| thread::sleep(Duration::from_secs(1))),
            Self::Hoard => forever(|| black_box(Vec::<u8>::with_capacity(1 << 20)).leak().len()),
            Self::Recurse => depth(0).to_string(),
            Self::Panic => panic!("the plugin's own words"),
            Self::Flood => "x".repeat(100 << 20),
            Self::FloodByAlias => return return_a_gigabyte(file, findings),
            Self::Chatter { times, bytes } => {
                for _ in 1..*times {
                    findings.warning(GOT, &file.path, "word ".repeat(bytes / 5));
                }
                "word ".repeat(bytes / 5)
            }
            Self::LookAtTheTree => format!("{:?}", tree::read(&file.path)),
            Self::Sleep => format!("{:?}", thread::sleep(Duration::from_hours(24))),
            Self::ReadFile { path } => format!("{:?}", fs::read_to_string(path).ok()),
            Self::Connect { address } => format!("{:?}", TcpStream::connect(address).ok()),
            Self::ReadClock => format!(
                "{:?} {:?}",
                UNIX_EPOCH.elapsed().ok(),
                Instant::now().elapsed()
            ),
            Self::ReadEnvironment => format!("{:?}", env::vars().collect::<Vec<_>>()),
            Self::RollDice => RandomState::new().hash_one(1).to_string(),
        };
        findings.warning(GOT, &file.path, got);
    }
}

fn forever<T>(step: impl Fn() -> T) -> String {
    loop {
        black_box(step());
    }
}

fn depth(so_far: u64) -> u64 {
    if black_box(true) {
        black_box(depth(so_far + 1))
    } else {
        so_far
    }
}

/// A thousand fixes that all point at one megabyte, so that only the host's copy would be large.
fn return_a_gigabyte(file: &File, findings: &mut Findings) {
    let megabyte = vec![0_u8; 1 << 20].leak();
    for _ in 0..1024 {
        // SAFETY: none. The host must cope with a guest that breaks its own memory.
        let alias =
            unsafe { Vec::from_raw_parts(megabyte.as_mut_ptr(), megabyte.len(), megabyte.len()) };
        findings.warning(GOT, &file.path, "").replace(0..0, alias);
    }
}
