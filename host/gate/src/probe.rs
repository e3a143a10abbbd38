//! Breaks source files, to see whether a command's tests notice.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bstr::{BString, ByteSlice};
use ringfence_repo::{Entry, ObjectId};
use ringfence_runtime::runner::{Class, Part};
use serde::{Deserialize, Serialize};

use crate::gate_command::GateCommand;
use crate::job::{Job, Overlay, token};
use crate::job_runner::JobRunner;
use crate::locate::{MOST_LOCATED, TestFiles, is_regular, module_name};
use crate::suite::TestRun;
use crate::test_view::narrowed;
use crate::{Purpose, Result};

/// A command may wait for ever on a service whose source is broken. So a probe gets this many times
/// the baseline's time and this much more, and has then been noticed.
const PATIENCE: u32 = 5;
const GRACE: Duration = Duration::from_secs(20);

/// A quicker suite is probed whole, since a part of it takes two runs.
const SLOW: Duration = Duration::from_secs(10);

/// What the base's tests see of the base's source.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) enum ProbeResult {
    /// They notice when the source in this top folder is broken.
    Folder(String),
    /// They import it, and pass with all of it broken.
    Copy,
    /// Neither was shown.
    Unknown,
}

impl ProbeResult {
    /// Probes the top folder with the most source, and all source if that goes unnoticed.
    pub(crate) fn on_base(
        probe: &Probe,
        baseline: &TestRun,
        classes: &BTreeMap<String, Class>,
        sources: &[&str],
        tests: &TestFiles,
    ) -> Result<Self> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for path in sources {
            folders.entry(top_folder(path)).or_default().push(*path);
        }
        let largest = folders.into_iter().max_by_key(|(_, files)| files.len());
        let Some((folder, files)) = largest.filter(|_| !baseline.suite.none_passed()) else {
            return Ok(Self::Unknown);
        };
        let is_noticed = probe.is_noticed_by_one_file(&files, baseline, classes, tests)?
            || probe.is_noticed(&files, baseline)?;
        Ok(if is_noticed {
            Self::Folder(folder.into())
        } else if imports_any(tests, sources) && !probe.is_noticed(sources, baseline)? {
            Self::Copy
        } else {
            Self::Unknown
        })
    }
}

/// Tests that stand in for those still to be written load no source either, and are no fault.
fn imports_any(tests: &TestFiles, sources: &[&str]) -> bool {
    let modules: BTreeSet<_> = sources.iter().map(|path| module_name(path)).collect();
    let mut files = tests.iter().filter(|file| file.part != Part::Source);
    files.any(|file| imports(file.content(), &modules))
}

/// Whether some line of a text looks like an import of one of these modules.
pub(crate) fn imports(text: &[u8], modules: &BTreeSet<String>) -> bool {
    let is_name = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    text.lines().any(|line| {
        let line = line.to_str_lossy();
        let words = || {
            line.split(|letter| !is_name(letter))
                .filter(|word| !word.is_empty())
        };
        words().any(|word| matches!(word, "from" | "import" | "require" | "mod"))
            && words().any(|word| modules.contains(word))
    })
}

/// The cause and the cure, for a command whose tests notice nothing.
pub(crate) fn copy_in_use(name: &str) -> (String, String) {
    (
        format!(
            "the tests of `{name}` pass with every source file broken, so they run an installed or stale copy"
        ),
        format!(
            "have setup install the project in place, as `pip install -e .` does, or have `{name}` build it first"
        ),
    )
}

/// A tree's source files, in order.
pub(crate) fn sources<'a>(
    files: &'a [(BString, Entry)],
    classes: &BTreeMap<String, Class>,
) -> Vec<&'a str> {
    let regular = files.iter().filter(|(_, entry)| is_regular(entry));
    let paths = regular.filter_map(|(path, _)| path.to_str().ok());
    paths
        .filter(|path| classes[*path].part == Part::Source)
        .collect()
}

pub(crate) fn top_folder(path: &str) -> &str {
    path.split_once('/').map_or("", |(top, _)| top)
}

/// One command on one tree.
pub(crate) struct Probe<'a> {
    job_runner: &'a JobRunner<'a>,
    command: &'a GateCommand,
    tree: ObjectId,
    token: String,
    timeout: Duration,
}

impl<'a> Probe<'a> {
    pub(crate) fn new(
        job_runner: &'a JobRunner<'a>,
        command: &'a GateCommand,
        baseline: &TestRun,
        tree: ObjectId,
    ) -> Self {
        Self {
            job_runner,
            command,
            tree,
            token: token(),
            timeout: command
                .config
                .timeout
                .min(baseline.run.duration * PATIENCE + GRACE),
        }
    }

    /// A run with these files broken.
    pub(crate) fn job(&self, files: &[&str]) -> Job {
        let mut job = Job::new(self.command, Purpose::SourceProbe, self.tree);
        job.timeout = self.timeout;
        // No language takes this, and most quote the line when they say so.
        let nonsense = format!(") {} (\n", self.token);
        let broken = |path: &&str| Overlay::Write((*path).into(), nonsense.clone().into());
        job.overlay.extend(files.iter().map(broken));
        job
    }

    /// Whether breaking these files shows, against a run of the whole tree.
    pub(crate) fn is_noticed(&self, files: &[&str], whole: &TestRun) -> Result<bool> {
        let broken = self.job_runner.run(self.command, &self.job(files))?;
        Ok(self.is_quoted(&broken) || whole.suite.none_passed() || lost_a_pass(whole, &broken))
    }

    /// Spares a slow suite a whole run, in which each test of a browser's would wait for its timeout.
    fn is_noticed_by_one_file(
        &self,
        files: &[&str],
        whole: &TestRun,
        classes: &BTreeMap<String, Class>,
        tests: &TestFiles,
    ) -> Result<bool> {
        if whole.run.duration < SLOW {
            return Ok(false);
        }
        let mut holders = whole
            .suite
            .passing()
            .take(MOST_LOCATED)
            .map(|it| tests.path_of(&it.test));
        let Some(holder) = holders.find(|it| !it.is_empty()) else {
            return Ok(false);
        };
        let only = |job| narrowed(self.command, classes, job, &[holder.into()]);
        let control = only(Job {
            is_recorded: false,
            ..self.job(&[])
        })?;
        if control.overlay.is_empty() && control.env == self.command.claim.env {
            return Ok(false);
        }
        let control = self.job_runner.run(self.command, &control)?;
        if control.suite.none_passed() {
            return Ok(false);
        }
        let probe = Probe::new(self.job_runner, self.command, &control, self.tree);
        Ok(lost_a_pass(
            &control,
            &*self
                .job_runner
                .run(self.command, &only(probe.job(files))?)?,
        ))
    }

    /// Whether a command that runs no tests ends otherwise than in `usual`, or quotes a broken file.
    pub(crate) fn is_mentioned(&self, files: &[&str], usual: &TestRun) -> Result<bool> {
        let run = &self.job_runner.run(self.command, &self.job(files))?.run;
        let differs = run.end != usual.run.end && !run.end.is_success();
        Ok(differs || run.output.contains_str(&self.token))
    }

    /// A tool that only warns of the broken file, as coverage does, has not made the tests notice.
    pub(crate) fn is_quoted(&self, broken: &TestRun) -> bool {
        !broken.run.end.is_success()
            && broken.suite.none_passed()
            && broken.run.output.contains_str(&self.token)
    }
}

/// It goes by numbers, which unstable ids do not disturb.
pub(crate) fn lost_a_pass(whole: &TestRun, broken: &TestRun) -> bool {
    broken.suite.passing().count() < whole.suite.passing().count()
}
