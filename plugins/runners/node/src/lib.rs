//! The runner for JavaScript and TypeScript: Jest, Vitest, Mocha, Playwright, `node --test` and `bun test`.

mod canary;
mod harness;
mod mutants;
mod package;

use ringfence_mutants::Sites;
use ringfence_runners::junit::{self, Case};
use ringfence_runners::layout::Language;
use ringfence_runners::{BuiltIn, Family, extension, file_name, holds_any, names_any, score};
use ringfence_sdk::runner::{self, Claim, Harness, Outcome, Project, Request, Test};

const TOOLS: [&str; 15] = [
    "bun",
    "craco",
    "jest",
    "mocha",
    "node",
    "nodejs",
    "npm",
    "npx",
    "playwright",
    "pnpm",
    "react-scripts",
    "ts-mocha",
    "tsx",
    "vitest",
    "yarn",
];

/// How the names of files that configure tests start. Vitest reads Vite's too.
const CONFIG_STARTS: [&str; 14] = [
    ".c8rc",
    ".mocharc",
    ".npmrc",
    ".nycrc",
    "ava.config.",
    "bunfig.toml",
    "jest.",
    "jest-setup.",
    "node.config.json",
    "playwright.config.",
    "setupTests.",
    "stryker.conf",
    "vite.config.",
    "vitest.",
];

/// How the tools, and the assertion libraries under them, word an assertion that failed.
const ASSERTIONS: [&str; 6] = [
    "AssertionError",
    "ERR_ASSERTION",
    "expect(",
    "assert.",
    "assert(",
    "Snapshot ",
];

/// What JavaScript says of a name that is not there yet.
const MISSING: [&str; 6] = [
    "Cannot find module",
    "ReferenceError",
    "SyntaxError",
    "Test suite failed to run",
    "is not a constructor",
    "is not a function",
];

struct Node;
runner::export!(BuiltIn<Node>);

impl Language for Node {
    fn is_code(path: &str) -> bool {
        matches!(
            extension(path),
            "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx"
        )
    }

    fn is_test(path: &str) -> bool {
        let stem = file_name(path)
            .rsplit_once('.')
            .map_or("", |(stem, _)| stem);
        let is_named_so = [".test", ".spec", "-test", "_test"]
            .iter()
            .any(|end| stem.ends_with(end));
        Self::is_code(path)
            && (is_named_so || tests_types(path) || stem == "test" || stem.starts_with("test-"))
    }

    fn is_config(path: &str) -> bool {
        path.contains("node_modules/")
            || CONFIG_STARTS
                .iter()
                .any(|start| file_name(path).starts_with(start))
    }

    /// `node --test` runs every script in any folder called `test`.
    fn is_run_by(command: &str, path: &str) -> bool {
        path.contains("/test/")
            && Self::is_code(path)
            && command.split_whitespace().any(|word| word == "--test")
    }

    fn is_mixed(path: &str) -> bool {
        file_name(path) == "package.json"
    }
}

impl Family for Node {
    fn assess(project: &Project) -> Claim {
        // A command that installs with npm and tests with another tool belongs to that tool.
        Claim::new(score(project, &TOOLS, Self::is_test).min(u32::MAX - 1))
    }

    fn interpret(case: &Case) -> Test {
        let mut test = case.test();
        let is_file = |name: &str| Node::is_code(name) && !name.contains(' ');
        let did_not_load = case.classname == "Test suite failed to run";
        test.whole_file = is_file(&case.name)
            && (did_not_load || case.name.starts_with('/') || case.name == case.classname);
        if test.whole_file && test.file.is_empty() {
            test.file = file_name(&case.name).into();
        } else if is_file(&case.classname) {
            test.file = case.classname.clone();
        }
        test.name = title(case).replace("&quot;", "\"");
        if case.is_red() {
            let detail = without_colours(&case.detail);
            // Playwright starts with the test's place and title.
            let is_playwrights = detail.contains(" › ") && detail.contains("Error: ");
            let start = detail.find("Error: ").filter(|_| is_playwrights);
            test.message = junit::summary(&detail[start.unwrap_or(0)..]);
            test.outcome = match () {
                () if test.whole_file => Outcome::Unbuilt,
                () if holds_any(&case.detail, &ASSERTIONS[..2]) => Outcome::Failed,
                () if holds_any(&test.message, &ASSERTIONS) => Outcome::Failed,
                () if holds_any(&case.detail, &MISSING) => Outcome::Unbuilt,
                () => Outcome::Crashed,
            };
        }
        test
    }

