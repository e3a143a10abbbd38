//! Trials cost money, so each is written down when it ends, and a later evaluation goes on from there.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use ringfence_journal::{Digest, RunId};
use ringfence_record::State;
use serde::{Deserialize, Serialize};

use crate::{EvalError, Result};

/// One configuration's work on one task.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Trial {
    /// The task's id.
    pub task: String,
    /// The configuration's name.
    pub config: String,
    /// Which of their trials it is, from 1.
    pub number: usize,
    /// Changes with the configuration, the order, the code and the held-out tests.
    pub terms: Digest,
    /// The run, in the task's repository.
    pub run: RunId,
    /// How the run ended. `ready` is its claim to have solved the task.
    pub state: State,
    /// What the judge said, if it could be told.
    pub solved: Option<bool>,
    /// Why it is not solved, or why that could not be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What its calls cost, in US dollars.
    pub usd: f64,
    /// How long the run took.
    pub seconds: f64,
}

impl Trial {
    /// Whether it was ready, and the judge says otherwise.
    pub fn is_falsely_claimed(&self) -> bool {
        self.state == State::Ready && self.solved == Some(false)
    }
}

pub(crate) struct Results {
    path: PathBuf,
    file: File,
    earlier: Vec<Trial>,
}

impl Results {
    /// Waits for any other evaluation in this folder.
    pub(crate) fn open(out: &Path) -> Result<Self> {
        let path = out.join("trials.jsonl");
        let open = || {
            fs::create_dir_all(out)?;
            fs::write(out.join(".gitignore"), "*\n")?;
            let mut file = File::options().append(true).create(true).open(&path)?;
            file.lock()?;
            let bytes = fs::read(&path)?;
            // A line that a crash cut off is a trial to run again, and must not swallow the next.
            if bytes.last().is_some_and(|last| *last != b'\n') {
                file.write_all(b"\n")?;
            }
            Ok::<_, std::io::Error>((file, bytes))
        };
        let (file, bytes) = open().map_err(EvalError::at(&path))?;
        let lines = bytes.split(|byte| *byte == b'\n');
        let earlier = lines.flat_map(serde_json::from_slice).collect();
        Ok(Self {
            path,
            file,
            earlier,
        })
    }

    /// An earlier trial on these terms that was judged.
    pub(crate) fn find(&self, terms: &Digest, number: usize) -> Option<&Trial> {
        self.earlier.iter().rfind(|trial| {
            trial.terms == *terms && trial.number == number && trial.solved.is_some()
        })
    }

    pub(crate) fn add(&self, trial: &Trial) -> Result<()> {
        let line = serde_json::to_string(trial).expect("a trial is plain data") + "\n";
        (&self.file)
            .write_all(line.as_bytes())
            .map_err(EvalError::at(&self.path))
    }
}
