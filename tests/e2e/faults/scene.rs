//! Commands to disturb, each with the result that it has when nothing does.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use rustix::mount::{MountFlags, mount};
use serde_json::{Value, json};

use super::alone::no_process_is_left;
use super::tracer::{Moments, Traced, trace};
use crate::support::server::{Reply, Seen, Server};
use crate::support::{Output, Workshop, calls, model_table, scripted, trials};

/// All that a user can see of their repository, less the names that differ from one run to the next.
const VIEW: &str = r#"set -e; exec 2>&1
git log --format='%T %s'; git ls-files --stage; git diff; git status --porcelain --ignored
git for-each-ref --format='%(refname) %(tree)' refs/heads refs/tags | sed 's/add-[0-9a-f]*/RUN/'
git for-each-ref --format='%(refname)' refs/notes
git fsck --no-dangling --no-progress
find . -path ./.git/ringfence -prune -o \( -name '*.lock' -o -name '.ringfence*' -o -name '.tmp*' \) -print
find .git -path '.git/ringfence/workspaces/*/lasting/*' -prune -print"#;

/// Asks twice over plain HTTP, and does what the second reply says.
const OUTSIDE_AGENT: &str = r#"ask() { bash -c 'exec 3<>/dev/tcp/127.0.0.1/${RINGFENCE_MODEL_URL##*:}
printf "POST /chat/completions HTTP/1.0\r\ncontent-length: ${#0}\r\n\r\n%s" "$0" >&3; cat <&3
' '{"model": "m", "stream": true, "messages": [{"role": "user", "content": "Well?"}]}'; }
ask | grep -q text/event-stream && echo once >>steps.txt && ask | grep -q steps.txt && fix"#;

/// Two rounds, of which the second needs what the first left outside git.
fn worker(seen: &Seen) -> Reply {
    let messages = seen.body["messages"].as_array().unwrap();
    let step = messages.iter().filter(|it| it["role"] == "tool").count();
    let shell = |command| calls("m", "shell", json!({"command": command}));
    match (seen.body.to_string().contains("+once"), step) {
        (false, 0) => {
            shell("echo once >>steps.txt; echo 1 | tee ~/one >/tmp/one; setsid sleep 600 &")
        }
        (false, 1) => calls(
            "m",
            "write",
            json!({"path": "build/fix.sed", "content": "s/$1 - $2/$1 + $2/"}),
        ),
        (false, _) => calls(
            "m",
            "finish",
            json!({"outcome": "done", "summary": "Half done."}),
        ),
        (true, 0) => shell("sed -i -f build/fix.sed sums.sh; cat ~/one /tmp/one >>steps.txt"),
        (true, _) => calls(
            "m",
            "finish",
            json!({"outcome": "done", "summary": "It adds."}),
        ),
    }
}

/// A repository on a small file system of its own, and a command to run in it. It needs [`super::alone`].
pub(super) struct Scene {
    pub(super) shop: Workshop,
    words: &'static str,
    server: Option<Server>,
    /// How many requests the server had seen when the trial began.
    seen_before: usize,
    expected: String,
}

