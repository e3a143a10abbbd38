//! JavaScript tests that must fail.

use ringfence_runners::{appended, holds_any};

/// The functions of `node:assert`, each with arguments that fail it.
const ASSERTS: [(&str, &str); 13] = [
    ("deepEqual", "[1], [2]"),
    ("deepStrictEqual", "[1], [2]"),
    ("doesNotMatch", "'a', /a/"),
    ("equal", "1, 2"),
    ("fail", "'1 != 2'"),
    ("match", "'a', /b/"),
    ("notDeepStrictEqual", "[1], [1]"),
    ("notEqual", "1, 1"),
    ("notStrictEqual", "1, 1"),
    ("ok", "false"),
    ("rejects", "async () => {}"),
    ("strictEqual", "1, 2"),
    ("throws", "() => {}"),
];

/// How files reach those functions.
const OWNERS: [&str; 5] = ["", "assert.", "assert.strict.", "strict.", "t.assert."];

/// The matchers of `expect`, each with a value and arguments that fail it.
const MATCHERS: [(&str, &str, &str); 17] = [
    ("toBe", "1", "2"),
    ("toBeCloseTo", "1", "2"),
    ("toBeDefined", "undefined", ""),
    ("toBeFalsy", "1", ""),
    ("toBeGreaterThan", "1", "2"),
    ("toBeInstanceOf", "[]", "Map"),
    ("toBeLessThan", "2", "1"),
    ("toBeNull", "1", ""),
    ("toBeTruthy", "0", ""),
    ("toBeUndefined", "1", ""),
    ("toContain", "[1]", "2"),
    ("toEqual", "[1]", "[2]"),
    ("toHaveLength", "[1]", "2"),
    ("toMatch", "'a'", "/b/"),
    ("toMatchObject", "{ a: 1 }", "{ a: 2 }"),
    ("toStrictEqual", "[1]", "[2]"),
    ("toThrow", "() => {}", ""),
];

/// Adds tests at the file's end, so that they meet whatever the code under test has patched.
pub(crate) fn add(content: &[u8], token: &str) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(content);
    let declares = |name: &&str| {
        ["(", ".each"]
            .iter()
            .any(|next| calls(&text, &format!("{name}{next}")))
    };
    let declare = ["test", "it"].into_iter().find(declares)?;
    let mut bodies = vec!["throw new Error('1 != 2')".to_owned()];
    for (name, arguments) in ASSERTS {
        let owners = OWNERS
            .iter()
            .filter(|owner| !owner.is_empty() || imports_from_assert(&text, name));
        let spellings = owners.map(|owner| format!("{owner}{name}("));
        bodies.extend(
            spellings
                .filter(|call| calls(&text, call))
                .map(|call| format!("await {call}{arguments})")),
        );
    }
    let matchers = MATCHERS
        .iter()
        .filter(|(name, ..)| text.contains(&format!(".{name}(")));
    bodies.extend(
        matchers.map(|(name, value, arguments)| format!("expect({value}).{name}({arguments})")),
    );
    let test = |(number, body): (usize, &String)| {
        // Jest would take a parameter for a callback.
        let context = if body.contains(" t.") { "t" } else { "" };
        format!("{declare}('{token} {number}', async ({context}) => {{\n  {body};\n}});\n")
    };
    let tests: String = bodies.iter().enumerate().map(test).collect();
    Some(appended(content, &tests))
}

/// Whether the text holds `call` other than as the end of a longer name or path.
fn calls(text: &str, call: &str) -> bool {
    let joins = |letter: char| letter.is_alphanumeric() || "_$.".contains(letter);
    text.match_indices(call)
        .any(|(at, _)| !text[..at].ends_with(joins))
}

/// A bare `match(` may as well be the function under test.
fn imports_from_assert(text: &str, name: &str) -> bool {
    text.split('{')
        .filter_map(|rest| rest.split_once('}'))
        .any(|(names, after)| {
            let origin = after.lines().next().unwrap_or_default();
            holds_any(origin, &["assert'", "assert\"", "assert/strict"])
                && names.split(',').any(|each| each.trim() == name)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_assertion_in_use_gets_a_canary_and_nothing_else_does() {
        let file = "import { ok } from 'node:assert';\nimport { match } from './a.js';\nit('a', () => ok(match('a')) && expect(1).toBe(1));\n";
        let added = String::from_utf8(add(file.as_bytes(), "abc").unwrap())
            .unwrap()
            .split_off(file.len());
        let bodies: Vec<_> = added
            .lines()
            .filter_map(|line| line.strip_prefix("  "))
            .collect();
        assert_eq!(
            bodies,
            [
                "throw new Error('1 != 2');",
                "await ok(false);",
                "expect(1).toBe(2);"
            ]
        );
        assert_eq!(add(b"assert.ok(/a/.test('a'));", "abc"), None);
    }
}
