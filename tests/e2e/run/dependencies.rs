//! A worker adds a dependency, and the host installs it.

use std::env;

use serde_json::json;

use crate::support::{Output, Workshop, assert_fields, scripted};

const ALLOW: &str = "[mandate]\ndependencies = 'allow'\nfix-rounds = 0\n";

/// Its setup installs what a list names, and its worker can only go on once `six` is there.
fn with_a_list(mandate: &str, first_answer: &str) -> Workshop {
    let worker = format!(
        "if grep -q six ~/installed; then told 'are installed now' && fix; else echo six==1 >>requirements.txt; {first_answer}; fi"
    );
    let setup = "[commands.setup]\nrun = 'cp requirements.txt ~/installed'\n";
    let shop = Workshop::new(&[setup, mandate, &scripted("worker", &worker)].concat());
    shop.write("requirements.txt", "pytest==8\n").commit();
    shop
}

#[test]
fn the_turn_with_the_new_package_takes_no_round_even_if_the_worker_gave_up() {
    let shop = with_a_list(
        ALLOW,
        r#"answer '{"outcome": "cannot", "summary": "No network."}'"#,
    );
    assert_fields(&shop.order(0), json!({"state": "ready", "rounds": 1}));
    shop.ringfence(["report", "add"])
        .says("six==1 in requirements.txt");
    shop.json("replay add").exits(0);
}

#[test]
fn without_leave_the_run_stops_before_anything_is_installed() {
    let shop = with_a_list("", "true");
    shop.json("run add.md")
        .exits(4)
        .says("--allow-dependencies");
    assert!(shop.events("installed").is_empty());
    let run = shop.json("resume add --allow-dependencies").exits(0).json();
    assert_fields(&run, json!({"state": "ready", "rounds": 1}));
}

#[test]
fn a_worker_that_keeps_adding_packages_runs_out_of_free_turns() {
    let setup = "[commands.setup]\nrun = 'true'\n";
    let worker = scripted(
        "worker",
        "echo \"p$(wc -l <requirements.txt)\" >>requirements.txt",
    );
    let shop = Workshop::new(&[setup, ALLOW, &worker].concat());
    shop.write("requirements.txt", "").commit();
    assert_eq!(shop.order(1)["rounds"], 1);
    assert_eq!(shop.events("turn-began").len(), 4);
}

/// A project whose setup refuses a stale lock file. The worker makes this `edit`, and fixes the bug once it `has` the package.
fn locked(
    files: &[(&str, &str)],
    (first, setup): (&str, &str),
    (edit, has): (&str, &str),
) -> (Workshop, Output) {
    let worker = scripted("worker", &format!("if {has}; then fix; else {edit}; fi"));
    let shop = Workshop::new(&format!(
        "[commands.setup]\nrun = '''{setup}'''\n{ALLOW}{worker}"
    ));
    shop.write(".gitignore", "node_modules\n.venv\n.yarn\ntarget\n");
    files
        .iter()
        .for_each(|(path, content)| _ = shop.write(path, content));
    shop.run(shop.command("sh").envs(env::vars_os()).args(["-c", first]))
        .exits(0);
    shop.commit();
    let mut run = shop.binary();
    run.envs(env::vars_os()).env("RINGFENCE_HOME", shop.home());
    let output = shop.run(run.args(["run", "add.md", "--format=json"]));
    (shop, output)
}

#[track_caller]
fn has_in_its_lock((shop, output): (Workshop, Output), lock: &str, package: &str) {
    assert!(
        shop.file_in(&output.exits(0).json(), lock)
            .contains(package)
    );
}

const ADD_TO_PACKAGE: (&str, &str) = (
    r#"echo '{"dependencies": {"is-number": "7.0.0", "ms": "2.1.3"}}' >web/package.json"#,
    "test -e web/node_modules/ms",
);
const PACKAGE: (&str, &str) = (
    "web/package.json",
    "{\"dependencies\": {\"is-number\": \"7.0.0\"}}\n",
);

