//! Workers that write too much, stores that cannot be written, and a repository that moves.
//! Only file systems that a test has mounted for itself are filled.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::Write;

use rustix::mount::{MountFlags, UnmountFlags, mount, mount_bind, mount_remount, unmount};
use serde_json::json;

use super::alone::alone;
use crate::support::server::Server;
use crate::support::{Workshop, assert_fields, calls, model_table, wait_until};

fn sh(shop: &Workshop, script: &str) -> String {
    shop.run(shop.command("sh").args(["-ec", script]))
        .exits(0)
        .stdout
}

fn on_a_small_disk(shop: &Workshop, options: &CStr) {
    sh(shop, "cp -a . ../copy");
    mount("tmpfs", shop.root(), "tmpfs", MountFlags::empty(), options).unwrap();
    sh(shop, "cp -a ../copy/. .");
}

#[test]
fn only_candidates_reach_the_repository_and_git_gc_after_a_kill_loses_nothing() {
    let server = Server::new(|seen| {
        let messages = seen.body["messages"].as_array().unwrap();
        let shell = |command| calls("m", "shell", json!({"command": command}));
        match messages.iter().filter(|it| it["role"] == "tool").count() {
            0 => shell("touch /tmp/first; seq 99999 >log; sed -i 's/$1 - $2/$1 + $2/' sums.sh"),
            1 => shell("[ ! -e /tmp/first ] || sleep 600; rm log"),
            _ => calls(
                "m",
                "finish",
                json!({"outcome": "done", "summary": "It adds."}),
            ),
        }
    });
    let shop = Workshop::new(&format!(
        "[roles.worker]\nmodel = 'm'\n{}",
        model_table("m", "m", &server.url)
    ));
    let objects = "git cat-file --batch-all-objects --batch-check | wc -l";
    let before: u32 = sh(&shop, objects).trim().parse().unwrap();
    let mut host = shop.spawn("run add.md");
    wait_until(|| shop.events("acting").len() == 4);
    host.kill().unwrap();
    host.wait().unwrap();
    assert_eq!(sh(&shop, objects).trim(), before.to_string());

    shop.git(["gc", "--prune=now"]);
    shop.ringfence(["gc"]).exits(0);
    shop.ringfence(["resume", "add"]).exits(0);
    // The commit, its tree and sums.sh.
    assert_eq!(sh(&shop, objects).trim(), (before + 3).to_string());
    assert_eq!(shop.git(["fsck", "--strict"]), "");
}

#[test]
fn a_worker_is_told_what_to_remove_of_a_workspace_with_too_much_and_keeps_its_work() {
    let shop = Workshop::with_worker(
        "if round 1; then fix; mkdir data; for n in $(seq 11); do truncate -s 99M data/$n; done
         else told 'remove it, or add it to .gitignore' && told data && rm -r data; fi",
    );
    assert_fields(&shop.order(0), json!({"state": "ready", "rounds": 2}));
}

#[test]
fn a_read_only_object_store_costs_no_turn() {
    alone(|| {
        for store in [".git/objects", ".git/ringfence/objects"] {
            let shop = Workshop::with_worker("fix");
            let store = shop.root().join(store);
            fs::create_dir_all(&store).unwrap();
            mount_bind(&store, &store).unwrap();
            mount_remount(&store, MountFlags::BIND | MountFlags::RDONLY, "").unwrap();
            shop.json("run add.md").exits(3).says("Read-only");
            shop.json("resume add").exits(3).says("Read-only");
            unmount(&store, UnmountFlags::DETACH).unwrap();
            shop.ringfence(["gc"]).exits(0);
            let run = shop.json("resume add").exits(0).json();
            assert_fields(&run, json!({"state": "ready", "rounds": 1}));
            assert_eq!(shop.events("acting").len(), 1);
            shop.ringfence(["replay", "add"]).exits(0);
        }
    });
}

#[test]
fn a_worker_that_would_fill_the_disk_ends_its_own_order_alone_and_goes_on_when_resumed() {
    alone(|| {
        for flood in [
            "cat /dev/zero >/tmp/junk",
            "cat /dev/zero >junk",
            "fallocate -l 1T ~/junk; seq 99999 | sed 's|^|/tmp/|' | xargs touch",
        ] {
            let shop = Workshop::with_worker(&format!(
                "if told 'Be calm'; then sleep 2; feature calm
                 elif ! told 'last try was stopped'; then fix; {flood}; sleep 600; fi"
            ));
            shop.write("calm.md", "# Be calm\n").commit();
            on_a_small_disk(&shop, c"size=200m,nr_inodes=10000");
            let run = shop.json("run add.md calm.md --jobs 2").exits(3);
            run.says("`[jail] disk` allows").says("ringfence resume");
            assert_eq!(shop.json("status calm").json()["state"], "ready", "{flood}");
            let disk = rustix::fs::statvfs(shop.root()).unwrap();
            assert!(disk.f_bfree > disk.f_blocks / 4 * 3, "{flood}");

            let run = shop.json("resume add").exits(0).json();
            assert_fields(&run, json!({"state": "ready", "rounds": 1}));
            shop.ringfence(["replay", "add"]).exits(0);
            unmount(shop.root(), UnmountFlags::DETACH).unwrap();
        }
    });
}

#[test]
fn gc_works_with_no_byte_and_no_inode_free() {
    alone(|| {
        let shop = Workshop::with_worker("fix");
        on_a_small_disk(&shop, c"size=24m,nr_inodes=2000");
        let fill = |name: &str| {
            let mut file = File::create(shop.root().join(".git").join(name)).unwrap();
            while file.write_all(&[0; 4096]).is_ok() {}
        };
        shop.order(0);
        fill("ballast");
        let name = |number| shop.root().join(format!(".git/{number}"));
        assert!((0..2000).any(|number| File::create(name(number)).is_err()));
        shop.ringfence(["gc"]).exits(0);
        shop.ringfence(["reject", "add"]).exits(0);
        // Now there is no cache left to free.
        fill("more-ballast");
        shop.ringfence(["gc"]).exits(0).says("Removed the branch");
    });
}

#[test]
fn a_repository_that_moves_during_a_run_is_not_made_again_and_the_run_goes_on_there() {
    let shop = Workshop::with_worker(
        "if [ ! -e /tmp/began ]; then fix; touch /tmp/began; until [ -e /tmp/moved ]; do sleep 0.05; done; fi",
    );
    let host = shop.start("run add.md", "acting");
    let began = || {
        sh(
            &shop,
            "find .git/ringfence/workspaces/v1/lasting -name began",
        )
    };
    wait_until(|| !began().is_empty());
    let (began, moved) = (began(), shop.outside("moved"));
    fs::rename(shop.root(), &moved).unwrap();
    fs::write(moved.join(began.trim()).with_file_name("moved"), "").unwrap();
    assert_eq!(shop.wait(host).exit, 3);
    assert!(!shop.root().exists());

    let there = |words: [&str; 2]| shop.run(shop.binary().current_dir(&moved).args(words));
    there(["status", "add"]).says("the repository was moved");
    there(["resume", "add"]).exits(0);
    assert!(!shop.root().exists());
}
