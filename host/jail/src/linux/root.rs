//! Builds a command's root file system.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt, PermissionsExt};
use rustix::fs::CWD;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags, mount,
    mount_change, move_mount, open_tree, unmount,
};

use super::{Attempt, Step, checked};
use crate::job::{FailedStep, Node, Plan};

const DEVICES: [&str; 6] = ["full", "null", "random", "tty", "urandom", "zero"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("dev/fd", "/proc/self/fd"),
    ("dev/ptmx", "pts/ptmx"),
    ("dev/stdin", "/proc/self/fd/0"),
    ("dev/stdout", "/proc/self/fd/1"),
    ("dev/stderr", "/proc/self/fd/2"),
];

const EMPTY_FILE: &str = "ringfence/etc/empty";
const EMPTY_FOLDER: &str = "ringfence/etc/none";

const WRITABLE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
const READ_ONLY: u64 = WRITABLE | libc::MOUNT_ATTR_RDONLY;
/// A device can still be written, but its owner cannot change its mode.
const DEVICE: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_RDONLY;

/// A root under construction. Earlier commands control its `/tmp` and home, so no path in it is
/// ever resolved but through this handle.
pub(super) struct Root(Dir);

impl Root {
    pub(super) fn build(plan: &Plan, memory: u64) -> Attempt<Self> {
        mount_change(
            "/",
            MountPropagationFlags::PRIVATE | MountPropagationFlags::REC,
        )
        .step("detach the mounts")?;
        // An earlier command may have made it. Any other failure shows in the mount.
        _ = std::fs::create_dir(&plan.root);
        mount(
            "tmpfs",
            &plan.root,
            "tmpfs",
            MountFlags::NOSUID,
            c"mode=755",
        )
        .stage(FailedStep::Namespaces, "mount the root")?;
        let root = Self(
            Dir::open_ambient_dir(&plan.root, cap_std::ambient_authority())
                .step("open the root")?,
        );
        root.fill(plan).step("fill the root")?;
        root.add_devices(memory).step("make /dev")?;
        for (place, node) in &plan.nodes {
            let has_content = || {
                plan.nodes
                    .keys()
                    .any(|other| other != place && other.starts_with(place))
            };
            root.add(inside(place), node, has_content)
                .step(format_args!("mount {}", place.display()))?;
        }
        Ok(root)
    }

    /// Must be called in the new process namespace, while the host's `/proc` is still mounted.
    pub(super) fn mount_proc(&self) -> Attempt<()> {
        let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
        self.mount_new("proc", Path::new("proc"), flags, "")
            .stage(FailedStep::Namespaces, "mount /proc")
    }

    /// Makes it the root of this process and of the helper, with nothing else left mounted.
    pub(super) fn enter(self) -> io::Result<()> {
        for entry in self.0.read_dir("proc")? {
            let entry = entry?;
            // Root's jail could read the former as their owner. The latter lists the user's keys.
            if entry.metadata()?.permissions().mode() & 0o004 == 0 || entry.file_name() == "keys" {
                self.add(
                    &Path::new("proc").join(entry.file_name()),
                    &Node::Hide,
                    || false,
                )?;
            }
        }
        // Root's jail could otherwise write the kernel's settings, which only ask for the owner.
        restrict(
            self.0.open_dir("proc")?,
            libc::MOUNT_ATTR_RDONLY,
            libc::AT_RECURSIVE,
        )?;
        restrict(&self.0, libc::MOUNT_ATTR_RDONLY, 0)?;
        rustix::process::fchdir(&self.0)?;
        rustix::process::pivot_root(".", ".")?;
        Ok(unmount(".", UnmountFlags::DETACH)?)
    }

    fn fill(&self, plan: &Plan) -> io::Result<()> {
        self.0.create_dir_all(EMPTY_FOLDER)?;
        self.0.write(EMPTY_FILE, "")?;
        for (place, content) in &plan.files {
            self.make_parent(inside(place))?;
            self.0.write(inside(place), content)?;
        }
        Ok(())
    }

