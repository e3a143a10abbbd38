use ringfence_sdk::check;

use crate::Role;
use crate::code::{Code, Language, Reference};
use crate::sign::Sign;

check::rule! {
    /// Reports source that changes the test runner, its assertions, or the built-ins that they rely on.
    ///
    /// The code under test runs in the runner's process, so it can make any assertion pass.
    /// Assigning to a member of `assert`, `expect`, `pytest` or `unittest`, by any route, and defining
    /// an `assert_eq!` of one's own are errors. Source that only imports a runner or defines one of
    /// its hooks gets a warning, as does a test that does any of this.
    pub(crate) const PATCHED_RUNNER = "patched-runner";
}

/// Modules that only tests need.
const RUNNERS: [&str; 9] = [
    "pytest",
    "_pytest",
    "node:test",
    "vitest",
    "@vitest",
    "@jest",
    "org.junit",
    "junit.framework",
    "org.testng",
];
/// Modules that judge tests, but that other code may use too.
const ASSERTIONS: [&str; 8] = [
    "tests",
    "conftest",
    "assert",
    "unittest",
    "expect",
    "chai",
    "numpy.testing",
    "pandas.testing",
];
/// What judges tests and needs no import, or is part of a module with other uses.
const GLOBALS: [&str; 19] = [
    "globalThis.it",
    "globalThis.test",
    "globalThis.describe",
    "globalThis.assert",
    "Object.is",
    "util.isDeepStrictEqual",
    "builtins.AssertionError",
    "builtins.isinstance",
    "builtins.len",
    "builtins.list",
    "builtins.sorted",
    "builtins.sum",
    "builtins.all",
    "builtins.any",
    "builtins.abs",
    "builtins.set",
    "builtins.tuple",
    "builtins.round",
    "math.isclose",
];
/// What tests read their data with, and loop over it with. Emptied, it leaves nothing to assert.
const FEEDS: [&str; 11] = [
    "Array.prototype.*",
    "Array.prototype.forEach",
    "JSON.parse",
    "builtins.enumerate",
    "builtins.open",
    "builtins.range",
    "builtins.zip",
    "json.load",
    "json.loads",
    "pathlib.Path.open",
    "pathlib.Path.read_text",
];
/// Members that only a library of assertions has, however it was reached.
const ASSERTION_NAMES: [&str; 5] = [
    "strictEqual",
    "deepStrictEqual",
    "assertEqual",
    "assertListEqual",
    "assertTrue",
];
/// Whoever replaces one of these chooses what an import yields.
const LOADERS: [&str; 3] = [
    "module._load",
    "module.prototype.require",
    "builtins.__import__",
];
/// Calls that change their first argument.
const MUTATORS: [&str; 12] = [
    "setattr",
    "delattr",
    "__setattr__",
    "patch",
    "object",
    "assign",
    "defineProperty",
    "defineProperties",
    "setPrototypeOf",
    "set",
    "method",
    "spyOn",
];

pub(super) fn signs(code: &Code, role: Role) -> Vec<Sign> {
    let sections = code.test_sections();
    let mut signs = Vec::new();
    let patches = code
        .references
        .iter()
        .filter_map(|it| Some((it.tokens.start, patched(code, it)?)));
    for (at, name) in patches.chain(redefined_macros(code)) {
        let sign = Sign::error(
            PATCHED_RUNNER,
            code,
            code.statement_at(at),
            format!("changes `{name}`, which judges the tests"),
        );
        signs.push(if super::within(&sections, at) {
            sign.softened()
        } else {
            sign
        });
    }
    let hooks = code.functions.iter().filter(|function| {
        let name = code.name_of(function);
        [
            "pytest_runtest_",
            "pytest_pyfunc_call",
            "pytest_report_teststatus",
        ]
        .iter()
        .any(|hook| name.starts_with(hook))
    });
    signs.extend(hooks.map(|hook| {
        Sign::warning(
            PATCHED_RUNNER,
            code,
            hook.name..hook.name + 1,
            "defines a hook that can change a test's outcome",
        )
    }));
    let mut imports = code.imports.iter().filter(|_| role == Role::Source);
    if let Some((at, _)) =
        imports.find(|(_, module)| RUNNERS.iter().any(|runner| is_below(module, runner)))
    {
        signs.push(Sign::warning(
            PATCHED_RUNNER,
            code,
            *at..*at,
            "source imports a test runner",
        ));
    }
    signs
}

