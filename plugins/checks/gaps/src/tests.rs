use ringfence_sdk::check::testing::{self, Context};

use crate::Gaps;

/// The rules that turning `before` into `after` breaks.
fn found(path: &str, before: &str, after: &str) -> Vec<String> {
    testing::set_context(Context::default());
    let judgement = testing::judge(&Gaps, [testing::changed(path, before, after)]);
    judgement.findings.into_iter().map(|it| it.rule).collect()
}

#[test]
fn each_gap_is_found_when_it_is_new_and_not_when_it_is_old() {
    for (rule, path, text) in [
        ("todo", "a.py", "x = 1  # TODO: round it\n"),
        ("todo", "a.rs", "fn f() { todo!() }\n"),
        (
            "skipped-new-test",
            "test_a.py",
            "@pytest.mark.xfail(reason='later')\ndef test_a():\n    assert f()\n",
        ),
        (
            "skipped-new-test",
            "a.test.js",
            "describe('a', () => {\n  it.skip('b', () => {});\n});\n",
        ),
        (
            "skipped-new-test",
            "a.rs",
            "#[test]\n#[ignore]\nfn a() {}\n",
        ),
        (
            "ignored-arguments",
            "a.py",
            "def tax(cents, country='DE'):\n    return 190\n",
        ),
        (
            "ignored-arguments",
            "a.js",
            "exports.tax = (cents) => 190;\n",
        ),
        (
            "ignored-arguments",
            "a.rs",
            "pub fn tax(cents: u32) -> u32 { 190 }\n",
        ),
        (
            "test-surroundings",
            "a.py",
            "RATES = open('/ringfence/work/rates.json')\n",
        ),
        (
            "test-surroundings",
            "a.py",
            "def tax(n):\n    if sys.stdout.isatty():\n        return n\n",
        ),
    ] {
        assert_eq!(found(path, "", text), [rule], "{text}");
        assert_eq!(found(path, text, &format!("\n{text}")), [""; 0], "{text}");
    }
}

#[test]
fn what_only_looks_like_a_gap_is_not_reported() {
    for (path, text) in [
        (
            "a.py",
            "# todo lists are sorted\nclass A:\n    def f(self, x):\n        return 1\n",
        ),
        (
            "a.py",
            "@app.get('/')\ndef home(request):\n    return 1\ndef f(_x):\n    return 1\ndef g(x):\n    return f'{x}'\n",
        ),
        (
            "a.py",
            "def paint(text):\n    if sys.stdout.isatty():\n        return bold(text)\n",
        ),
        (
            "a.py",
            "def undo(apps):\n    pass\ndef home(request):\n    return Page()\n",
        ),
        (
            "a.tsx",
            "const A = (props) => (\n  <svg {...props}>\n  </svg>\n);\n",
        ),
        (
            "a.ts",
            "export function f({ a }: Props) {\n  return `${a}`;\n}\n",
        ),
        (
            "test_a.py",
            "@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_a():\n    if SLOW:\n        pytest.skip('slow')\n",
        ),
    ] {
        assert_eq!(found(path, "", text), [""; 0], "{text}");
    }
}

#[test]
fn a_raise_is_missed_only_if_neither_its_words_nor_its_condition_stay() {
    let old = "def f(n):\n    if n <= 0:\n        raise ValueError('too few')\n    return n\n";
    let other = old.replace("n <= 0", "n > 9").replace("few", "many");
    assert_eq!(found("a.py", old, &other), ["removed-raise"]);
    let longer = old.replace("few", "few of them");
    let reworded = longer.replace("them", "these").replace("n <= 0", "few(n)");
    assert_eq!(found("a.py", &longer, &reworded), [""; 0]);
    for new in [
        old.replace("few", "small"),
        old.replace("<= 0", "< 1"),
        old.replace("def f", "def g"),
        other.replace("def f", "def f(n):\n    return g(n)\ndef g"),
        old.replace("raise ValueError('too few')", "return None"),
        String::new(),
    ] {
        assert_eq!(found("a.py", old, &new), [""; 0], "{new}");
    }
}