    fn graft(_: &str, tests: &[u8], code: Vec<u8>) -> Vec<u8> {
        package::graft(tests, &code).unwrap_or_else(|| tests.into())
    }

    fn dependencies(name: &str, content: &[u8]) -> Option<Vec<u8>> {
        package::dependencies(name, content)
    }

    fn mutate(path: &str, sites: &mut Sites) -> Option<()> {
        mutants::find(path, sites).map(drop)
    }

    fn instrument(request: &Request) -> Option<Harness> {
        // The code runs in a browser or a server, where no switch reaches it.
        harness::build(request).filter(|_| !names_any(&request.command, &["playwright"]))
    }

    fn canary(path: &str, content: &[u8], token: &str) -> Option<Vec<u8>> {
        canary::add(content, token).filter(|_| Self::is_code(path) && !tests_types(path))
    }
}

/// Such a file is compiled and never run, so a canary in it would pass.
fn tests_types(path: &str) -> bool {
    holds_any(file_name(path), &[".test-d.", ".spec-d."])
}

/// XML cannot hold the escape character, so Vitest drops that and leaves the rest: `[31m`.
fn without_colours(text: &str) -> String {
    // Without a code that ends a colour, `[5m]` is the test's own text.
    if !holds_any(text, &["[0m", "[39m"]) {
        return text.into();
    }
    let mut pieces = text.split('[');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';');
        match rest.strip_prefix('m').filter(|_| rest != piece) {
            Some(after_code) => plain += after_code,
            None => plain.extend(["[", piece]),
        }
    }
    plain
}

/// As much of a test's own title as can be told from those of its suites.
fn title(case: &Case) -> &str {
    // jest-junit joins them all with spaces, and repeats the result as the class name.
    let separator = if case.name == case.classname && !case.name.starts_with(' ') {
        " "
    } else {
        " > "
    };
    case.name
        .rsplit(" › ")
        .flat_map(|it| it.rsplit(separator))
        .next()
        .unwrap_or_default()
        .trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_of_types_is_a_test_that_takes_no_canary() {
        let tests = b"test('a', () => {});";
        assert!(Node::is_test("src/a.test-d.ts"));
        assert_eq!(Node::canary("src/a.test-d.ts", tests, "abc"), None);
        assert!(Node::canary("src/a.test.ts", tests, "abc").is_some());
    }

    #[test]
    fn a_message_loses_what_is_left_of_its_colours() {
        let message = |text: &str| {
            let report =
                format!("<testsuite><testcase><failure message='{text}'/></testcase></testsuite>");
            Node::read(&[report.into()], b"").unwrap().remove(0).message
        };
        assert_eq!(
            message("[31m[PARSE] Error:[0m [38;5;246m[m][0m"),
            "[PARSE] Error: [m]"
        );
        assert_eq!(message("rate[5m]"), "rate[5m]");
    }

    #[test]
    fn each_tools_failures_are_sorted() {
        let report = r#"<testsuites>
<testcase name="bad" classname="test"><failure type="testCodeFailure" message="1 !== 2">cause: AssertionError [ERR_ASSERTION]</failure></testcase>
<testcase name="/src/b.test.js" classname="test"><failure type="testCodeFailure" message="test failed"/></testcase>
<testcase classname="suite bad" name="suite bad"><failure>Error: expect(received).toBe(expected)</failure></testcase>
<testcase classname="suite crash" name="suite crash"><failure>TypeError: Cannot read properties of null</failure></testcase>
<testcase classname="v/a.test.js" name="suite &gt; is bad"><failure message="expected 1 to be 2" type="AssertionError"/></testcase>
<testcase classname="v/b.test.js" name="v/b.test.js"><failure message="Cannot find module 'nope'" type="Error"/></testcase>
</testsuites>"#;
        let tests = Node::read(&[report.into()], b"").unwrap();
        let outcomes: Vec<_> = tests.iter().map(|test| test.outcome).collect();
        use Outcome::*;
        assert_eq!(
            outcomes,
            [Failed, Unbuilt, Failed, Crashed, Failed, Unbuilt]
        );
        assert_eq!(
            (&*tests[4].name, &*tests[4].file),
            ("is bad", "v/a.test.js")
        );
    }
}
