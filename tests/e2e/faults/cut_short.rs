//! Work that is ended from outside, at the places where that once went wrong.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Workshop, scripted, wait_until};

/// Waits for a command to have made `/tmp/begun` in its jail, and presses Ctrl-C.
fn interrupt(shop: &Workshop, mut host: Child) {
    let find = ["-path", "*/tmp/begun"];
    wait_until(|| {
        !shop
            .run(shop.command("find").arg(".git").args(find))
            .stdout
            .is_empty()
    });
    kill_process(Pid::from_child(&host), Signal::INT).unwrap();
    assert_eq!(host.wait().unwrap().code(), Some(3));
}

#[test]
fn what_a_command_had_printed_is_in_the_journal() {
    let hang = "echo so far; touch /tmp/begun; sleep 600";
    let lint = format!("[commands.lint]\nrun = 'grep -qF \"1 - \" sums.sh || {{ {hang}; }}'\n");
    let cases = [
        ("agent", scripted("worker", hang)),
        ("lint", scripted("worker", "fix") + &lint),
    ];
    for (command, config) in cases {
        let shop = Workshop::new(&config);
        let host = shop
            .binary()
            .args(["run", "add.md"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        interrupt(&shop, host.unwrap());
        let printed = shop
            .events("abandoned")
            .into_iter()
            .filter(|event| event["command"] == command);
        let mut printed = printed.map(|event| {
            shop.ringfence([
                "log",
                "add",
                "--artifact",
                event["output"].as_str().unwrap(),
            ])
            .stdout
        });
        assert!(printed.any(|text| text == "so far\n"), "{command}");
    }
}

#[test]
fn a_checkout_that_git_gives_up_half_way_is_taken_back() {
    let shop = Workshop::with_worker("fix; echo new | tee a.txt >z.txt");
    shop.order(0);
    let before = shop.users_state();
    shop.write(".git/info/attributes", "z.txt filter=broken\n");
    for (key, value) in [("smudge", "false"), ("clean", "cat"), ("required", "true")] {
        shop.git(["config", &format!("filter.broken.{key}"), value]);
    }
    shop.json("accept add")
        .exits(2)
        .says("smudge filter broken failed");
    assert_eq!(shop.users_state(), before);

    shop.git(["config", "filter.broken.smudge", "cat"]);
    shop.write("a.txt", "ne");
    shop.json("accept add").exits(2).says("a.txt");
    assert_eq!(shop.read("a.txt"), b"ne");
}

#[test]
fn a_checkout_that_fails_after_the_hosts_death_is_taken_back_by_the_next_accept() {
    let shop = Workshop::with_worker("fix; echo new | tee a.txt >z.txt");
    shop.order(0);
    shop.write(".git/info/attributes", "z.txt filter=deadly\n");
    let kill_gits_parent = "kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); false";
    for (key, value) in [("smudge", kill_gits_parent), ("required", "true")] {
        shop.git(["config", &format!("filter.deadly.{key}"), value]);
    }
    let killed = shop.binary().args(["accept", "add"]).output().unwrap();
    assert_eq!(
        (killed.status.code(), &shop.read("a.txt")[..]),
        (None, &b"new\n"[..])
    );

    shop.write(".git/info/attributes", "");
    shop.json("accept add").exits(0);
    assert_eq!(shop.read("z.txt"), b"new\n");
}
