//! Playwright suites.

use super::*;

#[test]
fn a_browser_suite_that_needs_a_secret_is_left_out_and_named() {
    let package = (
        "package.json",
        r#"{"devDependencies": {"@playwright/test": "1"}}"#,
    );
    let workflow =
        "jobs: {a: {steps: [{run: npx playwright test, env: {PAY_KEY: '${{ secrets.PAY }}'}}]}}";
    let files = [
        package,
        ("playwright.config.ts", ""),
        (".github/workflows/a.yml", workflow),
    ];
    assert!(
        proposed(&files[..2])
            .0
            .commands
            .contains_key("test-browser")
    );
    let (config, notes) = proposed(&files);
    assert!(
        config.commands.is_empty() && notes[0].contains("PAY_KEY"),
        "{notes:?}"
    );
}

#[test]
fn a_suite_that_cannot_run_offline_is_left_out_unless_a_workflow_runs_it() {
    let workflow = (
        WORKFLOW_FILE,
        "jobs: {e2e: {steps: [{run: npx playwright test}]}}",
    );
    let fonts = ("app/layout.tsx", "import { Inter } from 'next/font/google'");
    let cases = [
        ("@clerk/nextjs", "dev", ("a.ts", ""), Some("need clerk,")),
        ("@clerk/nextjs", "dev", workflow, None),
        (
            "electron",
            "dev",
            ("a.ts", "import { _electron }"),
            Some("a display"),
        ),
        ("next", "start", fonts, Some("Google's fonts")),
        ("next", "dev", fonts, None),
    ];
    for (needed, script, file, lack) in cases {
        let package = format!(
            r#"{{"scripts": {{"build": "x"}}, "dependencies": {{"@playwright/test": "1", "{needed}": "1"}}}}"#
        );
        let server = format!("webServer: {{ command: 'npm run {script}', }}");
        let (config, notes) = proposed(&[
            ("package.json", &package),
            ("playwright.config.ts", &server),
            file,
        ]);
        assert_eq!(
            config.commands.contains_key("test-browser"),
            lack.is_none(),
            "{needed}"
        );
        assert!(
            notes.concat().contains(lack.unwrap_or_default()),
            "{notes:?}"
        );
    }
}

#[test]
fn a_suite_builds_what_any_member_imports() {
    let (config, _) = proposed(&[
        (
            "package.json",
            r#"{"workspaces": ["*"], "devDependencies": {"@playwright/test": "1"}}"#,
        ),
        ("playwright.config.ts", ""),
        ("api/package.json", r#"{"dependencies": {"shared": "*"}}"#),
        (
            "shared/package.json",
            r#"{"name": "shared", "main": "dist/a.js", "scripts": {"build": "tsc"}}"#,
        ),
    ]);
    let run = &config.commands["test-browser"].run;
    assert!(run.contains("(cd shared && npm run build) &&"), "{run}");
}

#[test]
fn setup_finds_a_playwright_that_pnpm_installed_only_for_vitest() {
    let package = r#"{"scripts": {"test": "vitest"}, "devDependencies": {"@vitest/browser-playwright": "4"}}"#;
    let (config, _) = proposed(&[("package.json", package)]);
    let setup = &config.commands["setup"].run;
    assert!(
        setup.contains(":node_modules/.pnpm/node_modules/.bin:$PATH\n"),
        "{setup}"
    );
}
