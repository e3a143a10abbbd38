//! The user, mount and network namespaces of a cell, which the host keeps alive by descriptor.

use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, move_into_link_name_space, unshare_unsafe};

use super::{Attempt, Step, checked};
use crate::job::{FailedStep, ID, Overlay};

/// Returns the three namespaces, then the tops of the first two overlays.
pub(super) fn create(points: &Path, overlays: &[Overlay]) -> Attempt<Vec<OwnedFd>> {
    let refused = FailedStep::Namespaces;
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS | UnshareFlags::NEWNET)?;
    fs::write("/proc/self/setgroups", "deny").stage(refused, "give up groups")?;
    fs::write("/proc/self/uid_map", format!("{ID} {user} 1")).stage(refused, "map the user")?;
    fs::write("/proc/self/gid_map", format!("{ID} {group} 1")).stage(refused, "map the group")?;
    mount_change(
        "/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )
    .stage(refused, "change mounts")?;
    raise_loopback().stage(refused, "start the loopback")?;
    mount("tmpfs", points, "tmpfs", MountFlags::empty(), None).stage(refused, "mount")?;
    for overlay in overlays {
        mount_overlay(overlay).stage(
            FailedStep::Overlay,
            format_args!("mount an overlay on {}", overlay.upper.display()),
        )?;
    }
    let namespaces = ["user", "mnt", "net"].map(|name| File::open(format!("/proc/self/ns/{name}")));
    let tops = overlays
        .iter()
        .take(2)
        .map(|overlay| File::open(&overlay.at));
    let files = namespaces.into_iter().chain(tops);
    files
        .map(|file| file.map(OwnedFd::from).step("open the cell"))
        .collect()
}

/// Joins a cell, whose namespaces are the first three descriptors.
pub(super) fn enter(descriptors: &[OwnedFd], with_its_network: bool) -> Attempt<()> {
    let wanted = if with_its_network { 3 } else { 2 };
    let namespaces = descriptors
        .get(..wanted)
        .ok_or(rustix::io::Errno::MFILE)
        .step("receive the cell")?;
    namespaces.iter().try_for_each(|namespace| {
        move_into_link_name_space(namespace.as_fd(), None)
            .stage(FailedStep::Namespaces, "enter the cell")
    })
}

pub(super) fn unshare(namespaces: UnshareFlags) -> Attempt<()> {
    // SAFETY: the hazard is a descriptor table split between threads, and a helper has one thread.
    unsafe { unshare_unsafe(namespaces) }.stage(FailedStep::Namespaces, "create namespaces")
}

fn mount_overlay(overlay: &Overlay) -> io::Result<()> {
    // Named by descriptor, paths may hold the commas and colons that separate options.
    let folders = [&overlay.upper, &overlay.work]
        .into_iter()
        .chain(&overlay.lower);
    let folders = folders.map(File::open).collect::<io::Result<Vec<_>>>()?;
    let names: Vec<_> = folders
        .iter()
        .map(|folder| format!("/proc/self/fd/{}", folder.as_raw_fd()))
        .collect();
    // Without `volatile`, unmounting waits for the whole disk to be synced. With an index, the
    // folders could not be mounted again until the kernel has finished with an earlier mount.
    let options = format!(
        "userxattr,volatile,index=off,upperdir={},workdir={},lowerdir={}",
        names[0],
        names[1],
        names[2..].join(":")
    );
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    fs::create_dir(&overlay.at)?;
    mount(
        "overlay",
        &overlay.at,
        "overlay",
        flags,
        CString::new(options)?.as_c_str(),
    )?;
    // The kernel makes these with no permissions, which would stop the user's `rm -r`.
    for made in ["work", "work/incompat", "work/incompat/volatile"] {
        fs::set_permissions(overlay.work.join(made), Permissions::from_mode(0o700))?;
    }
    Ok(())
}

fn raise_loopback() -> io::Result<()> {
    let socket = UnixDatagram::unbound()?;
    // SAFETY: all zeroes is a valid request, and it outlives the call.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(
            socket.as_raw_fd(),
            libc::SIOCSIFFLAGS as _,
            &request,
        ))?;
    }
    Ok(())
}
