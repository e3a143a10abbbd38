use std::thread;

use ringfence_jail::End;
use ringfence_workspace::{WorkspaceError, Workspaces, names_dependencies};

use crate::support::{Project, sh};

#[test]
fn setup_runs_again_only_for_another_command_script_or_lock_file() {
    let project = Project::new("echo 1 >source; echo 1 >Cargo.lock; echo : >install.sh");
    let setup = "sh ./install.sh; cp Cargo.lock installed";
    project.prepare(setup);
    project.prepare(setup);
    project.commit("echo 2 >source");
    assert_eq!(
        sh(&project.workspace(setup), "cat source installed"),
        "2\n1\n"
    );
    assert_eq!(project.setups(), 1);

    project.commit("echo 2 >Cargo.lock");
    assert_eq!(sh(&project.workspace(setup), "cat installed"), "2\n");
    project.commit("echo true >install.sh");
    project.prepare(setup);
    project.prepare("true");
    assert_eq!(project.setups(), 4);
}

#[test]
fn manifests_and_lock_files_are_known_at_any_depth() {
    for path in [
        "Cargo.lock",
        "web/package-lock.json",
        "requirements/dev.txt",
        "dev-requirements.txt",
        "Pipfile",
    ] {
        assert!(names_dependencies(path.into()), "{path}");
    }
    for path in ["src/lib.rs", "docs/requirements.md", "my-package.json"] {
        assert!(!names_dependencies(path.into()), "{path}");
    }
}

#[test]
fn a_failed_setup_is_reported_and_not_cached() {
    let project = Project::new(":");
    for _ in 0..2 {
        let Err(WorkspaceError::Setup(outcome)) = project.try_prepare("echo no index; exit 3")
        else {
            panic!("it did not fail");
        };
        assert_eq!(
            (outcome.end, &*outcome.output),
            (End::Exited(3), &b"no index\n"[..])
        );
    }
    assert_eq!((project.setups(), project.stored("setups")), (2, 0));
}

#[test]
fn of_several_at_once_one_runs_setup() {
    let project = Project::new(":");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(
                    sh(&project.workspace("sleep 0.3; echo done >made"), "cat made"),
                    "done\n"
                )
            });
        }
    });
    assert_eq!(project.setups(), 1);
}

#[test]
fn old_bases_are_evicted_unless_in_use() {
    let project = Project::new(":");
    let held = project.prepare("echo first >made");
    for number in 0..6 {
        project.prepare(&format!("echo {number}"));
    }
    assert_eq!(project.stored("setups"), 4);
    assert_eq!(
        sh(&held.copy(project.head()).unwrap(), "cat made"),
        "first\n"
    );
    drop(held);
    Workspaces::clear(&project.repo()).unwrap();
    assert_eq!(
        ["setups", "histories", "scratch"].map(|part| project.stored(part)),
        [0; 3]
    );
}

#[test]
fn what_a_dead_process_left_is_cleared_and_a_live_workspace_is_not() {
    let project = Project::new("echo 1 >file");
    let live = project.workspace("");
    project.host("cd .git/ringfence/workspaces/v1/scratch; mkdir -p dead/written/closed/in; chmod 0 dead/written/closed");
    project.workspaces();
    project.host("test ! -e .git/ringfence/workspaces/v1/scratch/dead");
    assert_eq!(sh(&live, "cat file"), "1\n");
}

#[test]
fn a_base_that_was_not_synced_is_not_trusted_after_a_reboot() {
    let project = Project::new(":");
    project.prepare("true");
    project.host(
        "for mark in .git/ringfence/workspaces/v1/*/*/valid-for; do echo another-boot >$mark; done",
    );
    project.prepare("true");
    assert_eq!(project.setups(), 2);
}

#[test]
fn all_can_be_removed_however_closed_or_deep() {
    let project = Project::new(":");
    let workspace = project
        .workspace("mkdir -p ~/cache/module; touch ~/cache/module/a; chmod 555 ~/cache/module");
    sh(
        &workspace,
        "deep=$(printf 'd/%.0s' $(seq 1500)); mkdir -p $deep /tmp/a/b; chmod 0 /tmp/a d . ~",
    );
    drop(workspace);
    assert_eq!(project.stored("scratch"), 0);
    let _left_open = project.workspace("");
    project.host("rm -rf .git/ringfence");
}

#[test]
fn credentials_that_setup_wrote_down_are_struck_from_the_base() {
    let mut project = Project::new("echo pass-1234 >tracked");
    project.env.push((
        "PIP_INDEX_URL",
        "https://me:pass-1234@mirror.example".into(),
    ));
    let setup = "mkdir venv; echo $PIP_INDEX_URL >venv/pip.conf; (head -c 1048560 /dev/zero; echo $PIP_INDEX_URL) >~/log";
    let printed = sh(
        &project.trusted_workspace(setup),
        "cat venv/pip.conf; tr -d '\\0' <~/log; cat tracked; echo $PIP_INDEX_URL",
    );
    assert_eq!(
        printed,
        "https://************@mirror.example\n".repeat(2) + "pass-1234\n\n"
    );
}
