//! Keeps what commands did on a base, so that they run there once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use bstr::BString;
use ringfence_repo::{Entry, ObjectId, Repo};
use ringfence_runtime::runner::Outcome;
use ringfence_workspace::Prepared;

use crate::bench::Bench;
use crate::command_run::lacks_a_program;
use crate::job::Job;
use crate::locate::TestFiles;
use crate::probe::{self, Probe, Sight};
use crate::suite::{Ran, Tally};
use crate::tool::Tool;
use crate::{CommandRun, Purpose, Result};

/// Part of every key. Raise it when [`Stored`] or the way in which commands run changes.
const FORMAT: u32 = 5;

/// How many runs are kept. The oldest go first.
const KEPT: usize = 64;

/// What holds for one command on the base.
pub(crate) struct Baseline {
    pub(crate) ran: Arc<Ran>,
    pub(crate) sight: Sight,
}

type Stored = (CommandRun, Sight);

/// A base that is set up, and the bench that runs commands on it.
pub(crate) struct Base<'a> {
    pub(crate) repo: &'a Repo,
    pub(crate) bench: &'a Bench<'a>,
    pub(crate) prepared: &'a Prepared,
    pub(crate) tree: ObjectId,
    pub(crate) files: &'a [(BString, Entry)],
}

impl Base<'_> {
    /// What a command does here, from the cache or from its runs. It also warms the tool.
    pub(crate) fn learn(&self, tool: &Tool, slot: &Slot) -> Result<Baseline> {
        let key = (tool.claim.reuses_outputs && !tool.config.fix).then(|| slot.key());
        let kept = match &key {
            Some(key) => self.prepared.kept(key)?,
            None => Some(self.prepared.clone()),
        };
        if let Some(((run, sight), warm)) = slot.read().zip(kept) {
            tool.warm.get_or_init(|| warm);
            return Ran::read(tool, run).map(|ran| Baseline {
                ran: ran.into(),
                sight,
            });
        }
        let baseline = self.run(tool, key)?;
        // What did not get as far as judging may do better once the user has mended their machine.
        if cannot_run(tool, &baseline.ran).is_none() && baseline.sight != Sight::Copy {
            // Without the cache the next gate runs it again, which is slow but right.
            let _ = slot.write(&baseline);
        }
        Ok(baseline)
    }

    /// Given a key, it keeps what the command builds.
    fn run(&self, tool: &Tool, key: Option<String>) -> Result<Baseline> {
        let files = if tool.runs_tests() { self.files } else { &[] };
        let classes = tool.classify(files.iter().map(|(path, _)| path))?;
        let job = Job::new(tool, Purpose::Baseline, self.tree).guarding(&classes);
        let (run, warm) = self.bench.run_once(tool, &job, key)?;
        let (ran, mut sight) = (Ran::read(tool, run)?, Sight::Unknown);
        if cannot_run(tool, &ran).is_none() {
            // The probe comes after this, since what was built may be the stale copy.
            tool.warm
                .get_or_init(|| warm.unwrap_or_else(|| self.prepared.clone()));
            sight = Sight::on_base(
                &Probe::new(self.bench, tool, &ran, self.tree),
                &ran,
                &probe::sources(files, &classes),
                &TestFiles::new(self.repo, files, &classes),
            )?;
        }
        Ok(Baseline {
            ran: ran.into(),
            sight,
        })
    }
}

/// Why a command judges nothing on the base. It reads on from the command's name.
pub(crate) fn cannot_run(tool: &Tool, ran: &Ran) -> Option<String> {
    let end = ran.run.end;
    let has_run = |tally: &Tally| match tally.test.outcome {
        _ if tally.passed > 0 => true,
        Outcome::Skipped => false,
        // A test that began, and met a name that is not written yet, has run.
        Outcome::Unbuilt => !tally.test.whole_file,
        _ => true,
    };
    if tool.runs_tests() && !ran.suite.iter().any(has_run) {
        let idle = || format!("{end}, and each test was skipped or did not load");
        return Some(ran.silence().unwrap_or_else(idle));
    }
    if lacks_a_program(end) || ran.unreadable.is_some() {
        return Some(end.to_string());
    }
    let mut kinds = tool.config.reports.keys();
    kinds.find_map(|kind| ran.run.reports_of(*kind).err())
}

/// One command's place in the cache.
pub(crate) struct Slot(PathBuf);

impl Slot {
    /// `facts` is all that the run depends on: the tree, the setup and the command.
    pub(crate) fn new(state: &Path, facts: &impl serde::Serialize) -> Self {
        let key = serde_json::to_vec(&(FORMAT, facts)).expect("the facts are plain data");
        Self(state.join("baselines").join(blake3::hash(&key).to_string()))
    }

    /// Names this entry elsewhere too.
    fn key(&self) -> String {
        self.0
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    /// A damaged entry is a miss.
    fn read(&self) -> Option<Stored> {
        let entry = fs::read(&self.0).ok()?;
        let (checksum, run) = entry.split_at_checked(blake3::OUT_LEN)?;
        (blake3::hash(run) == *checksum).then(|| postcard::from_bytes(run).ok())?
    }

    fn write(&self, baseline: &Baseline) -> io::Result<()> {
        let folder = self.0.with_file_name("");
        let run =
            postcard::to_stdvec(&(&baseline.ran.run, &baseline.sight)).map_err(io::Error::other)?;
        fs::create_dir_all(&folder)?;
        let file = tempfile::NamedTempFile::new_in(&folder)?;
        fs::write(&file, [blake3::hash(&run).as_bytes(), &run[..]].concat())?;
        file.persist(&self.0)?;
        let entries = fs::read_dir(folder)?.flatten();
        let mut entries: Vec<_> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        entries.sort();
        entries
            .iter()
            .rev()
            .skip(KEPT)
            .try_for_each(|(_, path)| fs::remove_file(path))
    }
}
