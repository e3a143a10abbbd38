//! Which of a project's steps are followed, and what runs before its tests.

use super::*;

const COMPOSE: &str = "services:
  db: {image: postgres, ports: ['5433:5432']}
  web:
    build: .
    env_file: .env
    environment: {DATABASE_URL: 'postgres://${NAME:-me}@db:${PORT:-5432}/app'}";

#[test]
fn a_command_in_a_container_gets_its_variables_and_its_neighbours() {
    let (config, _) = proposed(&[
        ("requirements.txt", "psycopg"),
        ("compose.yml", COMPOSE),
        (".env.example", "MODE=quick # or slow"),
        (
            "Makefile",
            "TOOL := docker compose\nRUN = ${TOOL} run --rm\ntest:\n\t$(RUN) -e 'A=1' web pytest --no-migrations",
        ),
    ]);
    let test = &config.commands["test"];
    assert!(
        test.run.contains("pytest -q --no-migrations"),
        "{}",
        test.run
    );
    assert_eq!(
        ["DATABASE_URL", "MODE", "A"].map(|it| &test.env[it]),
        ["postgres://me@127.0.0.1:5432/app", "quick", "1"]
    );
    assert!(config.services["postgres"].run.contains("-p 5432"));
}

#[test]
fn a_recipe_of_just_follows_its_dependencies_and_loads_the_sample_env() {
    let justfile = "set dotenv-load\nexport B := \"2\"\n\nfolders:\n    mkdir out\n\n\
        test *ARGS: folders\n    uv run pytest -n 2 {{ ARGS }}\n\nother:\n    pytest other";
    let (_, test) = following(
        "{run: just test}",
        &[("justfile", justfile), ("dotenv-sample", "A=1")],
    );
    assert!(
        test.run
            .contains("mkdir -p out &&\n.venv/bin/python -m pytest -q -n 2 --junit"),
        "{}",
        test.run
    );
    assert_eq!([&test.env["A"], &test.env["B"]], ["1", "2"]);
}

#[test]
fn steps_that_cannot_be_repeated_here_are_passed_over() {
    let steps = "{run: touch a, if: \"runner.os == 'Windows'\"}, {run: 'cd /c && touch b'}, \
        {run: '(cd src; touch c) && touch d node_modules/x'}, {run: '(cd src; true) && touch e && pytest'}";
    let (_, test) = following(steps, &[("src/a.py", "")]);
    let expected =
        "PATH=$PWD/.venv/bin:$PATH\n(cd src && touch c) &&\ntouch e &&\n.venv/bin/python";
    assert!(test.run.starts_with(expected), "{}", test.run);
}

#[test]
fn a_workflow_for_changes_counts_before_a_scheduled_one() {
    let workflow =
        |on, folder| format!("on: {on}\njobs: {{a: {{steps: [{{run: pytest {folder}}}]}}}}");
    let found = commands(&[
        ("setup.py", ""),
        (".github/workflows/a.yml", &workflow("schedule", "slow")),
        (
            ".github/workflows/b.yml",
            &workflow("[schedule, push]", "quick"),
        ),
    ]);
    assert!(found[1].contains("-q quick"), "{found:?}");
}

#[test]
fn a_database_gets_its_tables_as_the_workflow_or_else_a_script_makes_them() {
    let workflow = "jobs: {test: {services: {db: {image: postgres}}, steps: \
        [{run: pnpm install}, {run: pnpm --filter db migrate}, {run: pnpm test}]}}";
    let files = [
        (
            "api/package.json",
            r#"{"scripts": {"test": "vitest", "db:push": "x"}, "dependencies": {"pg": "8"}}"#,
        ),
        ("api/a.test.ts", ""),
        ("compose.yml", COMPOSE),
        (WORKFLOW_FILE, workflow),
    ];
    for (files, expected) in [
        (
            &files[..],
            "\n(cd .. && pnpm --filter db migrate) &&\nnode_modules",
        ),
        (&files[..3], "\n(npm run db:push || true) &&\nnode_modules"),
        (&files[..2], "$PATH\nnode_modules"),
    ] {
        let run = &proposed(files).0.commands["test"].run;
        assert!(run.contains(expected), "{run}");
    }
}

#[test]
fn a_type_checker_gets_what_its_script_generates() {
    let package = r#"{"scripts": {"typecheck": "react-router typegen && tsc"}}"#;
    let run = &proposed(&[("package.json", package)]).0.commands["types"].run;
    assert!(
        run.contains("react-router typegen &&\nnode_modules/.bin/tsc"),
        "{run}"
    );
}

