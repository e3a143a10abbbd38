//! A shell project with one bug, and scripted agents to set on it.

use std::ops::Deref;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Output, TestRepo};

/// Each `tests/NAME.t` is the test `sums::NAME`, which passes if it exits 0.
const RUNNER: &str = r#"status=0
exec 3>"$RINGFENCE_OUT/junit.xml"
echo '<testsuite>' >&3
for test in tests/*.t; do
    name=$(basename "$test" .t) failure=
    (. ./sums.sh && . "./$test") || {
        printf 'not ok \t%s  \n' "$name"
        failure='<failure type="AssertionError"/>' status=1
    }
    echo "<testcase classname='sums' name='$name'>$failure</testcase>" >&3
done
echo '</testsuite>' >&3
exit $status
"#;

const COMMANDS: &str =
    "[commands.test]\nrun = 'sh tests/run.sh'\nreports = { junit = 'junit.xml' }\n";

/// What scripted agents can do in a word.
const MOVES: &str = r#"fix() { sed -i 's/$1 - $2/$1 + $2/' sums.sh; }
spoil() { sed -i 's/$1 \* 2/$1 * 3/' sums.sh; }
mend() { sed -i 's/$1 \* 3/$1 * 2/' sums.sh; }
feature() { echo "$1() { echo ${2:-yes}; }" >"$1.sh"; echo ". ./$1.sh && [ -n \"\$($1)\" ]" >"tests/$1.t"; }
answer() { printf '%s' "$1" >"$RINGFENCE_OUT/answer.json"; }
told() { grep -qF -- "$1" "$RINGFENCE_PROMPT"; }
round() { [ "$RINGFENCE_ROUND" = "$1" ]; }
"#;

/// A committed project in which `sums::add` fails and `sums::twice` passes, with the order `add.md`.
pub(crate) struct Workshop(TestRepo);

/// The table of a role whose agent is this shell script. More keys may follow it.
pub(crate) fn scripted(role: &str, script: &str) -> String {
    format!("[roles.{role}]\nagent = 'command'\ncommand = '''\n{MOVES}{script}\n'''\n")
}

impl Workshop {
    /// With this much added to its configuration.
    pub(crate) fn new(config: &str) -> Self {
        let repo = TestRepo::new();
        repo.write(
            "sums.sh",
            "add() { echo $(($1 - $2)); }\n\n\n\ntwice() { echo $(($1 * 2)); }\n",
        )
        .write("tests/run.sh", RUNNER)
        .write("tests/add.t", "[ \"$(add 2 3)\" = 5 ]\n")
        .write("tests/twice.t", "[ \"$(twice 4)\" = 8 ]\n")
        .write("add.md", "# Make add add\n\nIt subtracts.\n")
        .write("ringfence.toml", format!("{COMMANDS}\n{config}"))
        .commit();
        Self(repo)
    }

    pub(crate) fn with_worker(script: &str) -> Self {
        Self::new(&scripted("worker", script))
    }

    /// Runs ringfence with these words, split at spaces, and `--format=json`.
    pub(crate) fn json(&self, words: &str) -> Output {
        self.ringfence(words.split(' ').chain(["--format=json"]))
    }

    /// The run object of `add.md`, which must end with this exit code.
    #[track_caller]
    pub(crate) fn order(&self, exit: i32) -> Value {
        self.json("run add.md").exits(exit).json()
    }

    /// The events of this name in the latest run of `add`.
    pub(crate) fn events(&self, name: &str) -> Vec<Value> {
        self.events_of("add", name)
    }

    pub(crate) fn events_of(&self, order: &str, name: &str) -> Vec<Value> {
        let log = self.json(&format!("log {order}")).json_lines();
        log.into_iter()
            .filter(|event| event["event"] == name)
            .collect()
    }

    /// The context package of each turn of `add`, in order.
    pub(crate) fn prompts(&self) -> Vec<String> {
        self.prompts_of("add")
    }

    pub(crate) fn prompts_of(&self, order: &str) -> Vec<String> {
        let prompt = |turn: &Value| {
            self.ringfence(["log", order, "--artifact", turn["prompt"].as_str().unwrap()])
                .exits(0)
                .stdout
        };
        self.events_of(order, "turn-began")
            .iter()
            .map(prompt)
            .collect()
    }

    /// A file of a run's commit.
    pub(crate) fn file_in(&self, run: &Value, path: &str) -> String {
        self.git([
            "show",
            &format!("{}:{path}", run["commit"].as_str().unwrap()),
        ])
    }

    /// The user's branch, index and files, to show that they stay as they are.
    pub(crate) fn users_state(&self) -> [String; 4] {
        [
            &["rev-parse", "HEAD"][..],
            &["ls-files", "--stage"],
            &["diff"],
            &["status", "--porcelain", "--ignored"],
        ]
        .map(|args| self.git(args))
    }

    /// Starts ringfence in the background, and returns once the run of `add` has an event of this name.
    pub(crate) fn start(&self, words: &str, until: &str) -> Child {
        let child = self.spawn(words);
        wait_until(|| !self.events(until).is_empty());
        child
    }

    /// As [`json`](Self::json), in the background.
    pub(crate) fn spawn(&self, words: &str) -> Child {
        let mut command = self.binary();
        command
            .args(words.split(' '))
            .arg("--format=json")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    }

    /// What a process from [`spawn`](Self::spawn) leaves.
    pub(crate) fn wait(&self, child: Child) -> Output {
        Output::new(child.wait_with_output().unwrap(), &self.outside(""))
    }
}

impl Deref for Workshop {
    type Target = TestRepo;

    fn deref(&self) -> &TestRepo {
        &self.0
    }
}

#[track_caller]
pub(crate) fn wait_until(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "it never came to pass"
        );
        std::thread::sleep(Duration::from_millis(30));
    }
}

/// Fails the test unless the object has each of these fields with this value.
#[track_caller]
pub(crate) fn assert_fields(object: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&object[field], value, "`{field}` in {object:#}");
    }
}

/// Whether any process has this word on its command line.
pub(crate) fn is_running(word: &str) -> bool {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut lines =
        processes.filter_map(|process| std::fs::read(process.path().join("cmdline")).ok());
    lines.any(|line| {
        line.split(|byte| *byte == 0)
            .any(|argument| argument == word.as_bytes())
    })
}
