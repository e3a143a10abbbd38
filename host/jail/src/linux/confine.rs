//! The layers behind the namespaces: no privileges, Landlock, and a system call filter.

use std::collections::BTreeMap;
use std::io;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::checked;
use crate::{HOME, OUT, TREE};

/// Parts of the kernel that no build or test needs and that no namespace divides.
const FORBIDDEN: [i64; 23] = [
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
    libc::SYS_kexec_load,
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_fsmount,
    libc::SYS_move_mount,
    libc::SYS_open_tree,
    libc::SYS_mount_setattr,
    libc::SYS_open_by_handle_at,
    libc::SYS_setns,
    libc::SYS_quotactl,
];

/// Answered as an older kernel would, so that programs fall back. The filter cannot read the
/// arguments of the first two, and the memory of the others would escape the meter.
const ABSENT: [i64; 4] = [
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
];

/// On x86-64, each call has a second number with this bit set.
const X32: i64 = 0x4000_0000;

pub(super) fn drop_privileges() -> io::Result<()> {
    // SAFETY: takes only numbers. It fails past the last capability that the kernel knows.
    let drop_bound =
        |capability: libc::c_ulong| unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability) };
    checked(drop_bound(0))?;
    (1..64).for_each(|capability| _ = drop_bound(capability));
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(
        None,
        CapabilitySets {
            effective: none,
            permitted: none,
            inheritable: none,
        },
    )?;
    Ok(rustix::thread::set_no_new_privs(true)?)
}

/// `None` before Linux 5.19, where Landlock would forbid moving a file to another folder.
pub(super) fn file_rules() -> Result<Option<RulesetCreated>, RulesetError> {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let Ok(ruleset) = required.handle_access(AccessFs::Refer) else {
        return Ok(None);
    };
    let everything = AccessFs::from_all(ABI::V9);
    ruleset
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(everything)?
        .scope(Scope::from_all(ABI::V9))?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::from_read(ABI::V9)))?
        .add_rules(path_beneath_rules(
            [TREE, HOME, OUT, "/tmp", "/dev"],
            everything,
        ))
        .map(Some)
}

pub(super) fn enforce(rules: Option<RulesetCreated>) -> io::Result<()> {
    rules
        .map(RulesetCreated::restrict_self)
        .transpose()
        .map_err(io::Error::other)?;
    Ok(())
}

/// `fallocate` of more than `largest_allocation` bytes fails as on a full disk.
pub(super) fn filter_system_calls(largest_allocation: u64) -> io::Result<()> {
    for filter in filters(largest_allocation).map_err(io::Error::other)? {
        seccompiler::apply_filter(&filter).map_err(io::Error::other)?;
    }
    Ok(())
}

fn filters(largest_allocation: u64) -> Result<[BpfProgram; 3], seccompiler::BackendError> {
    let first_argument = |test, value: i32| {
        SeccompRule::new(vec![SeccompCondition::new(
            0,
            SeccompCmpArgLen::Dword,
            test,
            value as u64,
        )?])
    };
    // A user namespace of its own would give a command its capabilities back.
    let new_user = first_argument(
        SeccompCmpOp::MaskedEq(libc::CLONE_NEWUSER as u64),
        libc::CLONE_NEWUSER,
    )?;
    // A virtual machine's socket to its host belongs to no network namespace.
    let vsock = first_argument(SeccompCmpOp::Eq, libc::AF_VSOCK)?;
    let mut forbidden = BTreeMap::from(FORBIDDEN.map(|call| (call, vec![])));
    forbidden.extend([
        (libc::SYS_clone, vec![new_user.clone()]),
        (libc::SYS_unshare, vec![new_user]),
        (libc::SYS_socket, vec![vsock]),
    ]);
    let absent = ABSENT.map(|call| (call, vec![])).into();
    let length = SeccompCondition::new(
        3,
        SeccompCmpArgLen::Qword,
        SeccompCmpOp::Gt,
        largest_allocation,
    )?;
    let too_large = [(libc::SYS_fallocate, vec![SeccompRule::new(vec![length])?])];
    Ok([
        refusing(too_large.into(), libc::ENOSPC)?,
        refusing(forbidden, libc::EPERM)?,
        refusing(absent, libc::ENOSYS)?,
    ])
}

fn refusing(
    mut calls: BTreeMap<i64, Vec<SeccompRule>>,
    errno: i32,
) -> Result<BpfProgram, seccompiler::BackendError> {
    if cfg!(target_arch = "x86_64") {
        calls.extend(
            calls
                .clone()
                .into_iter()
                .map(|(call, rules)| (call | X32, rules)),
        );
    }
    let refusal = SeccompAction::Errno(errno as u32);
    SeccompFilter::new(
        calls,
        SeccompAction::Allow,
        refusal,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()
}
