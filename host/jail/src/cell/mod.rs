pub(crate) mod mounted;
mod plan;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use cap_std::fs::Dir;
use ringfence_mask::Masker;
use ringfence_remote::{Held, Listener};

use self::mounted::{Launch, Mounted, Streams};
use crate::job::Access;
use crate::layout::Layout;
use crate::mirrors::Mirrors;
use crate::offer::Offer;
use crate::services::Served;
use crate::{Command, End, Jail, Outcome, Pipes, Process, Result, Secrets};

/// Follows the output of a setup that failed without them.
const NO_LOGINS: &str = "\nringfence: setup got your mirror and proxy URLs without their logins; \
    `ringfence trust command setup` hands those over\n";

/// A tree, a home, a `/tmp` and a loopback, shared by the commands that run in it, in turn or at once.
///
/// Its mounts are visible to nobody else, and go when it is dropped or the host dies.
pub struct Cell {
    mounted: Held<Mounted>,
    tree: Held<Dir>,
    layout: Layout,
    served: Mutex<Served>,
    /// What each of its offline commands gets.
    offer: Offer,
    /// Last, since it may end the container.
    jail: Jail,
}

impl Cell {
    /// Fails with [`Refused`](crate::JailError::Refused) on a machine that allows no jail.
    pub fn new(jail: &Jail, layout: Layout) -> Result<Self> {
        Self::mount(jail.clone(), layout, None)
    }

    /// A cell with an empty tree, whose home is the folder in which a program keeps its sign-in.
    pub fn signed_in(jail: &Jail, layout: Layout, home: &Path) -> Result<Self> {
        let (jail, home) = jail.with_sign_in(home)?;
        let mut cell = Self::mount(jail, layout, Some(home))?;
        cell.offer = cell.fitted(Offer::of_certificates(&cell.jail.0.user), &mut []);
        Ok(cell)
    }

    fn mount(jail: Jail, layout: Layout, sign_in: Option<PathBuf>) -> Result<Self> {
        let system = jail.0.system.clone();
        let (mounted, tree) = mounted::mount(&jail.site(), system, layout.clone(), sign_in)?;
        Ok(Self {
            mounted,
            tree,
            layout,
            served: Mutex::default(),
            offer: Offer::default(),
            jail,
        })
    }

    /// What its commands are granted.
    pub fn jail(&self) -> &Jail {
        &self.jail
    }

    /// Where its files are.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The tree as commands see it. They control what is in it.
    pub fn tree(&self) -> &Held<Dir> {
        &self.tree
    }

    /// For the files that its commands write.
    pub fn masker(&self) -> &Masker {
        &self.jail.0.user.masker
    }

    /// A free port of the cell's own 127.0.0.1, for the host to serve.
    pub fn listen(&self) -> Result<Listener> {
        Ok(Listener::new(mounted::listen(&self.mounted)?)?)
    }

    /// Runs a command to its end. Setting `cancel` ends it within 100 ms.
    pub fn run(&self, command: &Command, cancel: &AtomicBool) -> Result<Outcome> {
        self.run_to_its_end(self.offline(command, Streams::Captured), cancel)
    }

    fn run_to_its_end(&self, launch: Launch, cancel: &AtomicBool) -> Result<Outcome> {
        let is_verbatim = launch.command.verbatim;
        let mut outcome = self.start(launch)?.0.wait(cancel)?;
        if !is_verbatim {
            let mut text = self.masker().output(&outcome.output);
            // Spelling out control characters must not lift the limit that ended the command.
            if outcome.end == End::Output {
                text.truncate(text.floor_char_boundary(outcome.output.len()));
            }
            outcome.output = text.into();
        }
        Ok(outcome)
    }

    /// Starts a command to talk to. Only its standard error is captured and limited.
    pub fn spawn(&self, command: &Command) -> Result<(Process, Pipes)> {
        let (process, ends) = self.start(self.offline(command, Streams::Pipes))?;
        Ok((process, Pipes::new(ends)?))
    }

    /// Runs a command on the host's network, with the user's proxy and mirror settings.
    ///
    /// The settings are taken away afterwards. The credentials in them are already struck from
    /// the output, and are returned for the caller to strike from any files that it keeps.
    pub fn run_setup(&self, command: &Command, cancel: &AtomicBool) -> Result<(Outcome, Secrets)> {
        let user = &self.jail.0.user;
        let mut mirrors = Mirrors::find(user, command.trusted);
        let offer = Offer::new(mirrors.env.clone(), mirrors.paths(), user);
        let launch = Launch {
            access: Access::Network,
            offer: self.fitted(offer, &mut mirrors.files),
            ..self.offline(command, Streams::Captured)
        };
        for (place, text) in &mirrors.files {
            mounted::set_in_home(&self.mounted, (*place).into(), Some(text.clone()))?;
        }
        let mut outcome = self.run_to_its_end(launch, cancel)?;
        for (place, _) in &mirrors.files {
            mounted::set_in_home(&self.mounted, (*place).into(), None)?;
        }
        let secrets = mirrors.secrets(&command.passed);
        secrets.strike(&mut outcome.output);
        if mirrors.lacks_logins && !outcome.end.is_success() {
            outcome.output.extend(NO_LOGINS.bytes());
        }
        Ok((outcome, secrets))
    }

    /// Starts a command whose output can be read while it runs, and is not masked.
    pub fn start_offline(&self, command: &Command) -> Result<Process> {
        Ok(self.start(self.offline(command, Streams::Captured))?.0)
    }

    pub(crate) fn served(&self) -> MutexGuard<'_, Served> {
        (self.served.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn fitted(&self, mut offer: Offer, settings: &mut [(&str, String)]) -> Offer {
        if self.jail.container().is_some() {
            offer.carry(settings);
        }
        offer
    }

    pub(crate) fn offline(&self, command: &Command, streams: Streams) -> Launch {
        Launch {
            command: command.clone(),
            access: Access::Offline,
            streams,
            served: self.served().clone(),
            offer: self.offer.clone(),
        }
    }

    pub(crate) fn start(&self, launch: Launch) -> Result<(Process, Option<[Held<File>; 2]>)> {
        let (running, printed, ends) = mounted::start(&self.mounted, launch)?;
        Ok((Process::watch(running, printed)?, ends))
    }
}