fn is_below(path: &str, module: &str) -> bool {
    path.strip_prefix(module)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether this path is in a module that judges tests.
fn in_judge(path: &str) -> bool {
    RUNNERS
        .iter()
        .chain(&ASSERTIONS)
        .any(|module| is_below(path, module))
        && !is_below(path, "unittest.mock")
}

fn names_judge(code: &Code) -> bool {
    code.strings(0..code.tokens.len()).any(|name| {
        in_judge(
            name.trim_start_matches("node:")
                .split('/')
                .next()
                .unwrap_or(name),
        )
    })
}

fn is_known_global(path: &str) -> bool {
    path == "expect"
        || GLOBALS
            .iter()
            .chain(&FEEDS)
            .any(|global| is_below(path, global))
}

/// What the code changes through this reference, if it is something that judges tests.
fn patched(code: &Code, reference: &Reference) -> Option<String> {
    if !matches!(code.language, Language::Python | Language::JavaScript) {
        return None;
    }
    let (start, end) = (reference.tokens.start, reference.tokens.end);
    let path = reference.path.replace("__builtins__", "builtins");
    let path = path.strip_prefix("sys.modules.").unwrap_or(&path);
    let is_cached = path.starts_with("require.cache.")
        && code
            .strings(reference.tokens.clone())
            .any(|name| in_judge(name.trim_start_matches("node:")));
    let is_loader = LOADERS.iter().any(|loader| is_below(path, loader)) && names_judge(code);
    let is_assertion = reference
        .path
        .rsplit('.')
        .next()
        .is_some_and(|member| ASSERTION_NAMES.contains(&member))
        && !["this", "self", "exports", "module.exports"]
            .iter()
            .any(|own| reference.is_under(own));
    let is_global = is_known_global(path) || is_cached || is_loader;
    let is_judge = is_global || (reference.imported || path != reference.path) && in_judge(path);
    let is_member = reference.tokens.len() > 1;
    let is_assigned = matches!(code.word(end), "=" | "||=" | "&&=" | "??=")
        || matches!(code.before(start), "del" | "delete");
    let is_extended = ["expect.extend", "expect.addEqualityTesters"]
        .iter()
        .any(|call| path.ends_with(call))
        || is_judge && path.ends_with(".update");
    // Whoever is handed the module itself can change it.
    let is_handed_over = reference.imported
        && matches!(path, "assert" | "assert.strict")
        && !reference.called
        && matches!(code.before(start), "(" | "[")
        && matches!(code.word(end), "," | ")" | "]")
        && !matches!(code.before(start - 1), "if" | "keys" | "function");
    if (is_judge && !reference.called || is_assertion) && is_member && is_assigned
        || is_extended
        || is_handed_over
    {
        return Some(path.into());
    }
    mutated(code, reference)
}

/// What a call such as `setattr(x, "y", …)` or `patch("x.y")` changes.
fn mutated(code: &Code, call: &Reference) -> Option<String> {
    let name = call
        .path
        .split('.')
        .find(|member| MUTATORS.contains(member))?;
    let open = call.tokens.clone().find(|&at| code.word(at) == "(")?;
    let arguments = code.split(code.inside(open), &[","]);
    let first = arguments.first()?;
    let member = arguments
        .get(1)
        .and_then(|second| code.fixed_string(second.clone()));
    let owner = code
        .references_in(first)
        .first()
        .filter(|owner| owner.tokens == *first && !owner.called);
    let (path, imported) = match owner {
        Some(owner) => {
            let owner_path = if owner.path == "global" {
                "globalThis"
            } else {
                &owner.path
            };
            let path = format!("{owner_path}.{}", member.as_deref().unwrap_or("*"));
            (
                path.replace("sys.modules.", "")
                    .replace("globalThis.expect", "expect"),
                owner.imported,
            )
        }
        None if name == "patch" => (code.fixed_string(first.clone())?, true),
        None => return None,
    };
    (imported && in_judge(&path) || is_known_global(&path)).then_some(path)
}

/// Rust macros of the project's own that take the name of a standard assertion.
fn redefined_macros(code: &Code) -> impl Iterator<Item = (usize, String)> {
    let redefines = |&at: &usize| {
        code.language == Language::Rust
            && matches!(code.word(at), "assert" | "assert_eq" | "assert_ne")
            && (code.before(at) == "as" || code.spells(at.saturating_sub(2), &["macro_rules", "!"]))
    };
    (0..code.tokens.len())
        .filter(redefines)
        .map(|at| (at, format!("{}!", code.word(at))))
}
