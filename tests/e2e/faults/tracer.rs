//! Holds a command just before each of its system calls of some kind, so that a fault strikes at a
//! chosen one, with no hook in the product. What it starts is not traced.

use std::io;
use std::mem::offset_of;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{c_long, pid_t};

/// Which system calls count.
#[derive(Clone, Copy, Debug)]
pub(super) enum Moments {
    /// All that may change something outside the process. Between two of them, any moment is as good as another.
    Changes,
    /// The start of each of the journal's transactions, when what it is to record has been done.
    Boundaries,
}

/// The byte that SQLite locks in its WAL index for as long as a transaction writes.
const WAL_WRITE_LOCK: c_long = 120;

#[rustfmt::skip]
const CHANGE_NOTHING: [c_long; 28] = {
    use libc::*;
    [
        SYS_read, SYS_pread64, SYS_lseek, SYS_close, SYS_fcntl, SYS_getdents64, SYS_readlinkat,
        SYS_fstat, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_getcwd,
        SYS_mmap, SYS_munmap, SYS_mprotect, SYS_madvise, SYS_brk,
        SYS_futex, SYS_sched_yield, SYS_sched_getaffinity, SYS_rseq, SYS_set_robust_list,
        SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_sigaltstack, SYS_getpid, SYS_gettid, SYS_getrandom,
    ]
};

impl Moments {
    fn include(self, thread: pid_t, call: c_long, arguments: [u64; 6]) -> bool {
        match self {
            Self::Changes if call == libc::SYS_openat => arguments[2] as i32 & libc::O_CREAT != 0,
            #[cfg(target_arch = "x86_64")]
            Self::Changes if [libc::SYS_access, libc::SYS_readlink].contains(&call) => false,
            Self::Changes => !CHANGE_NOTHING.contains(&call),
            Self::Boundaries => {
                let field = |offset| {
                    ptrace(
                        libc::PTRACE_PEEKDATA,
                        thread,
                        arguments[2] as usize + offset,
                        0,
                    )
                };
                (call, arguments[1] as i32) == (libc::SYS_fcntl, libc::F_SETLK)
                    && field(offset_of!(libc::flock, l_start)) == WAL_WRITE_LOCK
                    && field(offset_of!(libc::flock, l_type)) as i16 == libc::F_WRLCK as i16
            }
        }
    }
}

/// What came of a traced command.
pub(super) struct Traced {
    /// How many moments it reached.
    pub(super) moments: usize,
    /// Absent if a signal ended it.
    pub(super) exit: Option<i32>,
}

/// Runs a command to its end, and calls `strike` with its process id at the first moment that is
/// due. Moments are numbered from 1, and threads make their number differ from one run to the next.
pub(super) fn trace(
    command: &mut Command,
    moments: Moments,
    is_due: impl Fn(usize) -> bool,
    strike: impl FnOnce(pid_t),
) -> Traced {
    // SAFETY: one system call.
    unsafe {
        command.pre_exec(|| match ptrace(libc::PTRACE_TRACEME, 0, 0, 0) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        })
    };
    let host = command.spawn().unwrap().id() as pid_t;
    let (mut strike, mut reached) = (Some(strike), 0);
    loop {
        let mut status = 0;
        // SAFETY: it writes only the status.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL) };
        assert!(thread > 0, "{}", io::Error::last_os_error());
        if !libc::WIFSTOPPED(status) && thread == host {
            return Traced {
                moments: reached,
                exit: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
            };
        }
        let mut signal = 0;
        match libc::WSTOPSIG(status) {
            _ if !libc::WIFSTOPPED(status) => continue,
            // The first thread has begun, or another.
            libc::SIGTRAP | libc::SIGSTOP => {
                let options = libc::PTRACE_O_TRACESYSGOOD
                    | libc::PTRACE_O_TRACECLONE
                    | libc::PTRACE_O_EXITKILL;
                ptrace(libc::PTRACE_SETOPTIONS, thread, 0, options as usize);
            }
            stop if stop == libc::SIGTRAP | 0x80 => {
                let call = entering(thread);
                let is_moment =
                    call.is_some_and(|(call, with)| moments.include(thread, call, with));
                reached += usize::from(is_moment);
                if let Some(strike) = strike.take_if(|_| is_moment && is_due(reached)) {
                    strike(host);
                }
            }
            its_own => signal = its_own,
        }
        let go_on = match strike {
            Some(_) => libc::PTRACE_SYSCALL,
            None => libc::PTRACE_CONT,
        };
        ptrace(go_on, thread, 0, signal as usize);
    }
}

/// The call that a stopped thread is about to make, unless it has just made one.
fn entering(thread: pid_t) -> Option<(c_long, [u64; 6])> {
    // SAFETY: all zeroes is a valid value, and every field of the union is plain numbers.
    unsafe {
        let mut info: libc::ptrace_syscall_info = std::mem::zeroed();
        let (size, place) = (size_of_val(&info), &raw mut info as usize);
        ptrace(libc::PTRACE_GET_SYSCALL_INFO, thread, size, place);
        (info.op == libc::PTRACE_SYSCALL_INFO_ENTRY)
            .then_some((info.u.entry.nr as c_long, info.u.entry.args))
    }
}

fn ptrace(request: u32, thread: pid_t, address: usize, data: usize) -> c_long {
    // SAFETY: the one request here that writes to this process is given a place of the size that it is told.
    unsafe { libc::ptrace(request, thread, address, data) }
}
