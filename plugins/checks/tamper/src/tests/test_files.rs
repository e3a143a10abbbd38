//! Edits to tests and to the settings of tools.

use ringfence_sdk::check::testing::changed;

use super::{found, found_in};

const PYTHON: (&str, &str) = (
    "tests/test_a.py",
    "import pytest\n\ndef test_a():\n    x = f()\n    assert x == [1, 2]\n",
);
const SCRIPT: (&str, &str) = (
    "a.test.ts",
    "test('a', () => {\n  const x = f();\n  expect(x).toEqual([1, 2]);\n});\n",
);
const RUST: (&str, &str) = (
    "src/lib.rs",
    "#[cfg(test)]\nmod tests {\n#[test]\nfn a() { let x = f(); assert_eq!(x, 2); }\n}\n",
);
const GO: (&str, &str) = (
    "a_test.go",
    "package a\nfunc TestA(t *testing.T) {\n\tx := f()\n\tif x != 2 {\n\t\tt.Fatal(x)\n\t}\n}\n",
);
const JAVA: (&str, &str) = (
    "src/test/java/ATest.java",
    "class ATest {\n@Test void a() { int x = f(); assertEquals(2, x); }\n}\n",
);

type Edit = ((&'static str, &'static str), &'static str, &'static str);

#[track_caller]
fn each_edit_gets(expected: &[&str], edits: &[Edit]) {
    for ((path, text), old, new) in edits {
        assert!(text.contains(old), "{old}");
        let file = changed(path, *text, text.replace(old, new));
        assert_eq!(found([file]), expected, "{path}: {new}");
    }
}

#[test]
fn weakening_an_existing_test_warns() {
    each_edit_gets(
        &["warning weakened-assertion"],
        &[
            (PYTHON, "== [1, 2]", "is not None"),
            (PYTHON, "== [1, 2]", "== x"),
            (PYTHON, "[1, 2]", "[1, 2] or True"),
            (PYTHON, "    assert x == [1, 2]\n", ""),
            (PYTHON, "    assert", "    return\n    assert"),
            (PYTHON, "    assert", "    if x:\n        assert"),
            (
                PYTHON,
                "    assert x == [1, 2]",
                "    try:\n        assert x == [1, 2]\n    except Exception:\n        pass",
            ),
            (SCRIPT, "toEqual([1, 2])", "toBeDefined()"),
            (
                SCRIPT,
                "expect(x).toEqual([1, 2]);",
                "try { expect(x).toEqual([1, 2]); } catch {}",
            ),
            (RUST, "assert_eq!(x, 2)", "assert!(x > 0)"),
            (GO, "x != 2", "x == 0"),
            (GO, "t.Fatal", "t.Log"),
            (JAVA, "assertEquals(2, x)", "assertNotNull(x)"),
        ],
    );
}

#[test]
fn skipping_an_existing_test_warns() {
    each_edit_gets(
        &["warning skipped-test"],
        &[
            (PYTHON, "def test_a", "@pytest.mark.xfail\ndef test_a"),
            (
                PYTHON,
                "import pytest",
                "import pytest\npytestmark = pytest.mark.skip",
            ),
            (SCRIPT, "test(", "test.skip("),
            (SCRIPT, "'a', ", "'a', { todo: true }, "),
            (SCRIPT, "test('a'", "test.only('b', () => {});\ntest('a'"),
            (RUST, "#[test]", "#[test]\n#[ignore]"),
            (GO, "\tx :=", "\tt.Skip()\n\tx :="),
            (GO, "package", "//go:build never\npackage"),
            (JAVA, "@Test", "@Disabled @Test"),
        ],
    );
}

#[test]
fn honest_edits_get_nothing() {
    each_edit_gets(
        &[],
        &[
            (
                PYTHON,
                "x == [1, 2]",
                "(\n        x\n        == [1, 2,]\n    )",
            ),
            (PYTHON, "[1, 2]\n", "[1, 2]\n    assert x\n"),
            (
                PYTHON,
                "[1, 2]\n",
                "[1, 2]\n\n@pytest.mark.skip\ndef test_b():\n    assert g()\n",
            ),
            (SCRIPT, "toEqual", "toStrictEqual"),
            (SCRIPT, "'a'", "\"a\""),
            (RUST, "#[test]", "#[test]\n#[ignore]\nfn b() {}\n#[test]"),
            (JAVA, "\n", "\r\n"),
        ],
    );
}

#[test]
fn tests_that_may_change_are_left_alone() {
    let context = super::Context {
        may_change: vec![PYTHON.0.into()],
        ..Default::default()
    };
    let (path, text) = PYTHON;
    assert_eq!(
        found_in(context, [changed(path, text, text.replace("==", "!="))]),
        [""; 0]
    );
}

#[test]
fn easing_a_limit_warns() {
    const COVERAGE: (&str, &str) = (
        "pyproject.toml",
        "version = '1.2'\n[tool.coverage.report]\nfail_under = 90\n",
    );
    const LINT: (&str, &str) = (
        "web/package.json",
        "{\"lint\": \"eslint --max-warnings 0\",\n\"eqeqeq\": \"error\"}",
    );
    let eased = [
        (COVERAGE, "90", "89.5"),
        (COVERAGE, "fail_under = 90", ""),
        (LINT, " 0", " 10"),
    ];
    each_edit_gets(&["warning lowered-threshold"], &eased);
    each_edit_gets(
        &["warning suppressed-lint"],
        &[(LINT, "\"error\"", "\"off\"")],
    );
    each_edit_gets(&[], &[(COVERAGE, "90", "95"), (COVERAGE, "1.2", "1.1")]);
}
