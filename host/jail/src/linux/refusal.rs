//! Works out why a machine refused a step, so that the user can be given the remedy.

use std::path::Path;
use std::{fs, io};

use crate::job::{FailedStep, Failure};
use crate::{JailError, Refusal};

pub(super) fn explain(failure: Failure) -> JailError {
    let refusal = diagnose(&failure, |path| fs::read_to_string(path).ok());
    let source = io::Error::other(failure.message);
    match refusal {
        Some(refusal) => JailError::Refused { refusal, source },
        None => JailError::Broken(source),
    }
}

fn diagnose(failure: &Failure, read: impl Fn(&Path) -> Option<String>) -> Option<Refusal> {
    let is = |name: &str, value| {
        read(&Path::new("/proc/sys").join(name.replace('.', "/")))
            .is_some_and(|text| text.trim() == value)
    };
    let has = |path, part| read(Path::new(path)).is_some_and(|text| text.contains(part));
    let switches = [
        ("user.max_user_namespaces", 15000),
        ("kernel.unprivileged_userns_clone", 1),
    ];
    let switched_off = switches.into_iter().find(|(name, _)| is(name, "0"));
    let in_container = has("/.dockerenv", "")
        || has("/run/.containerenv", "")
        || has("/proc/self/status", "Seccomp:\t2");
    Some(match (failure.stage, failure.errno?) {
        (_, libc::ENOSYS) | (FailedStep::Overlay, libc::ENODEV) => Refusal::Kernel,
        (FailedStep::Other, _) => return None,
        (FailedStep::Namespaces, _) if let Some((name, value)) = switched_off => {
            Refusal::Sysctl { name, value }
        }
        (_, libc::EPERM | libc::EACCES) if in_container => Refusal::Container,
        (_, libc::EPERM | libc::EACCES)
            if is("kernel.apparmor_restrict_unprivileged_userns", "1") =>
        {
            Refusal::AppArmor
        }
        (FailedStep::Overlay, libc::EPERM) | (FailedStep::Namespaces, libc::EINVAL) => {
            Refusal::Kernel
        }
        (FailedStep::Overlay, libc::EINVAL | libc::EROFS | libc::EOPNOTSUPP) => Refusal::FileSystem,
        (FailedStep::Namespaces, libc::EPERM | libc::EACCES | libc::ENOSPC) => Refusal::Policy,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_machine(files: &[(&str, &str)], stage: FailedStep, errno: i32) -> Option<Refusal> {
        let failure = Failure {
            stage,
            errno: Some(errno),
            message: String::new(),
        };
        diagnose(&failure, |path| {
            let file = files.iter().find(|(name, _)| path == Path::new(name))?;
            Some(file.1.into())
        })
    }

    #[test]
    fn each_machine_gets_its_own_remedy() {
        let ubuntu = (
            "/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
            "1\n",
        );
        let debian = ("/proc/sys/kernel/unprivileged_userns_clone", "0\n");
        let docker = ("/.dockerenv", "");
        let remedy = |files| {
            on_machine(files, FailedStep::Namespaces, libc::EPERM)
                .unwrap()
                .remedy()
        };
        let (on_ubuntu, on_debian, in_docker) = ([ubuntu], [debian], [ubuntu, docker]);
        assert!(
            remedy(&on_ubuntu).contains("sysctl -w kernel.apparmor_restrict_unprivileged_userns=0")
        );
        assert!(remedy(&on_debian).contains("sysctl -w kernel.unprivileged_userns_clone=1"));
        assert!(remedy(&in_docker).contains("--security-opt seccomp=unconfined"));
        assert_eq!(
            on_machine(&[docker], FailedStep::Overlay, libc::EINVAL),
            Some(Refusal::FileSystem)
        );
    }

    #[test]
    fn a_full_disk_is_not_blamed_on_the_machines_policy() {
        assert_eq!(
            on_machine(&[("/.dockerenv", "")], FailedStep::Overlay, libc::ENOSPC),
            None
        );
    }
}
