//! Every test here asks for a bounded amount, which is harmless even if no limit holds.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use ringfence_jail::{End, JailError};

use crate::support::{
    Machine, NEVER, command, is_running, marked_sleep, other_host, probe, run, text, wait_until,
};

#[test]
fn a_command_is_stopped_at_its_time_limit_with_what_it_printed() {
    let machine = Machine::new();
    let stubborn = command("trap '' TERM; echo started; sleep 30").timeout(Duration::from_secs(1));
    let outcome = machine.cell().run(&stubborn, &NEVER).unwrap();
    assert_eq!((outcome.end, &*text(&outcome)), (End::Timeout, "started\n"));
}

#[test]
fn output_is_cut_at_its_limit() {
    let machine = Machine::with_config("output = '1 KiB'");
    let cell = machine.cell();
    assert_eq!(run(&cell, "head -c 1024 /dev/zero").end, End::Exited(0));
    for script in [
        "head -c 1025 /dev/zero",
        "head -c 9000000 /dev/zero; sleep 30",
    ] {
        let outcome = run(&cell, script);
        assert_eq!((outcome.end, outcome.output.len()), (End::Output, 1024));
    }
}

#[test]
fn memory_counts_wherever_it_is_held() {
    let machine = Machine::with_config("memory = '48 MiB'");
    let cell = machine.cell();
    for script in [
        probe("touch 96"),
        probe("share 96"),
        probe("segments 12"),
        format!("for i in 1 2 3 4; do {} & done; wait", probe("touch 24")),
        "head -c 96000000 /dev/zero >/dev/shm/file".into(),
    ] {
        assert_eq!(run(&cell, &script).end, End::Memory, "{script}");
    }
}

#[test]
fn disk_counts_wherever_and_however_it_is_held() {
    let machine = Machine::with_config("disk = '2 MiB'");
    let write = "head -c 3000000 /dev/zero";
    for (script, place) in [
        (format!("{write} >file"), "its workspace"),
        (format!("{write} >~/file"), "its home"),
        (format!("{write} >$RINGFENCE_OUT/file"), "$RINGFENCE_OUT"),
        ("fallocate -l 3M /tmp/file".into(), "/tmp"),
        ("cd /tmp; seq 600 | xargs touch".into(), "/tmp"),
        (
            format!("mkdir a; exec >a/file; chmod 0 a; {write}"),
            "its workspace",
        ),
        (
            format!("exec >/tmp/a; rm /tmp/a; {write}; sleep 30"),
            "deleted files",
        ),
        (format!("exec >a; rm a; {write}; sleep 30"), "deleted files"),
    ] {
        let ran = machine.cell().run(&command(&script), &NEVER);
        let is_named = |it: String| it.contains(place) && it.ends_with("allows 2.0 MiB");
        assert!(
            matches!(&ran, Err(JailError::Disk(excess)) if is_named(excess.to_string())),
            "{script}: {ran:?}"
        );
    }
}

#[test]
fn disk_adds_up_over_a_cells_commands_less_links_holes_and_what_was_removed() {
    let machine = Machine::with_config("disk = '2 MiB'");
    let (cell, write) = (machine.cell(), "head -c 1200000 /dev/zero");
    let within = format!("{write} >a; ln a b; truncate -s 1G holes");
    for script in [within, format!("rm a b; {write} >/tmp/a")] {
        assert_eq!(run(&cell, &script).end, End::Exited(0), "{script}");
    }
    let ran = cell.run(&command(&format!("{write} >a")), &NEVER);
    assert!(matches!(ran, Err(JailError::Disk(_))), "{ran:?}");
}

#[test]
fn reserved_addresses_and_pages_shared_by_a_fork_are_not_held_against_a_command() {
    let machine = Machine::with_config("memory = '48 MiB'");
    let outcome = run(
        &machine.cell(),
        &format!("{} & {}; wait", probe("reserve 512"), probe("fork 24")),
    );
    assert_eq!(
        (outcome.end, &*text(&outcome)),
        (End::Exited(0), "ok\nok\n")
    );
}

#[test]
fn processes_and_threads_are_limited() {
    let machine = Machine::with_config("processes = 20");
    let cell = machine.cell();
    let sleepers = |count| format!("for i in $(seq {count}); do sleep 0.5 & done; wait");
    assert_eq!(run(&cell, &sleepers(10)).end, End::Exited(0));
    assert_eq!(run(&cell, &sleepers(200)).end, End::Processes);
    assert_eq!(run(&cell, &probe("threads 200")).end, End::Processes);
    assert_eq!(
        run(&cell, "for i in $(seq 500); do /bin/true; done").end,
        End::Exited(0)
    );
}

#[test]
fn nothing_outlives_a_command_that_exits() {
    let (machine, sleep) = (Machine::new(), marked_sleep(1));
    let cell = machine.cell();
    let (process, pipes) = cell
        .spawn(&command(&format!("(setsid nohup {sleep} &); cat")))
        .unwrap();
    wait_until(|| is_running(&sleep));
    drop(pipes);
    assert_eq!(process.wait(&NEVER).unwrap().end, End::Exited(0));
    assert!(!is_running(&sleep));
}

#[test]
fn nothing_outlives_a_cancelled_or_dropped_command() {
    let (machine, sleep) = (Machine::new(), marked_sleep(2));
    let (cell, cancel) = (machine.cell(), AtomicBool::new(false));
    let script = command(&format!("setsid {sleep}; :"));
    thread::scope(|scope| {
        let running = scope.spawn(|| cell.run(&script, &cancel).unwrap());
        wait_until(|| is_running(&sleep));
        cancel.store(true, Ordering::Relaxed);
        assert_eq!(running.join().unwrap().end, End::Cancelled);
    });
    assert!(!is_running(&sleep));

    let spawned = cell.spawn(&script).unwrap();
    wait_until(|| is_running(&sleep));
    drop(spawned);
    assert!(!is_running(&sleep));
}

#[test]
fn nothing_outlives_a_killed_host() {
    let (folder, sleep) = (tempfile::tempdir().unwrap(), marked_sleep(3));
    let mut host = other_host(folder.path(), &format!("setsid {sleep}; :"))
        .spawn()
        .unwrap();
    wait_until(|| is_running(&sleep));
    host.kill().unwrap();
    host.wait().unwrap();
    wait_until(|| !is_running(&sleep));
}
