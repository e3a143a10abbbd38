//! What one command in a cell sees and may do, as its helper is told.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, PoisonError};

use ringfence_trace::OkOrTrace;

use super::mounted::{Launch, Mounted, Streams};
use crate::disk::DiskPlan;
use crate::job::{Access, HOST_NAME, ID, Node, Plan};
use crate::view::View;
use crate::{HOME, OUT, RINGFENCE, TREE};

/// Found once, since an upgrade during a night takes the running file's name away.
static OWN_PROGRAM: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::current_exe().ok_or_trace());

impl Mounted {
    pub(super) fn plan(&self, launch: Launch) -> Plan {
        let (system, command, offer) = (self.system(), &launch.command, launch.offer);
        let mut view = system.view.clone();
        if launch.access == Access::Network {
            view.show(Path::new("/etc/resolv.conf"));
        }
        for path in &offer.paths {
            view.show(path);
        }
        let root = self.layout.mounted("root");
        let mut files = vec![(
            "/ringfence/.cargo/config.toml".into(),
            system.settings.cargo_sources.clone().into(),
        )];
        files.extend(
            system
                .toolchains
                .files
                .iter()
                .map(|(path, text)| (path.into(), text.clone().into())),
        );
        files.extend((offer.carried.into_iter()).map(|(path, it)| (path, it.into_vec())));
        let (access, mut nodes) = if command.unconfined {
            let mut nodes = View::whole_machine().nodes;
            let logins = system.user.logins.clone().filter(|it| it.exists());
            nodes.extend(logins.map(|it| (it, Node::Hide)));
            (Access::Unconfined, nodes)
        } else {
            view.hide_sockets();
            view.nodes
                .insert("/tmp".into(), Node::Write(self.layout.tmp()));
            (launch.access, view.nodes)
        };
        for (name, text) in identity_files(access, &launch.served.hosts) {
            if let Some(real) = Path::new("/etc").join(name).canonicalize().ok_or_trace() {
                let own = Path::new("ringfence/etc").join(name);
                nodes.insert(real, Node::Read(root.join(&own)));
                files.push((Path::new("/").join(own), text.into()));
            }
        }
        nodes.extend(self.own_nodes());
        if command.has_ringfence
            && let Some(program) = OWN_PROGRAM.clone().filter(|it| it.exists())
        {
            nodes.insert(RINGFENCE.into(), Node::Read(program));
        }
        let env = system.environment(command, access, offer.env, &launch.served.variables);
        Plan {
            script: command.script.clone(),
            env,
            access,
            has_terminal: launch.streams == Streams::Terminal,
            limits: system.settings.limits,
            disk: self.disk_plan(),
            timeout: command.timeout,
            root,
            files,
            nodes,
        }
    }

    fn disk_plan(&self) -> DiskPlan {
        let (layout, system) = (&self.layout, self.system());
        let mut folders = vec![
            ("its workspace".into(), layout.written_tree()),
            ("its home".into(), layout.written().join("home")),
            ("/tmp".into(), layout.tmp()),
            ("$RINGFENCE_OUT".into(), layout.out()),
        ];
        for cache in &system.toolchains.caches {
            folders.push((
                format!("~/{}", cache.place),
                layout.written().join(cache.name),
            ));
        }
        DiskPlan {
            limit: system.settings.disk_limit,
            folders,
            last: *self.measured.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    fn own_nodes(&self) -> Vec<(PathBuf, Node)> {
        let layout = &self.layout;
        let mut nodes = vec![
            (TREE.into(), Node::Write(layout.mounted("tree"))),
            (
                HOME.into(),
                Node::Write(self.sign_in.clone().unwrap_or(layout.mounted("home"))),
            ),
            (OUT.into(), Node::Write(layout.out())),
        ];
        for cache in (self.system().toolchains.caches.iter()).filter(|_| self.sign_in.is_none()) {
            nodes.push((
                Path::new(HOME).join(cache.place),
                Node::Write(layout.mounted(cache.name)),
            ));
        }
        for (source, place) in &layout.shared {
            nodes.push((place.clone(), Node::Read(source.clone())));
        }
        nodes
    }
}

/// Java takes the home from the account, not `$HOME`, and looks up the machine's own name.
fn identity_files(access: Access, services: &[String]) -> [(&'static str, String); 3] {
    let hosts = match access {
        Access::Offline => format!("127.0.0.1 localhost {}\n::1 localhost", services.join(" ")),
        _ => fs::read_to_string("/etc/hosts").unwrap_or_default(),
    };
    let others = "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false";
    [
        (
            "passwd",
            format!("{others}\nringfence:x:{ID}:{ID}:ringfence:{HOME}:/bin/sh\n"),
        ),
        (
            "group",
            format!("root:x:0:\nnogroup:x:65534:\nringfence:x:{ID}:\n"),
        ),
        ("hosts", format!("{hosts}\n127.0.0.1 {HOST_NAME}\n")),
    ]
}
