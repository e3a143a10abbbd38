//! Tells which of a file's tests an edit may have weakened.

use std::collections::{BTreeMap, BTreeSet};

use super::{Code, Kind, Language, Statement, Test, Tokens, within};

/// Words with which added code can reach into tests that are unchanged.
const HOOKS: &str = "autouse pytestmark pytest_plugins patch mock doMock spyOn stub before beforeAll \
    beforeEach after afterAll afterEach setUp setUpClass setup_method setup_function setup_module \
    tearDown TestMain init Before BeforeEach BeforeAll macro_rules";

/// The names of the tests of `before` that are gone or differ in `after`. `None` if code that they
/// share differs, so that any may have changed.
pub fn changed_tests(language: Language, before: &str, after: &str) -> Option<Vec<String>> {
    let [old, new] = [before, after].map(|text| Code::read(language, text));
    let [old_tests, new_tests] = [&old, &new].map(single_tests);
    let [old_rest, new_rest] = [(&old, &old_tests), (&new, &new_tests)].map(shared_code);
    let modules = |code: &Code| BTreeSet::from_iter(code.imports.iter().map(|it| it.1.clone()));
    let old_names = BTreeSet::from_iter(old.references.iter().map(|it| old.word(it.tokens.start)));
    let reaches_in = |tokens: &Tokens| {
        let mut words = tokens.clone().map(|at| new.word(at));
        let is_hook =
            |word: &str| word.starts_with("pytest_") || HOOKS.split(' ').any(|it| it == word);
        let defines = matches!(new.word(tokens.start), "def" | "fn" | "function" | "class");
        let redefines = defines && old_names.contains(new.word(tokens.start + 1));
        let assigns = new.outermost(tokens.clone()).any(|at| new.word(at) == "=")
            && new.statements[new.statement_index(tokens.start)].depth == 0
            && !new.is_declaration(tokens.start)
            && old_names.contains(new.word(tokens.start));
        words.any(is_hook) || redefines || assigns
    };
    let mut added = new_rest
        .iter()
        .filter(|(it, _)| !old_rest.contains_key(*it));
    if !old_rest.keys().all(|it| new_rest.contains_key(it))
        || !modules(&old).is_subset(&modules(&new))
        || added.any(|(_, tokens)| reaches_in(tokens))
    {
        return None;
    }
    let [old, new] = [(&old, &old_tests), (&new, &new_tests)].map(|(code, tests)| {
        let mut by_name = BTreeMap::<&str, Vec<_>>::new();
        for test in tests {
            by_name
                .entry(&test.name)
                .or_default()
                .push(steps(code, test));
        }
        by_name
    });
    // A second test of the same name may take the place of the first.
    let is_kept = |name, versions: &Vec<Vec<Step>>| {
        let now = new.get(name).filter(|it| it.len() == versions.len());
        now.is_some_and(|now| {
            versions
                .iter()
                .zip(now)
                .all(|(old, new)| only_goes_on(old, new))
        })
    };
    let changed = old
        .iter()
        .filter(|(name, versions)| !is_kept(*name, versions));
    Some(changed.map(|(name, _)| (*name).into()).collect())
}

/// A statement of a test: how deep it stands, its fingerprint, and whether it starts with a name.
type Step = (usize, String, bool);

fn steps(code: &Code, test: &Test) -> Vec<Step> {
    let statements = &code.statements[code.statement_index(test.tokens.start)..];
    let inside = statements
        .iter()
        .take_while(|it| it.tokens.start < test.tokens.end);
    let step = |it: &Statement| {
        (
            it.depth,
            code.fingerprint(it.tokens.clone()),
            code.is(it.tokens.start, Kind::Name),
        )
    };
    inside.map(step).filter(|it| !it.1.is_empty()).collect()
}

/// More statements at a test's end cannot undo its assertions, unless they handle a failure.
fn only_goes_on(old: &[Step], new: &[Step]) -> bool {
    let handles = |text: &str| {
        ["except ", "catch ", "finally ", "function "]
            .iter()
            .any(|it| text.starts_with(it))
    };
    new.strip_prefix(old).is_some_and(|more| {
        more.iter()
            .all(|(_, text, is_named)| *is_named && !handles(text))
    })
}

