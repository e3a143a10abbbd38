//! Every configuration on every task.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, iter, thread};

use ringfence_config::Config;
use ringfence_journal::Digest;
use ringfence_project::{Host, Project, Rules};
use ringfence_repo::Repo;
use ringfence_trace::OkOrTrace;

use crate::results::Results;
use crate::{EvalError, Result, Task, Trial, trial};

/// A configuration that is measured.
pub struct Variant {
    /// Its file, as the user named it.
    pub name: String,
    path: PathBuf,
    config: Config,
}

/// What is to be measured, and where.
pub struct Evaluation {
    /// What each configuration works on.
    pub tasks: Vec<Task>,
    /// The first is the one that the others are compared with.
    pub variants: Vec<Variant>,
    /// How often each works on each task.
    pub trials: NonZeroUsize,
    /// How many tasks are worked on at once.
    pub jobs: NonZeroUsize,
    /// The folder for the repositories and the results.
    pub out: PathBuf,
}

impl Variant {
    /// Reads a `ringfence.toml` of any name.
    pub fn read(named: &Path) -> Result<Self> {
        let name = named.to_string_lossy().into_owned();
        let path = named.canonicalize().map_err(EvalError::at(named))?;
        let config = Config::parse(&name, &fs::read(&path).map_err(EvalError::at(named))?)?;
        Ok(Self { name, path, config })
    }

    /// What a comparison must hold equal, and these two do not.
    fn unlike(&self, other: &Self) -> Option<&'static str> {
        let commands = |it: &Self| serde_json::to_value(&it.config.commands).ok_or_trace();
        let differences = [
            (
                self.config.mandate.budget != other.config.mandate.budget,
                "their budget",
            ),
            (commands(self) != commands(other), "their `[commands]`"),
        ];
        differences
            .into_iter()
            .find_map(|(differs, what)| differs.then_some(what))
    }

    fn project(&self, host: &Host) -> Result<Project> {
        let (rules, config) = (Rules::File(self.path.clone()), self.config.clone());
        Project::new(host.clone(), rules, config).map_err(EvalError::run)
    }
}

impl Evaluation {
    /// Runs each trial that the folder does not have yet, and tells of each as it ends.
    ///
    /// `host_of` is called once. Each task gets a copy of that host with its own repository.
    pub fn run(
        &self,
        host_of: impl FnOnce(Repo) -> Host,
        ended: impl Fn(&Trial) + Sync,
    ) -> Result<Vec<Trial>> {
        self.check()?;
        let results = Results::open(&self.out)?;
        let out = self.out.canonicalize().map_err(EvalError::at(&self.out))?;
        let versions = self.tasks.iter().map(|task| task.version(&out));
        let versions = versions.collect::<Result<Vec<_>>>()?;
        let repos = self
            .tasks
            .iter()
            .map(|task| task.repository(&out))
            .collect::<Result<Vec<_>>>()?;
        let Some(host) = repos.first().cloned().map(host_of) else {
            return Ok(Vec::new());
        };
        let hosts = repos.into_iter().map(|repo| Host {
            repo: repo.into(),
            ..host.clone()
        });
        let queue = Mutex::new(self.tasks.iter().zip(&versions).zip(hosts));
        let next = || queue.lock().expect("no holder panics").next();
        let work = || {
            iter::from_fn(next)
                .map(|(task, host)| self.run_task(task, &host, &results, &ended))
                .collect::<Result<Vec<_>>>()
        };
        let done: Result<Vec<_>> = thread::scope(|scope| {
            let jobs: Vec<_> = (0..self.jobs.get().min(self.tasks.len()))
                .map(|_| scope.spawn(work))
                .collect();
            jobs.into_iter()
                .map(|job| job.join().expect("a job does not panic"))
                .collect()
        });
        let mut trials = done?.concat().concat();
        trials.sort_by(|a, b| a.task.cmp(&b.task));
        Ok(trials)
    }

    fn check(&self) -> Result<()> {
        let mut ids = BTreeSet::new();
        if let Some(task) = self.tasks.iter().find(|task| !ids.insert(task.id())) {
            return Err(EvalError::SameId(task.id().into()));
        }
        self.variants
            .array_windows()
            .try_for_each(|[one, other]| match one.unlike(other) {
                Some(what) => Err(EvalError::Unfair {
                    one: one.name.clone(),
                    other: other.name.clone(),
                    what,
                }),
                None => Ok(()),
            })
    }

    /// The configurations take turns, so that a slow hour or a busy provider meets them all.
    fn run_task(
        &self,
        (task, version): (&Task, &[String; 2]),
        host: &Host,
        results: &Results,
        ended: impl Fn(&Trial),
    ) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        for number in 1..=self.trials.get() {
            for variant in &self.variants {
                let terms = serde_json::json!([
                    variant.name,
                    variant.config.text(),
                    task.order,
                    task.held_out,
                    version
                ]);
                let terms = Digest::of(terms.to_string().as_bytes());
                if let Some(earlier) = results.find(&terms, number) {
                    trials.push(earlier.clone());
                    continue;
                }
                let trial::Outcome {
                    run,
                    state,
                    solved,
                    reason,
                    usd,
                    seconds,
                } = trial::run(task, &variant.project(host)?).map_err(EvalError::run)?;
                let trial = Trial {
                    task: task.id().into(),
                    config: variant.name.clone(),
                    number,
                    terms,
                    run,
                    state,
                    solved,
                    reason,
                    usd,
                    seconds,
                };
                results.add(&trial)?;
                ended(&trial);
                trials.push(trial);
            }
        }
        Ok(trials)
    }
}