    fn add_devices(&self, memory: u64) -> io::Result<()> {
        for name in DEVICES {
            let device = Path::new("/dev").join(name);
            self.bind(CWD, &device, inside(&device), DEVICE)?;
        }
        for (link, target) in DEVICE_LINKS {
            self.0.symlink_contents(target, link)?;
        }
        let terminals = "newinstance,ptmxmode=666,max=64";
        self.mount_new(
            "devpts",
            Path::new("dev/pts"),
            MountFlags::NOSUID,
            terminals,
        )?;
        // A little more than the limit, so that filling it counts as going past.
        let shared = format!("size={},nr_inodes=16384", memory.saturating_add(1 << 20));
        self.mount_new(
            "tmpfs",
            Path::new("dev/shm"),
            MountFlags::NOSUID | MountFlags::NODEV,
            &shared,
        )
    }

    fn add(&self, place: &Path, node: &Node, has_content: impl Fn() -> bool) -> io::Result<()> {
        match node {
            Node::Read(source) => self.bind(CWD, source, place, READ_ONLY),
            Node::Write(source) => self.bind(CWD, source, place, WRITABLE),
            Node::Link(_) if self.0.symlink_metadata(place).is_ok() => Ok(()),
            Node::Link(target) => {
                self.make_parent(place)?;
                self.0.symlink_contents(target, place)
            }
            Node::Hide => match self.0.symlink_metadata(place) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
                Err(error) => Err(error),
                Ok(found) if !found.is_dir() => {
                    self.bind(&self.0, Path::new(EMPTY_FILE), place, READ_ONLY)
                }
                Ok(_) if has_content() => self.mount_new(
                    "tmpfs",
                    place,
                    MountFlags::NOSUID,
                    "size=4k,nr_inodes=1024,mode=555",
                ),
                Ok(_) => self.bind(&self.0, Path::new(EMPTY_FOLDER), place, READ_ONLY),
            },
        }
    }

    fn bind(
        &self,
        from: impl AsFd,
        source: &Path,
        place: &Path,
        attributes: u64,
    ) -> io::Result<()> {
        let flags = OpenTreeFlags::OPEN_TREE_CLONE
            | OpenTreeFlags::OPEN_TREE_CLOEXEC
            | OpenTreeFlags::AT_RECURSIVE;
        let tree = open_tree(from, source, flags)?;
        restrict(&tree, attributes, libc::AT_RECURSIVE)?;
        let is_folder = rustix::fs::fstat(&tree)?.st_mode & libc::S_IFMT == libc::S_IFDIR;
        let by_descriptor =
            MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
        Ok(move_mount(
            tree,
            "",
            self.mount_point(place, is_folder)?,
            "",
            by_descriptor,
        )?)
    }

    fn mount_new(
        &self,
        kind: &str,
        place: &Path,
        flags: MountFlags,
        options: &str,
    ) -> io::Result<()> {
        let point = self.mount_point(place, true)?;
        let name = format!("/proc/self/fd/{}", point.as_raw_fd());
        Ok(mount(
            kind,
            name,
            kind,
            flags,
            CString::new(options)?.as_c_str(),
        )?)
    }

    fn mount_point(&self, place: &Path, is_folder: bool) -> io::Result<OwnedFd> {
        if self.0.symlink_metadata(place).is_err() {
            self.make_parent(place)?;
            if is_folder {
                self.0.create_dir_all(place)?;
            } else {
                self.0.write(place, "")?;
            }
        }
        let point = self.0.open_with(
            place,
            OpenOptions::new().read(true).custom_flags(libc::O_PATH),
        )?;
        Ok(point.into())
    }

    fn make_parent(&self, place: &Path) -> io::Result<()> {
        self.0.create_dir_all(place.with_file_name(""))
    }
}

fn inside(place: &Path) -> &Path {
    place.strip_prefix("/").unwrap_or(place)
}

fn restrict(mount: impl AsFd, attributes: u64, flags: libc::c_int) -> io::Result<()> {
    let change = libc::mount_attr {
        attr_set: attributes,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (mount, flags) = (mount.as_fd().as_raw_fd(), flags | libc::AT_EMPTY_PATH);
    // SAFETY: the path is terminated, and the size is that of the structure passed.
    checked(unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount,
            c"".as_ptr(),
            flags,
            &change,
            size_of_val(&change),
        )
    })?;
    Ok(())
}
