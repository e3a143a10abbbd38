mod browser;
mod preparing;
mod setup;

use std::fs;

use ringfence_config::Config;

fn proposed(files: &[(&str, &str)]) -> (Config, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".git")).unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let proposal = crate::propose(folder.path()).unwrap();
    let config = Config::parse("proposed", proposal.text().as_bytes());
    (config.unwrap(), proposal.notes)
}

/// The last line of each command that is proposed for these files, after its name.
fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let commands = proposed(files).0.commands.into_iter();
    commands
        .map(|(name, command)| format!("{name}: {}", command.run.lines().last().unwrap()))
        .collect()
}

/// The names of the commands that a change to this path reaches.
fn reached_by(config: &Config, path: &str) -> String {
    let reached = config
        .gates()
        .filter(|(_, command)| command.is_reached_by(path));
    Vec::from_iter(reached.map(|(name, _)| name)).join(" ")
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
    let cases: [(&[(&str, &str)], &str); 10] = [
        (
            &[
                ("Pipfile", "[dev-packages]\npytest = '*'"),
                ("test_a.py", ""),
            ],
            "~/tools/bin/pipenv install --dev",
        ),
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
            ".venv/bin/pip install pytest",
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
            "TZ=UTC bun test src --reporter=junit",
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
        (
            r#""test": "TZ=UTC dotenv -e .env.test -- vitest""#,
            "TZ=UTC node_modules/.bin/dotenv -e .env.test -- node_modules/.bin/vitest run",
        ),
        (
            r#""test": "glob -c 'tsx --test' 'test/*.ts'""#,
            "destination=$RINGFENCE_OUT/junit.xml\" npm run test",
        ),
        (r#""test": "ava --test-files a""#, "test: npm run test"),
        (r#""test": "npm run test && ava""#, "test: npm run test"),
        (
            r#""test": "nyc mocha -R dot --recursive""#,
            "node_modules/.bin/mocha --recursive --reporter xunit",
        ),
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

const VITEST: &str = r#"{"scripts": {"test": "vitest"}}"#;

#[test]
fn projects_in_subfolders_run_for_their_own_files_and_for_what_they_may_share() {
    let (config, notes) = proposed(&[
        ("backend/requirements.txt", "django==5"),
        ("backend/manage.py", "import django"),
        ("backend/shop/tests.py", ""),
        ("frontend/package.json", VITEST),
        ("frontend/src/a.test.ts", ""),
        ("admin/package.json", VITEST),
        ("examples/one/package.json", VITEST),
        ("examples/one/a.test.ts", ""),
        ("schema/api.json", ""),
        ("README.md", ""),
    ]);
    assert_eq!(
        config.commands["test-backend"].script(),
        "cd ./backend || exit\nPATH=$PWD/.venv/bin:$PATH\n.venv/bin/python manage.py test --noinput -v 2"
    );
    let cases = [
        ("backend/a.py", "test-backend"),
        ("schema/api.json", "test-backend test-frontend"),
        ("README.md", ""),
        ("admin/a.ts", ""),
    ];
    for (path, expected) in cases {
        assert_eq!(reached_by(&config, path), expected, "{path}");
    }
    assert!(notes.contains(&"these have no test command of their own: admin".into()));
}

#[test]
fn a_member_of_any_workspace_runs_for_the_members_that_it_uses() {
    let node = [
        (
            "package.json",
            r#"{"workspaces": ["p/*"], "scripts": {"test": "turbo run test"}}"#,
        ),
        (
            "p/app/package.json",
            r#"{"dependencies": {"lib": "*"}, "scripts": {"test": "jest"}}"#,
        ),
        (
            "p/lib/package.json",
            r#"{"name": "lib", "scripts": {"test": "vitest"}}"#,
        ),
        ("p/app/a.test.js", ""),
        ("p/lib/a.test.js", ""),
    ];
    let uv = [
        ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['p/*']"),
        ("uv.lock", ""),
        (
            "p/app/pyproject.toml",
            "[project]\ndependencies = [\"lib\"]",
        ),
        ("p/lib/pyproject.toml", "[project]\nname = 'lib'"),
        ("p/app/test_a.py", ""),
        ("p/lib/test_a.py", ""),
    ];
    let cargo = [
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['p/*']\ndependencies.lib.path = 'p/lib'",
        ),
        ("p/app/Cargo.toml", "dependencies.lib.workspace = true"),
        ("p/lib/Cargo.toml", ""),
        ("p/app/src/lib.rs", "#[test]"),
        ("p/lib/src/lib.rs", "#[test]"),
    ];
    let go = [
        ("p/app/go.mod", "module a.org/app"),
        ("p/lib/go.mod", "module a.org/lib"),
        ("p/app/a_test.go", "import \"a.org/lib\""),
        ("p/lib/a_test.go", ""),
    ];
    for files in [&node[..], &uv, &cargo, &go] {
        let (config, _) = proposed(files);
        let reached = ["p/app/x", "p/lib/x"].map(|path| reached_by(&config, path));
        assert_eq!(reached, ["test-app", "test-app test-lib"], "{files:?}");
    }
}

#[test]
fn a_project_of_nx_needs_no_manifest() {
    let root = (
        "package.json",
        r#"{"devDependencies": {"jest": "29"}, "scripts": {"test": "nx run-many -t test"}}"#,
    );
    let files = [
        root,
        ("nx.json", ""),
        ("libs/a/project.json", "{}"),
        ("libs/a/jest.config.ts", ""),
        ("libs/a/a.spec.ts", ""),
    ];
    assert_eq!(&*proposed(&files).0.commands["test"].dir, "libs/a");
}

const WORKFLOW: &str = "env: {TZ: UTC, CI: true, TOKEN: '${{ secrets.TOKEN }}'}
jobs:
  test:
    services:
      db: {image: 'postgres:17', env: {POSTGRES_DB: \"a'; rm\"}, ports: ['5433:5432']}
    steps:
      - run: |
          uv sync --extra web --python ${{ matrix.python }}
          mkdir data
          DB_HOST=db uv run pytest -n auto --cov shop -x -m 'not slow'
      - run: uv run ruff format --check src
";

#[test]
fn a_workflow_gives_extras_variables_options_services_and_tools() {
    for workflow in [
        WORKFLOW.into(),
        format!("\u{feff}\r\n{}", WORKFLOW.replace('\n', "\r\n")),
    ] {
        let (config, _) = proposed(&[
            ("pyproject.toml", ""),
            ("uv.lock", ""),
            (".github/workflows/ci.yml", &workflow),
        ]);
        let test = &config.commands["test"];
        assert!(
            config.commands["setup"]
                .run
                .contains("uv sync --frozen --extra web &&")
        );
        assert_eq!(
            test.run,
            "PATH=$PWD/.venv/bin:$PATH\nmkdir -p data &&\n.venv/bin/python -m pytest -q -n auto -m 'not slow' --junitxml=$RINGFENCE_OUT/junit.xml"
        );
        assert_eq!(
            format!("{:?}", test.env),
            r#"{"DB_HOST": "127.0.0.1", "TZ": "UTC"}"#
        );
        let server = &config.services["postgres"].run;
        assert!(
            server.contains("-p 5433") && !server.contains("rm"),
            "{server}"
        );
        let format = &config.commands["format"];
        assert_eq!(
            (&*format.run, format.fix, config.services_for(format).len()),
            (".venv/bin/ruff format src", true, 0)
        );
    }
}

#[test]
fn of_a_compose_file_only_the_servers_that_the_project_has_a_driver_for_are_started() {
    let compose = "services:
  db: {image: 'docker.io/mariadb:11', environment: ['MYSQL_DATABASE=${NAME:-shop}', 'MYSQL_ROOT_PASSWORD=${WORD}']}
  cache: {image: redis}
";
    let package = r#"{"scripts": {"test": "vitest"}, "dependencies": {"mysql2": "3"}}"#;
    let (config, _) = proposed(&[
        ("package.json", package),
        ("compose.yaml", compose),
        (".env.example", "WORD=open\nDATABASE_URL="),
    ]);
    assert_eq!(Vec::from_iter(config.services.keys()), ["mysql"]);
    assert_eq!(
        config.services["mysql"].env["DATABASE_URL"],
        "mysql://root:open@127.0.0.1:3306/shop"
    );
}

#[test]
fn a_packages_own_tools_report_and_only_its_formatter_writes() {
    let scripts = r#"{"scripts": {"lint": "MODE=old eslint --fix src && prettier --check .", "typecheck": "tsc --noEmit"}}"#;
    let expected = [
        "format: node_modules/.bin/prettier . --write",
        "lint: MODE=old node_modules/.bin/eslint src",
        "types: node_modules/.bin/tsc --noEmit --pretty false",
    ];
    assert_eq!(commands(&[("package.json", scripts)]), expected);
}

#[test]
fn tests_get_the_files_and_keys_that_the_workflow_makes_or_else_the_sample_env() {
    let workflow = r#"jobs:
  test:
    steps:
      - run: |
          echo "COOKIE_SECRET=$(openssl rand -hex 32)" >> $GITHUB_ENV
          echo MODE=quick >> "$GITHUB_ENV"
          touch .env /etc/elsewhere
          touch .env
      - run: npm run db:seed && npm test
"#;
    let package =
        r#"{"scripts": {"test": "ava", "db:seed": "x"}, "devDependencies": {"cypress": "13"}}"#;
    let files = [
        ("package.json", package),
        (".env.example", ""),
        (".gitignore", ".env"),
        (".github/workflows/a.yml", workflow),
    ];
    assert_eq!(proposed(&files[..2]).0.commands["test"].run, "npm run test");
    let without = proposed(&files[..3]).0.commands;
    assert_eq!(
        without["test"].run,
        "(test -e .env || cp .env.example .env) &&\nnpm run test"
    );
    let with = proposed(&files).0.commands;
    assert_eq!(
        with["test"].run,
        "touch .env &&\nnpm run db:seed &&\nnpm run test"
    );
    assert_eq!(
        Vec::from_iter(with["test"].env.keys()),
        ["COOKIE_SECRET", "MODE"]
    );
    assert!(
        with["setup"]
            .run
            .contains("export CYPRESS_INSTALL_BINARY=0 &&\n(npm install")
    );
}

#[test]
fn the_tests_are_the_usual_ones_that_the_workflow_runs() {
    let package = r#"{"scripts": {"test": "jest all", "test:server": "jest server"}}"#;
    let steps = [
        "pytest integ_tests",
        "pytest --e2e",
        "pytest --ignore e2e",
        "npm run test:server",
    ]
    .map(|it| format!("{{run: {it}}}"));
    let workflow = format!("jobs: {{a: {{steps: [{}]}}}}", steps.join(","));
    let files = [
        ("package.json", package),
        ("setup.py", ""),
        ("test_a.py", ""),
        (".github/workflows/a.yml", &workflow),
    ];
    let (config, _) = proposed(&files);
    assert!(config.commands["test-node"].run.contains("jest server"));
    assert!(config.commands["test-python"].run.contains("--ignore e2e"));
}

#[test]
fn a_broken_file_of_hooks_costs_only_its_hooks() {
    let (config, notes) = proposed(&[
        ("package.json", VITEST),
        (".pre-commit-config.yaml", "- repo: local"),
    ]);
    assert!(config.commands.contains_key("test"));
    assert!(
        notes[0].contains(".pre-commit-config.yaml cannot be read: line 1"),
        "{notes:?}"
    );
}

#[test]
fn biome_gets_only_the_options_that_its_version_takes() {
    for (version, has_options) in [("^1.2.2", false), ("1.9.4", true), ("2.1.0", true)] {
        let package = format!(
            r#"{{"scripts": {{"lint": "biome check"}}, "devDependencies": {{"@biomejs/biome": "{version}"}}}}"#
        );
        assert_eq!(
            commands(&[("package.json", &package)])[0].contains("--reporter"),
            has_options
        );
    }
}

#[test]
fn tox_gives_dependencies_variables_and_options() {
    let ini = "[tox]\r\n[testenv]\r\ndeps =\r\n  -r{toxinidir}/needs/a.pip\r\n  webtest>=3\r\n  old: six\r\n  coveralls\r\n\
        setenv = MODE = quick\r\ncommands = pytest --cov=a {posargs:tests}\r\n[testenv:docs]\r\ndeps = sphinx";
    let (config, _) = proposed(&[
        ("setup.py", ""),
        ("needs/a.pip", "pytest==8"),
        ("tox.ini", ini),
    ]);
    assert_eq!(
        config.commands["setup"].run,
        "python3 -m venv .venv &&\n.venv/bin/pip install 'webtest>=3' &&\n.venv/bin/pip install -r needs/a.pip -e ."
    );
    let test = &config.commands["test"];
    assert!(test.run.contains("pytest -q tests --junitxml") && test.env["MODE"] == "quick");
}

#[test]
fn django_gets_the_settings_that_are_named_for_tests() {
    let files = [
        ("requirements.txt", ""),
        ("src/manage.py", "import django"),
        ("src/shop/settings/test.py", ""),
    ];
    assert!(commands(&files)[1].contains("src/manage.py test src --settings=shop.settings.test "));
}

#[test]
fn a_tool_is_found_behind_a_path_or_a_variable() {
    for start in [
        "$(PYTHON) -m",
        ".venv/bin/python -m",
        "$RUN coverage run --rcfile a -m",
    ] {
        let makefile = format!("test:\n\t{start} pytest unit\n");
        assert!(
            commands(&[("setup.py", ""), ("Makefile", &makefile)])[1].contains("-q unit"),
            "{start}"
        );
    }
}

#[test]
fn without_a_test_script_another_one_of_tests_serves() {
    let package = r#"{"scripts": {"test:e2e": "jest pages", "test:own": "jest own"}}"#;
    let found = commands(&[("package.json", package), ("own/a.test.js", "")]);
    assert!(found[1].contains("jest own"), "{found:?}");
}

#[test]
fn tests_get_the_variables_that_make_exports() {
    let cases = [
        ("A = 1\nexport B := x y # why\nB ?= z", "B=x y"),
        ("A = 1\nB = 2\nexport A\nexport C = $(B)", "A=1"),
        ("-include .env\nexport\nA ?= 1", "A=sample"),
        ("include .env\nother:\n\texport A=2", ""),
    ];
    for (start, expected) in cases {
        let (config, _) = proposed(&[
            ("setup.py", ""),
            (".env.example", "# A=old\r\nA=\"sample\"\r\n"),
            ("Makefile", &format!("{start}\ntest:\n\tpytest\n")),
        ]);
        let env = config.commands["test"].env.iter();
        let env = String::from_iter(env.map(|(name, value)| format!("{name}={value}")));
        assert_eq!(env, expected, "{start}");
    }
}

const WORKFLOW_FILE: &str = ".github/workflows/test.yml";

#[test]
fn a_target_follows_its_prerequisites_each_in_a_shell_of_its_own() {
    let makefile = "test: $(STAMP) test ## Test\n\t$(UV) run pytest \\\n  unit\n\
        $(STAMP): uv.lock\n\t$(UV) sync --group pages\n\tcd docs && touch a\n";
    let (config, _) = proposed(&[
        ("pyproject.toml", ""),
        ("uv.lock", ""),
        ("Makefile", makefile),
    ]);
    assert!(
        config.commands["setup"]
            .run
            .contains("sync --frozen --group pages")
    );
    assert!(
        config.commands["test"]
            .run
            .contains("\n.venv/bin/python -m pytest -q unit")
    );
}

#[test]
fn a_workflows_expressions_are_filled_in_where_they_are_known() {
    let workflow = "env: {NAME: shop}
jobs:
  test:
    services: {db: {image: postgres, ports: ['5433:5432']}}
    steps:
      - run: pytest
        env:
          A: pg://me@172.17.0.1:${{ job.services.db.ports[5432] }}/${{ env.NAME }}
          B: ${{ secrets.B || 'none' }}
          C: ${{ secrets.C }}
          D: ${{ github.ref && 'a' || 'b' }}";
    let (config, _) = proposed(&[("setup.py", ""), (WORKFLOW_FILE, workflow)]);
    let env = config.commands["test"].env.values();
    assert_eq!(
        Vec::from_iter(env),
        ["pg://me@127.0.0.1:5433/shop", "none", "shop"]
    );
}

#[test]
fn pytest_starts_in_the_folder_where_the_workflow_starts_it() {
    let workflow = "jobs: {test: {steps: [{run: cd shop && pytest --ignore=e2e}]}}";
    let mut files = vec![
        ("setup.py", ""),
        ("tests/test_a.py", ""),
        (WORKFLOW_FILE, workflow),
    ];
    assert!(commands(&files)[1].starts_with("test: .venv/bin/python -m pytest -q --junit"));
    files.push(("shop/app.py", ""));
    let expected = "test: (cd shop && ../.venv/bin/python -m pytest -q --ignore=e2e";
    assert!(commands(&files)[1].starts_with(expected));
    files.extend([("shop/pyproject.toml", ""), ("shop/test_b.py", "")]);
    assert!(!commands(&files).concat().contains("cd shop && ../"));
}

#[test]
fn a_build_system_alone_makes_no_package() {
    let files = [
        ("pyproject.toml", "[build-system]"),
        ("requirements.txt", "pytest==8"),
    ];
    assert_eq!(
        commands(&files)[0],
        "setup: .venv/bin/pip install -r requirements.txt"
    );
}

#[test]
fn of_two_lock_files_the_workflow_tells_the_one_in_use() {
    for (run, expected) in [
        ("npm ci", " npm install"),
        ("npm i -g pnpm; pnpm i", "pnpm install"),
    ] {
        let found = commands(&[
            ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
            ("package-lock.json", ""),
            ("pnpm-lock.yaml", ""),
            (
                WORKFLOW_FILE,
                &format!("jobs: {{test: {{steps: [{{run: {run}}}]}}}}"),
            ),
        ]);
        assert!(found[0].contains(expected), "{found:?}");
    }
}

#[test]
fn a_script_that_goes_to_a_computed_folder_is_taken_to_stay() {
    let script = "cd \"$(dirname \"$0\")/../\"\ncd $ROOT\npytest unit";
    let found = commands(&[("setup.py", ""), ("scripts/test.sh", script)]);
    assert!(found[1].starts_with("test: .venv/bin/python -m pytest -q unit"));
}

#[test]
fn a_tool_finds_the_programs_that_a_script_would() {
    let package =
        r#"{"scripts": {"test": "vitest --typecheck"}, "devDependencies": {"vitest": "1"}}"#;
    let run = &proposed(&[("package.json", package)]).0.commands["test"].run;
    assert!(
        run.starts_with("PATH=$PWD/node_modules/.bin:$PATH\n"),
        "{run}"
    );
}

/// Setup and the test command of a Python project whose one job has these steps.
fn following(steps: &str, more: &[(&str, &str)]) -> (String, ringfence_config::CommandConfig) {
    let workflow = format!(
        "jobs: {{test: {{strategy: {{matrix: {{db: [lite, big]}}}}, services: {{db: {{image: postgres}}}}, steps: [{steps}]}}}}"
    );
    let files = [("setup.py", ""), (WORKFLOW_FILE, &*workflow)];
    let commands = proposed(&[&files, more].concat()).0.commands;
    (commands["setup"].run.clone(), commands["test"].clone())
}

#[test]
fn a_named_environment_of_tox_is_followed_in_either_format() {
    let ini = "[base]\ndeps = webtest\n[testenv]\ndeps =\n  {[base]deps}\n  docs: sphinx\n\
        set_env =\n  !docs: MODE = {env:MODE:quick}\ncommands = false\n\
        [testenv:unit]\ndependency_groups = qa\ncommands =\n  {docs,unit}: pytest \\\n {posargs:small}";
    let toml = "[tool.tox.env_run_base]\ndeps = ['webtest']\nset_env = {MODE = 'quick'}\n\
        [tool.tox.env.unit]\ndependency_groups = ['qa']\ncommands = [['pytest', 'small']]";
    for file in [("tox.ini", ini), ("pyproject.toml", toml)] {
        for step in ["{run: tox -e unit}", "{run: tox}"] {
            let (setup, test) = following(step, &[file]);
            assert!(
                setup.contains("install webtest &&") && setup.contains("--group qa"),
                "{setup}"
            );
            assert!(
                test.run.contains("-q small") && test.env["MODE"] == "quick",
                "{test:?}"
            );
        }
    }
}

#[test]
fn pdm_installs_its_lock_file_and_its_task_names_the_tests() {
    let manifest = "[tool.pdm.scripts]\ncheck = {cmd = 'pytest small {args}', env = {A = 'b'}}";
    let files = [("pyproject.toml", manifest), ("pdm.lock", "")];
    let (setup, test) = following("{run: pdm install -G web}, {run: pdm run check}", &files);
    assert!(setup.contains("pdm sync -G web"), "{setup}");
    assert!(
        test.run.contains("-q small") && test.env["A"] == "b",
        "{test:?}"
    );
}

#[test]
fn a_job_is_followed_into_its_own_actions_its_matrix_and_its_database() {
    let action = "inputs: {more: {default: six}, python: {default: '3.9'}}\nruns:\n  steps:\n\
        \x20   - with: {python-version: '${{ inputs.python }}'}\n    - run: pip install ${{ inputs.more }}";
    let steps = "{uses: ./.github/actions/a, with: {python: '3.10'}}, {run: createdb other}, \
        {run: pytest, env: {DB: '${{ matrix.db }}', PYTHONPATH: '${{ github.workspace }}/src:$PYTHONPATH'}}";
    let (setup, test) = following(steps, &[(".github/actions/a/action.yml", action)]);
    assert!(
        setup.contains("python=3.10") && setup.contains("install six"),
        "{setup}"
    );
    assert_eq!(Vec::from_iter(test.env.values()), ["lite", "./src"]);
    assert!(test.run.contains("createdb other"), "{}", test.run);
}

#[test]
fn what_no_workflow_states_comes_from_the_image_from_hatch_and_from_the_tests_names() {
    let files = [
        ("Dockerfile", "FROM python:3.11-slim"),
        (
            "pyproject.toml",
            "[tool.hatch.envs.default]\ndependencies = ['webtest']",
        ),
        ("tests.py", ""),
    ];
    let (setup, test) = following("", &files);
    assert!(
        setup.contains("python=3.11") && setup.contains("install webtest"),
        "{setup}"
    );
    assert!(test.run.contains("python_files=test*.py"), "{}", test.run);
}

#[test]
fn the_tests_requirements_are_found_under_other_names() {
    let by_name = "[testenv]\ndeps = -r needs/{envname}.pip\ncommands = pytest";
    let cases: [(&[(&str, &str)], &str); 4] = [
        (
            &[("requirements-dev.lock", "-e file:.")],
            "-r requirements-dev.lock &&",
        ),
        (
            &[
                ("requirements/functests.txt", ""),
                ("requirements/tests.txt", ""),
            ],
            "-r requirements/tests.txt",
        ),
        (
            &[("tox.ini", by_name), ("needs/py.pip", "")],
            "-r needs/py.pip",
        ),
        (
            &[(
                "pyproject.toml",
                "[tool.uv]\ndev-dependencies = ['webtest']",
            )],
            "install webtest",
        ),
    ];
    for (files, expected) in cases {
        let (setup, _) = following("", files);
        assert!(setup.contains(expected), "{setup}");
    }
}

#[test]
fn a_job_with_its_own_way_to_start_tests_shows_what_to_install() {
    let (setup, _) = following(
        "{run: pip install webtest}, {run: python -m tests.unit}",
        &[],
    );
    assert!(setup.contains("install webtest"), "{setup}");
}

#[test]
fn uv_falls_back_on_the_python_at_hand_and_leaves_no_new_lock_file() {
    let files = [
        ("pyproject.toml", "[project]"),
        (".python-version", "3.12.3"),
    ];
    let (setup, _) = following("{run: uv run pytest}", &files);
    assert!(
        setup.contains("uv sync --python python3) &&\nrm uv.lock"),
        "{setup}"
    );
}

#[test]
fn assets_that_a_job_builds_before_the_tests_are_built_by_setup() {
    let package = r#"{"scripts": {"build": "webpack"}, "devDependencies": {"webpack": "5"}}"#;
    let files = [("package.json", package), ("test_a.py", "")];
    let (setup, _) = following("{run: npm run build}, {run: pytest}", &files);
    assert!(setup.contains(") &&\n(npm run build"), "{setup}");
}
