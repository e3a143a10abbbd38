//! What setup installs, and with which release.

use super::*;

/// What the script prints.
fn sh(script: &str) -> String {
    let output = std::process::Command::new("sh")
        .args(["-c", script])
        .output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

fn setup(files: &[(&str, &str)]) -> String {
    proposed(files).0.commands["setup"].run.clone()
}

#[test]
fn node_installs_with_the_tool_that_wrote_the_lock_file_and_exactly_unless_that_is_stale() {
    let package = ("package.json", r#"{"devDependencies": {"vitest": "3"}}"#);
    let cases = [
        (("package-lock.json", "vitest"), "\n(npm ci || { npm ls "),
        (
            ("package-lock.json", "jest"),
            "\n(npm install --no-save || ",
        ),
        (
            ("pnpm-lock.yaml", "lockfileVersion: '6.0'\nvitest"),
            "pnpm@8 &&",
        ),
        (
            ("pnpm-lock.yaml", "vitest"),
            "\n(pnpm install --frozen-lockfile || ",
        ),
        (
            ("pnpm-lock.yaml", "jest"),
            "\n(pnpm install --no-frozen-lockfile || ",
        ),
        (
            ("yarn.lock", "vitest"),
            "yarn@1 &&\n(yarn install --frozen-lockfile || ",
        ),
        (("bun.lock", "jest"), "\n(bun install || "),
    ];
    for (lock, expected) in cases {
        let (config, notes) = proposed(&[package, lock]);
        let setup = &config.commands["setup"].run;
        assert!(setup.contains(expected), "{setup}");
        assert_eq!(notes.concat().contains("lacks some"), lock.1 == "jest");
    }
}

#[test]
#[ignore = "needs npm"]
fn npm_goes_on_past_an_install_script_that_fails_but_not_past_a_change_that_lacks_its_lock() {
    let scripts = r#""scripts": {"test": "node --test", "install": "false", "postinstall": "echo made-$((1+1))"}"#;
    let lock = r#"{"lockfileVersion": 3, "packages": {}}"#;
    let setup = setup(&[
        ("package.json", &format!("{{{scripts}}}")),
        ("package-lock.json", lock),
    ]);
    for (added, is_installed) in [("", true), (r#", "dependencies": {"b": "file:b"}"#, false)] {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("b")).unwrap();
        let package = format!("{{{scripts}{added}}}");
        for (name, text) in [
            ("package.json", &*package),
            ("package-lock.json", lock),
            ("b/package.json", "{}"),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let printed = sh(&format!(
            "cd {} && export HOME=$PWD npm_config_offline=true && {setup} && echo done",
            folder.path().display()
        ));
        assert_eq!(
            [printed.contains("made-2"), printed.ends_with("done\n")],
            [is_installed; 2],
            "{printed}"
        );
    }
}

#[test]
fn each_python_project_gets_its_own_release() {
    let setup = setup(&[
        ("a/pyproject.toml", ""),
        ("a/.python-version", "3.10"),
        ("a/test_a.py", ""),
        ("b/pyproject.toml", ""),
        ("b/.python-version", "3.13"),
        ("b/test_b.py", ""),
    ]);
    let at = |text| setup.find(text).expect(&setup);
    let order = [
        "PATH=~/python3.10/bin",
        "(cd a &&",
        "PATH=~/python3.13/bin",
        "(cd b &&",
    ];
    assert!(order.map(at).is_sorted(), "{setup}");
}

#[test]
fn setup_fetches_a_stated_version_only_if_the_machine_has_another() {
    const MATRIX: &str = "jobs: {a: {strategy: {matrix: {v: ['3.9', '3.11']}}, steps: [
        {with: {python-version: '${{ matrix.v }}'}}, {run: pytest}]}}";
    let node = (
        "package.json",
        r#"{"devDependencies": {"vitest": "3"}, "engines": {"node": ">=20.1"}}"#,
    );
    let python = ("pyproject.toml", "");
    type Pairs<'a> = &'a [(&'a str, &'a str)];
    let cases: [(Pairs, &str, Pairs); 8] = [
        (
            &[node],
            "node",
            &[("v18.2.0", "nodejs=20"), ("v24.0.0", "")],
        ),
        (
            &[node, (".nvmrc", "\u{feff}\r\nv22.3\r\n")],
            "node",
            &[("v22.9.0", ""), ("v23.0.0", "nodejs=22")],
        ),
        (
            &[
                node,
                (".nvmrc", "lts/*"),
                ("mise.toml", "[tools]\nnode = '24'"),
            ],
            "node",
            &[("v22.0.0", "nodejs=24")],
        ),
        (
            &[
                node,
                (
                    "pnpm-lock.yaml",
                    "engines: {node: ^18 || >=20}\nengines: {node: '>=21.1'}",
                ),
            ],
            "node",
            &[("v20.1.0", "nodejs=22"), ("v22.0.0", "")],
        ),
        (
            &[
                node,
                (
                    "package-lock.json",
                    "\"engines\": {\n        \"node\": \">=24\"\n",
                ),
            ],
            "node",
            &[("v22.0.0", "nodejs=24")],
        ),
        (
            &[node, (".nvmrc", "lts/*")],
            "node",
            &[("v20.1.0", "nodejs=22"), ("v24.0.0", "")],
        ),
        (
            &[python, (".github/workflows/a.yml", MATRIX)],
            "python3",
            &[("Python 3.10.4", ""), ("Python 3.12.0", "python=3.9")],
        ),
        (
            &[("pyproject.toml", "project.requires-python = '>=3.12'")],
            "python3",
            &[("Python 3.9.1", "python=3.12"), ("", "python=3.12")],
        ),
    ];
    for (files, program, machines) in cases {
        let setup = proposed(files).0.commands["setup"].run.clone();
        let step = setup.split_inclusive("PATH.'; }").next().unwrap();
        for (version, fetched) in machines {
            let machine = format!(
                "{program}() {{ echo {version}; }}; micromamba() {{ printf %s \"$7\"; exit; }}"
            );
            let script = format!("{machine}; {step}");
            let output = std::process::Command::new("sh")
                .args(["-c", &script])
                .output();
            assert_eq!(
                String::from_utf8(output.unwrap().stdout).unwrap(),
                *fetched,
                "{script}"
            );
        }
    }
}

#[test]
fn pnpm_has_the_version_that_the_workflow_sets_up() {
    let workflow =
        "jobs: {a: {steps: [{uses: pnpm/action-setup@v4, with: {version: 9}}, {run: pnpm test}]}}";
    let package = ("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    let setup = setup(&[
        package,
        ("pnpm-lock.yaml", "lockfileVersion: '9.0'"),
        (WORKFLOW_FILE, workflow),
    ]);
    assert!(setup.contains("pnpm@9 "), "{setup}");
}

#[test]
fn projects_share_the_newest_node_that_one_of_them_needs() {
    let package = r#"{"scripts": {"test": "vitest"}, "dependencies": {"vitest": "3"}}"#;
    for (first, second) in [("20", "24"), ("24", "20")] {
        let setup = setup(&[
            ("a/package.json", package),
            ("a/.nvmrc", first),
            ("a/a.test.ts", ""),
            ("b/package.json", package),
            ("b/.nvmrc", second),
            ("b/b.test.ts", ""),
        ]);
        assert!(!setup.contains("nodejs=20"), "{setup}");
        assert!(setup.find("nodejs=24").unwrap() < setup.find("(cd a &&").unwrap());
    }
}
