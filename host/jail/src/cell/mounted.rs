//! The side of a cell that has its namespaces, and starts its helpers.

use std::fs::File;
use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cap_std::fs::Dir;
use ringfence_remote::{Held, Site, calls};
use serde::{Deserialize, Serialize};

use crate::disk::Measurement;
use crate::job::{Access, Job};
use crate::offer::Offer;
use crate::platform::{Helper, receive_terminal};
use crate::printed::Output;
use crate::process::Running;
use crate::services::Served;
use crate::system::System;
use crate::{Command, Layout, Printed, Result};

pub(crate) struct Mounted {
    system: Held<System>,
    pub(super) layout: Layout,
    namespaces: [OwnedFd; 3],
    home: Dir,
    pub(super) measured: Arc<Mutex<Option<Measurement>>>,
    /// A folder of the user's that is its home, in place of one that goes with it.
    pub(super) sign_in: Option<PathBuf>,
}

/// One command to start.
#[derive(Deserialize, Serialize)]
pub(crate) struct Launch {
    pub(super) command: Command,
    pub(super) access: Access,
    pub(super) streams: Streams,
    pub(super) served: Served,
    pub(super) offer: Offer,
}

/// What a command has for standard input and output.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
pub(crate) enum Streams {
    /// No input, and its output is captured along with its errors.
    Captured,
    Pipes,
    Terminal,
}

/// A command, its output so far, and our ends of its input and output unless those are captured.
type Started = (Held<Running>, Printed, Option<[Held<File>; 2]>);

calls! {
    /// Returns its tree too.
    pub(super) fn mount(
        _: &Site,
        system: Held<System>,
        layout: Layout,
        sign_in: Option<PathBuf>,
    ) -> Result<(Held<Mounted>, Held<Dir>)> {
        Mounted::new(system, layout, sign_in).map(|(cell, tree)| (Held::new(cell), Held::new(tree)))
    }

    pub(super) fn listen(cell: &Mounted) -> Result<Held<TcpListener>> {
        let [socket] = Helper::start(&Job::Listen, &cell.namespaces())?.ready()?;
        Ok(Held::new(socket.into()))
    }

    pub(super) fn start(cell: &Mounted, launch: Launch) -> Result<Started> {
        cell.start(launch)
    }

    /// Writes a file in the home, or removes it if it is there.
    pub(super) fn set_in_home(cell: &Mounted, place: String, text: Option<String>) -> Result<()> {
        Ok(cell.set_in_home(place.as_ref(), text)?)
    }
}

impl Mounted {
    fn new(system: Held<System>, layout: Layout, sign_in: Option<PathBuf>) -> Result<(Self, Dir)> {
        let empty = layout.folder.join("empty");
        layout.make_folders(&["empty", "out", "tmp", "mounted"])?;
        let mut overlays = vec![
            layout.overlay("tree", &empty)?,
            layout.overlay("home", &empty)?,
        ];
        for cache in &system.here().expect("it has the cell").toolchains.caches {
            overlays.push(layout.overlay(cache.name, &cache.source)?);
        }
        let job = Job::Mount {
            points: layout.mounted(""),
            overlays,
        };
        let [user, mount, network, tree, home] = Helper::start(&job, &[])?.ready()?;
        let cell = Self {
            system,
            layout,
            namespaces: [user, mount, network],
            home: home.into(),
            measured: Arc::default(),
            sign_in,
        };
        Ok((cell, tree.into()))
    }

    pub(super) fn system(&self) -> &System {
        self.system.here().expect("it has the cell")
    }

    fn namespaces(&self) -> Vec<BorrowedFd<'_>> {
        self.namespaces.iter().map(AsFd::as_fd).collect()
    }

    fn set_in_home(&self, place: &Path, text: Option<String>) -> io::Result<()> {
        let Some(text) = text else {
            return match self.home.remove_file(place) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                removed => removed,
            };
        };
        self.home.create_dir_all(place.with_file_name(""))?;
        self.home.write(place, text)
    }

    fn start(&self, launch: Launch) -> Result<Started> {
        let held = |end: OwnedFd| Held::new(File::from(end));
        let (running, ends) = match launch.streams {
            Streams::Captured => (self.run(launch, None)?, None),
            Streams::Pipes => {
                let ((their_input, stdin), (stdout, their_output)) = (io::pipe()?, io::pipe()?);
                let running =
                    self.run(launch, Some([their_input.as_fd(), their_output.as_fd()]))?;
                (running, Some([held(stdin.into()), held(stdout.into())]))
            }
            Streams::Terminal => {
                let ((ours, theirs), (no_input, _)) = (UnixStream::pair()?, io::pipe()?);
                let running = self.run(launch, Some([no_input.as_fd(), theirs.as_fd()]))?;
                drop(theirs);
                let master = Held::new(receive_terminal(&ours)?);
                (running, Some([master.clone(), master]))
            }
        };
        let printed = Printed(running.output.clone());
        Ok((Held::new(running), printed, ends))
    }

    fn run(&self, launch: Launch, pipes: Option<[BorrowedFd; 2]>) -> Result<Running> {
        let (pipe, captured) = io::pipe()?;
        let mut descriptors = self.namespaces();
        match pipes {
            Some([stdin, stdout]) => descriptors.extend([stdout, captured.as_fd(), stdin]),
            None => descriptors.extend([captured.as_fd(); 2]),
        }
        let helper = Helper::start(&Job::Run(self.plan(launch).into()), &descriptors)?;
        let [] = helper.ready()?;
        Ok(Running {
            helper,
            pipe,
            output: Held::new(Output::default()),
            limit: self.system().settings.output_limit,
            folder: self.layout.folder.clone(),
            measured: self.measured.clone(),
        })
    }
}