impl Scene {
    /// `loop` works for two rounds, and a reviewer approves.
    pub(super) fn run() -> Self {
        let server = Server::new(worker);
        let reviewer = scripted("reviewer", r#"answer '{"verdict": "approve"}'"#);
        let model = model_table("m", "m", &server.url);
        let shop = Workshop::new(&format!("[roles.worker]\nmodel = 'm'\n{model}{reviewer}"));
        shop.write(".gitignore", "build/\n").commit();
        Self::new(shop, "run add.md", Some(server))
    }

    /// The worker is a program that calls the model by itself.
    pub(super) fn outside_agent() -> Self {
        let server = Server::new(worker);
        let model = model_table("m", "m", &server.url);
        let shop = Workshop::new(&(scripted("worker", OUTSIDE_AGENT) + "model = 'm'\n" + &model));
        Self::new(shop, "run add.md", Some(server))
    }

    /// The change edits, adds and removes files, beside the user's uncommitted work.
    pub(super) fn accept() -> Self {
        let shop = Workshop::with_worker(
            "fix; rm add.md; mkdir data; for n in 1 2 3; do seq $n 15000 >data/$n; done",
        );
        shop.order(0);
        shop.write("tests/twice.t", "mine\n")
            .write("notes", "mine\n");
        Self::new(shop, "accept add", None)
    }

    pub(super) fn fix() -> Self {
        Self::untidy("check --fix")
    }

    pub(super) fn fix_staged() -> Self {
        Self::untidy("check --fix --staged")
    }

    fn untidy(words: &'static str) -> Self {
        let shop = Workshop::new("");
        for name in ["a", "b", "folder/c", "folder/d"] {
            shop.write(name, format!("{name} \n").repeat(3) + &"-\n".repeat(20_000));
        }
        shop.git(["add", "--all"]);
        shop.write("a", "a \nnot staged\n");
        Self::new(shop, words, None)
    }

    fn new(shop: Workshop, words: &'static str, server: Option<Server>) -> Self {
        shop.run(shop.command("cp").args(["-a", ".", "../pristine"]))
            .exits(0);
        mount(
            "tmpfs",
            shop.root(),
            "tmpfs",
            MountFlags::empty(),
            c"size=24m",
        )
        .unwrap();
        let mut scene = Self {
            shop,
            words,
            server,
            seen_before: 0,
            expected: String::new(),
        };
        scene.reset();
        let before = scene.view();
        scene.expected = scene.result(scene.shop.run(&mut scene.command()).exits(0));
        assert_ne!(scene.view(), before);
        scene
    }

    fn reset(&mut self) {
        let script = "find . ../home/ringfence -mindepth 1 -delete; cp -a ../pristine/. .";
        self.sh(script).exits(0);
        self.seen_before = self.requests();
    }

    fn sh(&self, script: &str) -> Output {
        self.shop.run(self.shop.command("sh").args(["-c", script]))
    }

    fn requests(&self) -> usize {
        self.server.as_ref().map_or(0, |server| server.seen().len())
    }

    pub(super) fn state_folder(&self) -> PathBuf {
        self.shop.root().join(".git/ringfence")
    }

    /// The command, or `resume` once there is a run to resume.
    pub(super) fn command(&self) -> Command {
        let has_begun = self.words.starts_with("run")
            && self.state_folder().exists()
            && self.shop.json("status add").exit == 0;
        let words = if has_begun { "resume add" } else { self.words };
        let mut command = self.shop.binary();
        command.args(words.split(' ')).arg("--format=json");
        command
    }

    pub(super) fn view(&self) -> String {
        self.sh(VIEW).exits(0).stdout
    }

    /// Does the command from the start, with `prepare` applied to it, and strikes at one moment.
    /// Also returns all that it printed.
    pub(super) fn disturb(
        &mut self,
        prepare: impl FnOnce(&mut Command),
        (moments, at): (Moments, usize),
        strike: impl FnOnce(&Self, libc::pid_t),
    ) -> (Traced, String) {
        self.reset();
        let (mut command, log) = (self.command(), self.shop.outside("printed"));
        let printed = File::create(&log).unwrap();
        prepare(command.stdout(printed.try_clone().unwrap()).stderr(printed));
        let traced = trace(
            &mut command,
            moments,
            |now| now == at,
            |host| strike(self, host),
        );
        (traced, fs::read_to_string(log).unwrap())
    }

    /// How many moments of this kind an undisturbed command has.
    pub(super) fn count(&mut self, moments: Moments) -> usize {
        let (traced, printed) = self.disturb(|_| {}, (moments, usize::MAX), |_, _| {});
        assert_eq!(traced.exit, Some(0), "{printed}");
        eprintln!("`{}` has {} {moments:?}", self.words, traced.moments);
        traced.moments
    }

    /// `$RINGFENCE_FAULT_SEED` replaces the choice.
    pub(super) fn some_moments(&mut self, number: usize) -> Vec<(Moments, usize)> {
        let mut all = Vec::from_iter(1..=self.count(Moments::Changes));
        let seed = env::var("RINGFENCE_FAULT_SEED").map_or(number, |text| text.parse().unwrap());
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut all);
        let chosen = all.into_iter().cycle();
        let chosen = chosen.take(trials(number));
        chosen.map(|at| (Moments::Changes, at)).collect()
    }

    /// Goes on at once, as a user would, and fails the test unless all ends as if nothing had happened.
    pub(super) fn recovers(&self, moment: (Moments, usize)) {
        let again = self.shop.run(&mut self.command());
        let place = format!("`{}` disturbed at {moment:?}", self.words);
        assert_eq!(again.exit, 0, "{place}\n{again}");
        no_process_is_left();
        assert_eq!(self.result(again), self.expected, "{place}");
    }

    fn result(&self, last: Output) -> String {
        let last = last.json();
        let fields = ["state", "verdict", "rounds"].map(|field| last[field].to_string());
        let counts = ["findings", "reviews"].map(|field| last[field].as_array().map(Vec::len));
        format!(
            "{fields:?} {counts:?} {:?}\n{}",
            self.answered_calls(&last),
            self.view()
        )
    }

    /// Their number, once the run replays and its bill is found to be theirs plus one reservation at most.
    fn answered_calls(&self, run: &Value) -> Option<usize> {
        self.server.as_ref()?;
        self.shop.json("replay add").exits(0);
        let settled = self.shop.events("called");
        let answered = settled
            .iter()
            .filter(|call| call["trouble"].is_null())
            .count();
        let begun = self.shop.events("calling");
        let sent = self.requests() - self.seen_before;
        assert!(
            sent <= begun.len() && begun.len() <= answered + 1,
            "{sent} sent, {answered} answered"
        );
        let extra = run["spent"]["output_tokens"].as_u64().unwrap() as usize - 100 * answered;
        assert!(
            extra == 500 || (extra == 0 && begun.len() == answered),
            "{run}"
        );
        Some(answered)
    }
}
