use std::fs;

use ringfence_config::Config;

/// The commands that are proposed for these files, by name, with `~/tools` being set up left out.
fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".git")).unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let config = Config::parse(
        "proposed",
        crate::propose(folder.path()).unwrap().text.as_bytes(),
    )
    .unwrap();
    let last_step = |run: &str| run.lines().last().unwrap().to_owned();
    config
        .commands
        .iter()
        .map(|(name, command)| format!("{name}: {}", last_step(&command.run)))
        .collect()
}

#[test]
fn cargo_is_locked_only_to_a_lock_file_that_a_checkout_has() {
    let locked = [
        ("Cargo.toml", ""),
        ("Cargo.lock", ""),
        (".gitignore", "Cargo.lock"),
    ];
    assert_eq!(
        commands(&locked[..2])[0],
        "setup: cargo test --workspace --locked --no-run"
    );
    assert_eq!(
        commands(&locked)[0],
        "setup: cargo test --workspace --no-run"
    );
}

#[test]
fn python_installs_what_its_tests_need() {
    const BUILT: &str = "[build-system]\n[project.optional-dependencies]\ndocs = ['sphinx']\n";
    let with_extra = format!("{BUILT}checks = ['pytest-cov']");
    let with_group = format!("{BUILT}[dependency-groups]\ntests = ['pytest']");
    let poetry = "[tool.poetry.group.qa.dependencies]\npytest = '*'";
    let cases: [(&[(&str, &str)], &str); 9] = [
        (
            &[
                ("pyproject.toml", &with_group),
                ("uv.lock", "name = \"pytest\""),
            ],
            "~/tools/bin/uv sync --frozen --group tests",
        ),
        (
            &[("pyproject.toml", poetry), ("poetry.lock", "")],
            "~/tools/bin/poetry install --no-interaction --with qa",
        ),
        (
            &[("pyproject.toml", &with_extra)],
            ".venv/bin/pip install -e '.[checks]'",
        ),
        (
            &[("pyproject.toml", &with_group)],
            ".venv/bin/pip install --group tests -e .",
        ),
        (
            &[("pyproject.toml", "[project]\ndependencies = ['a>1']")],
            ".venv/bin/pip install pytest 'a>1'",
        ),
        (
            &[("setup.py", "setup(extras_require={'test': ['pytest']})")],
            ".venv/bin/pip install -e '.[test]'",
        ),
        (
            &[
                ("requirements.txt", "a==1"),
                ("requirements/tests.txt", "pytest==8"),
            ],
            ".venv/bin/pip install -r requirements.txt -r requirements/tests.txt",
        ),
        (
            &[
                ("requirements.txt", "pytest==8 --hash=sha256:0"),
                ("setup.py", ""),
            ],
            ".venv/bin/pip install -e .",
        ),
        (&[("test_a.py", "")], ".venv/bin/pip install pytest"),
    ];
    for (files, expected) in cases {
        assert_eq!(commands(files)[0], format!("setup: {expected}"));
    }
}

#[test]
fn a_test_script_keeps_its_own_variables_and_arguments() {
    let cases = [
        (
            r#""test": "pnpm lint && pnpm unit", "lint": "eslint .", "unit": "cross-env TZ=UTC vitest watch --coverage --typecheck""#,
            "TZ=UTC node_modules/.bin/vitest run --typecheck --reporter=default",
        ),
        (
            r#""test": "NODE_OPTIONS='--a --b' node --vm node_modules/jest/bin/jest.js --reporters x unit""#,
            "NODE_OPTIONS='--a --b' node --vm node_modules/jest/bin/jest.js unit --ci",
        ),
        (
            r#""test": "c8 node --import tsx --test 'test/*.ts'""#,
            "node --import tsx --test --test-reporter=spec",
        ),
        (
            r#""test": "bun run unit", "unit": "TZ=UTC bun test --watch src""#,
            "TZ=UTC ~/bun/node_modules/.bin/bun test src --reporter=junit",
        ),
        (
            r#""test": "jest --bail 1 --coverageDirectory out --watchAll false --coverage unit""#,
            "node_modules/.bin/jest unit --ci",
        ),
        (
            r#""test": "vitest --coverage.provider v8 --coverage.enabled src""#,
            "node_modules/.bin/vitest run src --reporter=default",
        ),
        (
            r#""test": "jest --testPathPattern 'a|b' 2>&1 | tee log""#,
            "node_modules/.bin/jest --testPathPattern 'a|b' --ci",
        ),
        (r#""test": "npm run test && mocha""#, "test: npm test"),
    ];
    for (scripts, expected) in cases {
        let found = commands(&[(
            "package.json",
            &format!("\u{feff}{{\"scripts\": {{{scripts}}}}}"),
        )]);
        assert!(found.last().unwrap().contains(expected), "{found:?}");
    }
}

#[test]
fn node_installs_with_the_tool_that_wrote_the_lock_file() {
    let package = ("package.json", r#"{"devDependencies": {"vitest": "3"}}"#);
    let cases = [
        (("package-lock.json", ""), "npm ci"),
        (
            ("pnpm-lock.yaml", "lockfileVersion: '6.0'"),
            "npx --yes pnpm@8 install --frozen-lockfile",
        ),
        (
            ("yarn.lock", ""),
            "npx --yes yarn@1 install --frozen-lockfile",
        ),
    ];
    for (lock, expected) in cases {
        assert_eq!(commands(&[package, lock])[0], format!("setup: {expected}"));
    }
}

#[test]
fn each_project_with_tests_gets_a_command() {
    let files = [
        ("go.mod", ""),
        ("pom.xml", ""),
        ("package.json", "{}"),
        ("pyproject.toml", ""),
        ("scripts/test_x.py", ""),
    ];
    let names: Vec<_> = commands(&files)
        .iter()
        .map(|command| command.split(':').next().unwrap().to_owned())
        .collect();
    assert_eq!(names, ["setup", "test-go", "test-maven"]);
    assert_eq!(commands(&[("README.md", "")]), [""; 0]);
}