#[test]
fn a_script_that_hands_over_to_the_packages_below_gets_no_command() {
    for script in ["cd api && vitest", "npm --prefix api test"] {
        let root = format!(
            r#"{{"scripts": {{"test": "{script}"}}, "devDependencies": {{"vitest": "3"}}}}"#
        );
        let (config, _) = proposed(&[
            ("package.json", &root),
            ("api/package.json", r#"{"scripts": {"test": "vitest"}}"#),
            ("api/a.test.ts", ""),
        ]);
        assert_eq!(
            Vec::from_iter(config.gates().map(|(name, _)| name)),
            ["test"]
        );
        assert!(config.commands["test"].run.contains("vitest run"));
    }
}

#[test]
fn a_server_keeps_the_name_and_the_port_by_which_a_file_of_settings_calls_it() {
    for (host, name, port) in [
        ("db", "db", "-p 5432"),
        ("localhost", "postgres", "-p 5433"),
    ] {
        let settings = format!("DB_HOST={host}");
        let (config, _) = proposed(&[
            ("requirements.txt", "psycopg"),
            ("compose.yml", COMPOSE),
            (".env", &settings),
        ]);
        assert!(config.services[name].run.contains(port));
    }
}

#[test]
fn variables_of_make_that_name_themselves_do_not_grow_without_end() {
    let names = Vec::from_iter((0..30).map(|it| format!("$(V{it})"))).join(" ");
    let variables = String::from_iter((0..30).map(|it| format!("V{it} = {names}\n")));
    let (_, test) = following(
        "{run: make test}",
        &[("Makefile", &(variables + "test:\n\tpytest -n 2 $(V0)"))],
    );
    assert!(test.run.contains("-q -n 2 --junit"), "{}", test.run);
}

#[test]
fn a_tool_that_its_script_could_not_start_is_left_out_and_named() {
    let cases = [
        ("prettier --write .", "9", "a", Some("installing it")),
        ("eslint .", "9", ".eslintrc.json", Some("a configuration")),
        ("eslint .", "8", ".eslintrc.json", None),
        ("eslint .", "9", "eslint.config.js", None),
        ("tsc", "9", "a", Some("a configuration")),
        ("tsc -p src", "9", "a", None),
    ];
    for (script, version, file, lack) in cases {
        let package = format!(
            r#"{{"scripts": {{"lint": "{script}"}}, "devDependencies": {{"eslint": "^{version}"}}}}"#
        );
        let lock = "  eslint@9:\n  typescript@5:\n  eslint-config-prettier@1:";
        let (config, notes) = proposed(&[
            ("package.json", &package),
            ("pnpm-lock.yaml", lock),
            (file, ""),
        ]);
        assert_eq!(
            config.gates().count(),
            usize::from(lack.is_none()),
            "{script}"
        );
        assert!(
            notes.concat().contains(lack.unwrap_or_default()),
            "{notes:?}"
        );
    }
}

#[test]
fn samples_above_a_project_are_copied_too_if_git_ignores_the_copy() {
    let (config, _) = proposed(&[
        (".gitignore", ".env*\n!.env*.example"),
        (".env.example", ""),
        ("api/.gitignore", "!.env.test"),
        ("api/.env.test.example", ""),
        (
            "api/package.json",
            r#"{"scripts": {"test": "vp test --watch"}}"#,
        ),
        ("api/a.test.ts", ""),
    ]);
    let run = &config.commands["test"].run;
    let expected = "$PATH\n(cd .. && (test -e .env || cp .env.example .env)) &&\nnode_modules/.bin/vp test run --rep";
    assert!(run.contains(expected), "{run}");
}

#[test]
fn a_server_that_an_action_or_the_system_starts_is_a_service() {
    let workflow = "jobs: {test: {steps: [{uses: a/setup-postgres@v1, with: {username: me, database: app}}, \
        {run: sudo systemctl start redis}, {run: pytest}]}}";
    let (config, _) = proposed(&[("setup.py", ""), (WORKFLOW_FILE, workflow)]);
    assert_eq!(
        Vec::from_iter(config.services.keys()),
        ["postgres", "redis"]
    );
    let run = &config.services["postgres"].run;
    assert!(run.contains("-U me") && run.contains("\"app\""), "{run}");
}

#[test]
fn a_further_suite_gets_a_command_or_a_note() {
    let cases = [
        (
            r#""test": "vitest", "test:watch": "vitest -t a", "test:unit": "vitest src/a""#,
            1,
            "",
        ),
        (
            r#""test": "vitest", "test:browser": "vitest --config=vitest.browser.config.ts""#,
            2,
            "",
        ),
        (r#""test": "vitest run && node --test""#, 2, ""),
        (
            r#""test": "jest src", "test:live": "jest live""#,
            1,
            "a network: test:live",
        ),
        (
            r#""test": "jest src && jest integration""#,
            1,
            "a network: test",
        ),
    ];
    for (scripts, count, note) in cases {
        let (config, notes) =
            proposed(&[("package.json", &format!(r#"{{"scripts": {{{scripts}}}}}"#))]);
        assert_eq!(config.gates().count(), count, "{scripts}");
        assert_eq!(notes.len(), usize::from(!note.is_empty()), "{notes:?}");
        assert!(notes.concat().contains(note), "{notes:?}");
    }
}
