//! The helper's side of a command: starts its init, holds it to its limits, and ends it.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use rustix::thread::UnshareFlags;

use super::disk_meter::DiskMeter;
use super::root::Root;
use super::usage::Meter;
use super::{Attempt, Step, checked, init, namespaces, wire};
use crate::End;
use crate::job::{Access, HOST_NAME, Plan, Reply};

/// The time between two measurements, which grows with the time that one takes.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

pub(super) fn run(host: &UnixStream, plan: &Plan, mut descriptors: Vec<OwnedFd>) -> Attempt<()> {
    namespaces::enter(&descriptors, plan.access == Access::Offline)?;
    descriptors.drain(..3);
    namespaces::unshare(
        UnshareFlags::NEWNS
            | UnshareFlags::NEWPID
            | UnshareFlags::NEWIPC
            | UnshareFlags::NEWUTS
            | UnshareFlags::NEWCGROUP,
    )?;
    rustix::system::sethostname(HOST_NAME.as_bytes()).step("name the machine")?;
    let memory = plan.limits.memory.unwrap_or_else(half_of_memory).max(1);
    let mut disk = DiskMeter::new(&plan.disk).step("measure the disk")?;
    let largest_allocation = disk.largest_allocation().step("measure the disk")?;
    let root = Root::build(plan, memory)?;
    let (to_init, to_helper) = UnixStream::pair().step("make a socket")?;
    // SAFETY: a helper has one thread, so its copy may do anything.
    let forked = checked(unsafe { libc::fork() }).step("start init")?;
    let Some(pid) = Pid::from_raw(forked as i32).map(Init) else {
        drop((to_init, disk));
        init::run(&to_helper, plan, root, descriptors, largest_allocation)
    };
    drop((to_helper, root, descriptors));
    if let (Reply::Failed(failure), _) = wire::receive(&to_init).step("hear from init")? {
        return Err(failure);
    }
    let meter = Meter::new(memory, plan.limits.processes).step("measure the jail")?;
    wire::send(host, &Reply::Ready, &[]).step("reply")?;
    let reply = watch(host, &to_init, (&meter, &mut disk), plan.timeout).step("watch the jail")?;
    drop(pid);
    wire::send(host, &reply, &[]).step("reply")
}

/// The first process of the command's namespace. Once it is reaped, all others are gone.
struct Init(Pid);

impl Drop for Init {
    fn drop(&mut self) {
        _ = kill_process(self.0, Signal::KILL);
        _ = retry_on_intr(|| waitpid(Some(self.0), WaitOptions::empty()));
    }
}

fn watch(
    host: &UnixStream,
    init: &UnixStream,
    (meter, disk): (&Meter, &mut DiskMeter),
    timeout: Duration,
) -> io::Result<Reply> {
    let started = Instant::now();
    let mut due = started + SHORTEST_PAUSE;
    let end = loop {
        let pause = due.saturating_duration_since(Instant::now());
        let wait = (pause.min(disk.patience)).min(timeout.saturating_sub(started.elapsed()));
        let wait = Timespec::try_from(wait).map_err(io::Error::other)?;
        let mut sockets = [
            PollFd::new(host, PollFlags::IN),
            PollFd::new(init, PollFlags::IN),
        ];
        retry_on_intr(|| poll(&mut sockets, Some(&wait)))?;
        let [cancelled, exited] = sockets.map(|socket| !socket.revents().is_empty());
        if cancelled && !exited {
            break End::Cancelled;
        }
        if let Some(excess) = disk.exceeded(exited)? {
            return Ok(Reply::OverDisk(excess));
        }
        // Also after an exit, which may only be the command's answer to a refused fork.
        let measuring = Instant::now();
        if exited || measuring >= due {
            if let Some(limit) = meter.exceeded()? {
                break limit;
            }
            due = Instant::now() + (measuring.elapsed() * 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }
        if exited {
            break End::Exited(wire::receive(init)?.0);
        }
        if started.elapsed() >= timeout {
            break End::Timeout;
        }
    };
    Ok(Reply::Ended(end, disk.last))
}

fn half_of_memory() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram as u64 * u64::from(machine.mem_unit) / 2
}