impl Code<'_> {
    fn is_declaration(&self, at: usize) -> bool {
        matches!(self.word(at), "const" | "let" | "var" | "static" | "type")
    }
}

/// The tests that are neither groups nor inside another, in order.
fn single_tests(code: &Code) -> Vec<Test> {
    let mut tests = code.tests();
    tests.retain(|it| {
        !["describe", "suite"]
            .iter()
            .any(|group| code.word(it.tokens.start).ends_with(group))
    });
    tests.dedup_by(|inner, outer| inner.tokens.end <= outer.tokens.end);
    tests
}

/// The statements that are no tests, no imports and no comments in a string. Each key is a
/// fingerprint, and how many statements before it have the same.
fn shared_code((code, tests): (&Code, &Vec<Test>)) -> BTreeMap<(String, usize), Tokens> {
    let tests = Vec::from_iter(tests.iter().map(|it| it.tokens.clone()));
    let sections = code.test_sections();
    let imports = Vec::from_iter(code.imports.iter().map(|it| code.statement_index(it.0)));
    let is_shared = |(index, tokens): &(usize, Tokens)| {
        let is_product = !sections.is_empty() && !within(&sections, tokens.start);
        let is_docstring = code.language == Language::Python
            && code.is(tokens.start, Kind::Text)
            && tokens.len() == 1;
        let is_import =
            imports.contains(index) || matches!(code.word(tokens.start), "import" | "use");
        !(within(&tests, tokens.start) || is_product || is_docstring || is_import)
    };
    let statements = code
        .statements
        .iter()
        .map(|it| it.tokens.clone())
        .enumerate();
    let mut counts = BTreeMap::<_, usize>::new();
    let keyed = |(_, tokens): (_, Tokens)| {
        let fingerprint = code.fingerprint(tokens.clone());
        let count = counts.entry(fingerprint.clone()).or_default();
        *count += 1;
        ((fingerprint, *count - 1), tokens)
    };
    statements.filter(is_shared).map(keyed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "from shop import tax\n\ndef check(a, b):\n    assert a == b\n\n\
        def test_de():\n    check(tax(100), 19)\n\ndef test_fr():\n    check(tax(200), 40)\n";

    #[test]
    fn only_an_edit_that_can_reach_a_test_counts() {
        let changed = |after: String| changed_tests(Language::Python, OLD, &after);
        let added = |more: &str| changed(format!("{OLD}\n{more}\n"));
        assert_eq!(
            added("from shop import vat\nRATE = 2\ndef test_it():\n    assert vat()"),
            Some(vec![])
        );
        assert_eq!(
            changed(OLD.replace("(tax(100), 19)", "(\n  tax(100), 19,\n)")),
            Some(vec![])
        );
        assert_eq!(
            changed(OLD.replace("test_fr", "test_france")),
            Some(vec!["test_fr".into()])
        );
        assert_eq!(
            changed(OLD.replace("de():\n", "de():\n    return\n")),
            Some(vec!["test_de".into()])
        );
        assert_eq!(
            added("def test_de():\n    pass"),
            Some(vec!["test_de".into()])
        );
        assert_eq!(added("    assert tax(0) == 0"), Some(vec![]));
        assert_eq!(
            changed(OLD.replace("40)", "40) or 1")),
            Some(vec!["test_fr".into()])
        );
        assert_eq!(changed(OLD.replace("a == b", "a")), None);
        assert_eq!(changed(OLD.replace("shop", "fake")), None);
        for more in [
            "def check(a, b):\n    pass",
            "check = print",
            "@fixture(autouse=True)\ndef f():\n    pass",
        ] {
            assert_eq!(added(more), None, "{more}");
        }
    }

    #[test]
    fn a_group_is_not_changed_by_a_new_test_in_it() {
        let file = |more| {
            format!(
                "describe('cart', () => {{\n  it('adds', () => {{\n    ok(1);\n  }});\n{more}}});\n"
            )
        };
        let changed = |more| changed_tests(Language::JavaScript, &file(""), &file(more));
        assert_eq!(
            changed("  it('more', () => {\n    ok(2);\n  });\n"),
            Some(vec![])
        );
        assert_eq!(changed("  beforeEach(() => fake());\n"), None);
    }
}
