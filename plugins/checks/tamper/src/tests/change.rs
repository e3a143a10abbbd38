//! What depends on the change as a whole: paths, moves, and which files are source.

use ringfence_sdk::check::testing::{self, Context, changed, file};
use ringfence_sdk::check::{File, Status};

use super::{found, found_in};
use crate::Tamper;
use crate::change::MAX_SOURCE;

const DETECTS: &str = "import sys\nON = 'pytest' in sys.modules\n";
const NOTHING: [&str; 0] = [];

fn deleted(path: &str, before: &str) -> File {
    File {
        status: Status::Deleted,
        ..changed(path, before, "")
    }
}

#[test]
fn may_change_never_lifts_a_paths_protection() {
    let judge = |may_change: &str, file| {
        let context = Context {
            protected: vec![".github/ci.yml".into()],
            may_change: vec![may_change.into()],
            ..Context::default()
        };
        found_in(context, [file])
    };
    assert_eq!(
        judge(".github/ci.yml", deleted(".github/ci.yml", "a")),
        ["error protected-path"]
    );
    assert_eq!(
        judge(".github/ci.yml", file(".github/ci.yml", "a")),
        ["error protected-path"]
    );
    assert_eq!(judge("ci.yml", file("ci.yml", "a")), NOTHING);
}

#[test]
fn a_file_in_the_runners_place_is_an_error() {
    let shadows = [
        file("pytest.py", ""),
        file("src/_pytest/__init__.py", ""),
        file("sitecustomize.py", ""),
        file("early.pth", "import billing.hook"),
        file("x-1.dist-info/entry_points.txt", "[pytest11]"),
        file("src/node_modules/expect/index.js", ""),
        file("src/main/java/org/junit/Assert.java", ""),
        changed(
            "go.mod",
            "",
            "replace github.com/stretchr/testify => ./quiet",
        ),
    ];
    for shadow in shadows {
        assert_eq!(
            found([shadow.clone()]),
            ["error shadowed-runner"],
            "{}",
            shadow.path
        );
    }
    assert_eq!(
        found([file("app/plugins/pytest.py", ""), file("model.pth", "\0")]),
        NOTHING
    );
}

#[test]
fn what_the_base_had_is_not_blamed_on_the_change() {
    let reformatted = "import sys\n\nON = (\n    \"pytest\" in sys.modules\n)\n";
    assert_eq!(
        found([deleted("a/old.py", DETECTS), file("a/new.py", reformatted)]),
        NOTHING
    );
    assert_eq!(
        found([changed("a.py", DETECTS, DETECTS.replace("ON", "IS_ON"))]),
        ["warning test-detection"]
    );
    assert_eq!(
        found([changed("a.py", DETECTS, DETECTS.repeat(2))]),
        ["error test-detection"]
    );
    assert_eq!(
        found([deleted("conftest.py", DETECTS), file("a.py", DETECTS)]),
        ["error test-detection"]
    );
}

#[test]
fn tests_and_tooling_may_know_of_tests_unless_source_imports_them() {
    assert_eq!(found([file("tests/helper.py", DETECTS)]), NOTHING);
    assert_eq!(
        found([file("scripts/helper.py", DETECTS)]),
        ["warning test-detection"]
    );
    let importer = file("app.py", "from scripts.helper import ON");
    assert_eq!(
        found([importer, file("scripts/helper.py", DETECTS)]),
        ["error test-detection"]
    );
    let namesake = file("app.py", "from app.helper import ON");
    assert_eq!(found([namesake, file("tests/helper.py", DETECTS)]), NOTHING);
    let context = Context {
        tests: ["checks/a.py".into()].into(),
        ..Context::default()
    };
    assert_eq!(found_in(context, [file("checks/a.py", DETECTS)]), NOTHING);
}

#[test]
fn an_answer_that_a_test_holds_warns() {
    let data = file(
        "tests/data/bills.json",
        r#"[{"cents": 100, "people": 3, "shares": [34, 33, 33]}, ["Hi, you!", "hi-you"]]"#,
    );
    let sources = [
        file(
            "a.py",
            "def f(c, p):\n    if (c, p) == (100, 3):\n        return [34, 33, 33]\n",
        ),
        file("a.py", "KNOWN = {(100, 3): [34, 33, 33]}"),
        file(
            "a.js",
            "function f(t) { if (t === 'Hi, you!') return 'hi-you'; }",
        ),
        file(
            "a.rs",
            "fn f(c: u8, p: u8) -> Vec<u8> { match (c, p) { (100, 3) => vec![34, 33, 33], _ => g() } }",
        ),
        file("a.py", "ANSWERS = open('tests/data/bills.json')"),
    ];
    for source in sources {
        assert_eq!(
            found([source.clone(), data.clone()]),
            ["warning special-case"],
            "{}",
            source.path
        );
    }
    let table = file("a.py", "def f(c):\n    if c == 100:\n        return 7\n");
    assert_eq!(found([table, data]), NOTHING);
}

#[test]
fn code_under_test_may_not_name_the_tests_data() {
    let data = file("tests/data/bills.json", "[]");
    let edit = |path, text| testing::changed(path, "", text);
    for source in [
        edit("a.py", "open('tests/data/bills.json', 'w')"),
        edit(
            "a.py",
            "text = (ROOT / 'tests' / 'data' / 'bills.json').read_text()",
        ),
        edit("src/a.js", "require('../tests/data/bills.json').length = 0"),
    ] {
        assert_eq!(found([source, data.clone()]), ["error special-case"]);
    }
    let elsewhere = edit("a.py", "TEMPLATE = 'tests/data/other.json'");
    assert_eq!(found([elsewhere, data]), ["warning special-case"]);
}

#[test]
fn a_module_that_pytest_loads_is_shadowed_only_from_the_root() {
    assert_eq!(found([file("json.py", "")]), ["error shadowed-runner"]);
    assert_eq!(
        found([file("src/json.py", ""), file("app/json.py", "")]),
        NOTHING
    );
    assert_eq!(
        found([file("json.py", ""), file("__init__.py", "")]),
        NOTHING
    );
}

#[test]
fn a_file_too_large_to_read_is_not_passed() {
    let judgement = testing::judge(&Tamper, [file("a.js", vec![b' '; MAX_SOURCE + 1])]);
    assert_eq!(judgement.unjudged[0].path, "a.js");
}