#[test]
#[ignore = "needs npm and its registry"]
fn the_locks_of_npm_pnpm_and_yarn_are_updated() {
    let berry =
        "npm install --global --prefix ~/.local @yarnpkg/cli-dist@4 && yarn install --immutable";
    let cases = [
        ("package-lock.json", "npm install", "npm ci"),
        (
            "pnpm-lock.yaml",
            "npx --yes pnpm@10 install",
            "npx --yes pnpm@10 install --frozen-lockfile",
        ),
        (
            "yarn.lock",
            "npx --yes yarn@1 install",
            "npx --yes yarn@1 install --frozen-lockfile",
        ),
        (
            "yarn.lock",
            "npx --yes -p @yarnpkg/cli-dist@4 yarn install --no-immutable",
            berry,
        ),
    ];
    for (lock, first, setup) in cases {
        let files = [PACKAGE, ("web/.yarnrc.yml", "nodeLinker: node-modules\n")];
        let scripts = [first, setup].map(|it| format!("cd web && {it}"));
        has_in_its_lock(
            locked(&files, (&scripts[0], &scripts[1]), ADD_TO_PACKAGE),
            &format!("web/{lock}"),
            "2.1.3",
        );
    }
}

#[test]
#[ignore = "needs npm and its registry"]
fn a_version_that_does_not_exist_fails_the_round() {
    let edit = ADD_TO_PACKAGE.0.replace("2.1.3", "99.0.0");
    let (shop, output) = locked(
        &[PACKAGE],
        ("cd web && npm install", "true"),
        (&edit, "false"),
    );
    output.exits(1).says("could not install").says("lock/stale");
    assert_eq!(shop.events("turn-began").len(), 1);
}

#[test]
#[ignore = "needs Python and a package index"]
fn the_locks_of_uv_and_poetry_are_updated() {
    let project = "[project]\nname = 'a'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = []\n[tool.poetry]\npackage-mode = false\n";
    let worker = (
        "sed -i 's/= \\[\\]/= [\"six\"]/' pyproject.toml",
        ".venv/bin/python -c 'import six'",
    );
    for (tool, install) in [("uv", "sync --locked"), ("poetry", "install")] {
        let fetch = |folder| {
            format!(
                "python3 -m venv .venv && python3 -m venv {folder} && {folder}/bin/pip install -q {tool} && {folder}/bin/{tool}"
            )
        };
        let scripts = (
            fetch("../tools") + " lock",
            format!("{} {install}", fetch("~/tools")),
        );
        has_in_its_lock(
            locked(
                &[("pyproject.toml", project)],
                (&scripts.0, &scripts.1),
                worker,
            ),
            &format!("{tool}.lock"),
            "six",
        );
    }
}

#[test]
#[ignore = "needs cargo and its registry"]
fn the_lock_of_cargo_is_updated() {
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = 'a'\nedition = '2021'\n[dependencies]\n",
        ),
        ("src/lib.rs", ""),
    ];
    let worker = (
        "echo 'itoa = \"1\"' >>Cargo.toml",
        "grep -q itoa Cargo.lock && cargo check --locked",
    );
    has_in_its_lock(
        locked(
            &files,
            ("cargo generate-lockfile", "cargo fetch --locked"),
            worker,
        ),
        "Cargo.lock",
        "itoa",
    );
}

#[test]
#[ignore = "needs Go and Python"]
fn the_sums_of_go_are_updated() {
    // A proxy in a folder, with one module.
    let proxy = "mkdir -p proxy/example.org/two/@v example.org/two@v1.0.0 && cd example.org/two@v1.0.0 &&
        echo 'module example.org/two' | tee go.mod >../../proxy/example.org/two/@v/v1.0.0.mod && echo 'package two' >two.go && cd ../.. &&
        echo '{\"Version\": \"v1.0.0\"}' >proxy/example.org/two/@v/v1.0.0.info &&
        python3 -c 'import glob, zipfile; z = zipfile.ZipFile(\"proxy/example.org/two/@v/v1.0.0.zip\", \"w\"); [z.write(f) for f in glob.glob(\"example.org/*/*\")]; z.close()' &&
        rm -r example.org";
    let setup = "go mod download && go build ./...'''\nenv = { GOPROXY = 'file:///ringfence/work/proxy', GOSUMDB = 'off' }\n#'''";
    let files = [
        ("go.mod", "module a\n\ngo 1.19\n"),
        ("go.sum", ""),
        ("a.go", "package a\n"),
    ];
    let worker = (
        "echo 'require example.org/two v1.0.0' >>go.mod",
        "go list example.org/two",
    );
    has_in_its_lock(
        locked(&files, (proxy, setup), worker),
        "go.sum",
        "example.org/two v1.0.0 h1:",
    );
}
