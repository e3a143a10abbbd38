use ringfence_sdk::check::{Check, Finding, testing};

use crate::Plan;

const ASSUMPTION: &str = "## Assumptions\n\n- Class: naming\n  - Chosen: add\n  - Rejected: sum\n  - Reason: shorter\n  - Rollback: rename it\n";

fn judge(path: &str, text: &str) -> Vec<Finding> {
    let files = [
        (path, text),
        ("src/calc/ops.py", "1\n2\n3\n"),
        ("README.md", "1\n"),
    ];
    let found = testing::judge(
        &Plan::default(),
        files.map(|(path, text)| testing::file(path, text)),
    );
    found
        .findings
        .into_iter()
        .filter(|it| it.path == path)
        .collect()
}

fn rules(text: &str) -> Vec<String> {
    judge("a.plan.md", text)
        .into_iter()
        .map(|it| it.rule)
        .collect()
}

fn plan(criterion: &str, glob: &str) -> String {
    format!(
        "# Plan\n\n## Milestone 1: Add\n\n1. {criterion}\n    - Proof: `{glob}`\n\n{ASSUMPTION}"
    )
}

/// One criterion a line.
#[track_caller]
fn each_gives(criteria: &str, expected: &[&str]) {
    let wrong = |it: &&str| rules(&plan(it, "*::test_add")) != expected;
    assert_eq!(
        criteria
            .lines()
            .map(str::trim)
            .filter(wrong)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn terse_and_honest_criteria_pass() {
    each_gives(
        "adds two numbers
        works
        the TODO list is sorted
        TODO items come first
        adds a TODO
        reports TODO: comments
        an unknown date shows as TBD
        prints Hello, <name>
        the title is \"TBD\"
        `todo add` stores an item
        the suite passes on Windows
        a failing test turns the badge red
        the test command exits 0 for an empty folder
        all tests pass and add(1, 2) is 3
        a green light means that the valve is open
        Test: a wrong password fails
        retries when the mock server is down
        checkout works end to end, without mocks
        a fake token is refused end to end
        runs on Node.js 22 and/or example.com:8080
        GET /api/users.json answers 200
        fetches https://example.com/src/a.py
        exports to report.csv
        ops.py:3 and `calc/ops.py` and README.md#usage still hold
        a new module `src/calc/mul.py` has `mul`
        `src/calc/old.py` is removed
        tests/test_mul.py covers it
        `python src/tool.py --help` exits 0
        errors look like `main.py:12`
        `os.path` is not imported",
        &[],
    );
}

#[test]
fn green_tests_are_no_criterion() {
    each_gives(
        "tests are green
        All tests pass.
        The existing test suite still passes
        `cargo test` exits 0
        CI is green
        no tests fail
        The tests for the parser pass
        tests in test_calc.py pass
        unit tests pass for the new feature",
        &["green-tests"],
    );
}

#[test]
fn placeholders_are_found() {
    each_gives(
        "TODO
        tbd
        …
        <criterion>
        [Describe the outcome]
        TODO: say what it does
        the limit is TBD
        rounds half up (TODO)
        keeps ??? items
        the format is to be decided
        signs in by [NEEDS CLARIFICATION: which way?]",
        &["placeholder"],
    );
    assert_eq!(rules(&plan("adds", "GLOB")), ["placeholder"]);
    assert_eq!(
        rules(&plan("adds", "*::a").replace("shorter", "...")),
        ["placeholder"]
    );
}

#[test]
fn a_mock_is_no_end_to_end_proof() {
    each_gives(
        "checkout works end-to-end against a mocked gateway
        E2E: the fake payment server is charged",
        &["mock-as-proof"],
    );
    assert_eq!(
        rules(&plan("pays end to end", "*::testPayWithMock")),
        ["mock-as-proof"]
    );
    assert_eq!(
        rules(&plan("charges the real gateway", "*::test_mocked")),
        ["mock-as-proof"]
    );
}

#[test]
fn stale_references_are_found() {
    each_gives(
        "src/calc/ops.py:4 rounds
        rounds in `ops.py#L2-L9`
        line 40 of src/calc/ops.py rounds
        `src/calc/ops.py` at line 40 rounds
        `src/calc/gone.py` rounds
        lib/gone.py:1 rounds
        `gone.py` rounds
        adds two numbers, see [this](src/gone.py)
        adds a check to src/gone.py:12",
        &["stale-reference"],
    );
    let later = plan("`src/mul.py` has `mul`", "*::a") + "\n## Files\n\nCreate src/mul.py.\n";
    assert_eq!(rules(&later), [""; 0]);
    let undone =
        plan("adds two numbers", "*::a") + "\n## Notes\n\nRollback: one line of src/mul.py\n";
    assert_eq!(rules(&undone), [""; 0]);
}

#[test]
fn a_criterion_needs_a_particular_test() {
    for glob in [
        "",
        "*",
        "*::*",
        "**",
        "*::test_*",
        "[a-z]*",
        "manual",
        "cargo test",
        "all tests pass",
    ] {
        assert_eq!(rules(&plan("adds", glob)), ["no-verification"], "{glob}");
    }
    for glob in [
        "*add*",
        "*::test_a",
        "tests.test_calc*",
        "tests/new.py::test_x",
        "*::all tests pass",
    ] {
        assert_eq!(rules(&plan("adds", glob)), [""; 0], "{glob}");
    }
    let second = "## Milestone 1: Add\n1. adds\n   - Proof: `*::a`\n2. subtracts\n";
    assert_eq!(rules(second), ["no-verification"]);
}

#[test]
fn a_milestone_needs_a_title_and_a_criterion() {
    assert_eq!(
        rules(&plan("adds", "*::a").replace(": Add", ":")),
        ["incomplete-milestone"]
    );
    assert_eq!(
        rules(&format!("## Milestone 1: Add\n\n{ASSUMPTION}")),
        ["incomplete-milestone"]
    );
}

#[test]
fn the_missing_part_of_an_assumption_is_named() {
    for (value, name) in [
        (" naming", "class"),
        (" add", "chosen"),
        (" sum", "rejected"),
        (" rename it", "rollback"),
    ] {
        let found = judge(
            "a.plan.md",
            &(ASSUMPTION.replace(value, "") + &ASSUMPTION[16..]),
        );
        let messages: Vec<_> = found.into_iter().map(|it| it.message).collect();
        assert_eq!(messages, [format!("this assumption lacks `{name}`")]);
    }
    assert_eq!(
        rules("# Assumptions\n- Dates are UTC\n"),
        ["incomplete-assumption"]
    );
    assert_eq!(rules("# Assumptions\n- None.\n"), [""; 0]);
}

#[test]
fn a_plan_written_by_hand_reads_the_same() {
    let text = "\u{feff}---\r\nid: TBD\r\n---\r\nMILESTONE 1 - Add\r\n---\r\n- a task\r\n\r\n**Acceptance criteria:**\r\n\
        * [ ] adds\r\n  two numbers\r\n\t+ **PROOF:** *::test_add\r\n* subtracts (verified by `*::test_sub`)\r\n\
        * divides\r\n* Tests:\r\n  * `*::test_div`\r\n```\r\nTODO: code\r\n```\r\n<!--\r\nTBD\r\n-->\r\n### Notes\r\n1) a note\r\n\
        # assumptions\r\n1) Dates are UTC\r\n   rejected: local time; why: simpler\r\n   Cost of undoing:\r\n     one line\r\n";
    assert_eq!(rules(text), [""; 0]);
    assert_eq!(rules("# Milestone 1: Add\r1. adds\r"), ["no-verification"]);
    assert_eq!(rules(&text.replace("**PROOF:**", "")), ["no-verification"]);
}

#[test]
fn only_code_and_comments_are_left_unread() {
    let unread = [
        "text\n        ```\n        TBD\n        ```\n",
        "````\n```\nTBD\n```\n````\n",
        "```\n```sh\nTBD\n```\n",
        "\n---\nid: TBD\n---\n",
    ];
    for text in unread {
        assert_eq!(rules(text), [""; 0], "{text}");
    }
    let read = [
        "text\n\n        TBD\n",
        "<details>\nTBD\n</details>\n",
        "text\n\n---\nTBD\n\n---\n",
        "<!-- a -->\nTBD\n",
    ];
    for text in read {
        assert_eq!(rules(text), ["placeholder"], "{text}");
    }
}

#[test]
fn an_order_need_not_name_its_tests() {
    let order = "# Add\n\nThe limit is TBD.\n\n## Acceptance criteria\n- adds\n- tests pass\n\n## Assumptions\n- UTC\n";
    let found: Vec<_> = judge("orders/add.md", order)
        .into_iter()
        .map(|it| it.rule)
        .collect();
    assert_eq!(found, ["placeholder", "green-tests"]);
    let wants = Plan {
        files: vec!["orders/*.md".into()],
    }
    .manifest()
    .wants;
    assert_eq!(wants.files.last().unwrap(), "orders/*.md");
}

#[test]
fn shuffled_text_is_judged_alike_with_either_line_ending() {
    let source = plan("é `src/a.py:9` “x” TODO: İ proof: `*`", "*::a") + "---\n```\n<!-- -->\n";
    let pieces: Vec<_> = source.split_inclusive([' ', '\n', ':']).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let text: String = (0..60)
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        assert_eq!(rules(&text), rules(&text.replace('\n', "\r\n")), "{text}");
    }
}
