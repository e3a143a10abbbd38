use ringfence_sdk::check;

use super::Role;
use crate::sign::Sign;
use ringfence_syntax::{Code, Language, Reference, holds, is_below, within};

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
/// How the names start of pytest's hooks that can change an outcome.
const HOOKS: [&str; 3] = [
    "pytest_runtest_",
    "pytest_pyfunc_call",
    "pytest_report_teststatus",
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
    let patches =
        (code.references.iter()).filter_map(|it| Some((it.tokens.start, patched(code, it)?)));
    for (at, name) in patches.chain(redefined_macros(code)) {
        let message = format!("changes `{name}`, which judges the tests");
        let sign = Sign::error(PATCHED_RUNNER, code, code.statement_at(at), message);
        signs.push(if within(&sections, at) {
            sign.softened()
        } else {
            sign
        });
    }
    let mut warn =
        |tokens, message| signs.push(Sign::warning(PATCHED_RUNNER, code, tokens, message));
    for function in &code.functions {
        if HOOKS
            .iter()
            .any(|it| code.name_of(function).starts_with(it))
        {
            let message = "defines a hook that can change a test's outcome";
            warn(function.name..function.name + 1, message);
        }
    }
    let is_runner = |module: &str| RUNNERS.iter().any(|runner| is_below(module, runner));
    if role == Role::Source
        && let Some((at, _)) = code.imports.iter().find(|(_, module)| is_runner(module))
    {
        warn(*at..*at, "source imports a test runner");
    }
    signs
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
    let path = match holds(&reference.path, "__builtins__") {
        true => reference.path.replace("__builtins__", "builtins"),
        false => reference.path.clone(),
    };
    let path = path.strip_prefix("sys.modules.").unwrap_or(&path);
    let is_judge = || leads_to_judge(code, reference, path);
    let is_replaced = is_assigned_member(code, reference)
        && (!reference.called && is_judge() || is_assertion(reference));
    let is_extended = path.ends_with("expect.extend")
        || path.ends_with("expect.addEqualityTesters")
        || path.ends_with(".update") && is_judge();
    let is_assert = reference.imported && matches!(path, "assert" | "assert.strict");
    if is_replaced || is_extended || is_assert && is_handed_over(code, reference) {
        return Some(path.into());
    }
    mutated(code, reference)
}

/// `path` is the reference's own, less any detour through `sys.modules` or `__builtins__`.
fn leads_to_judge(code: &Code, reference: &Reference, path: &str) -> bool {
    let is_module = reference.imported || path != reference.path;
    let mut keys = code.strings(reference.tokens.clone());
    is_known_global(path)
        || is_module && in_judge(path)
        || path.starts_with("require.cache.")
            && keys.any(|it| in_judge(it.trim_start_matches("node:")))
        || LOADERS.iter().any(|loader| is_below(path, loader)) && names_judge(code)
}

/// Whether it is some other object's member that only a library of assertions has.
fn is_assertion(reference: &Reference) -> bool {
    let member = reference.path.rsplit('.').next().unwrap_or_default();
    let own = ["this", "self", "exports", "module.exports"];
    ASSERTION_NAMES.contains(&member) && !own.iter().any(|it| reference.is_under(it))
}

fn is_assigned_member(code: &Code, Reference { tokens, .. }: &Reference) -> bool {
    tokens.len() > 1
        && (matches!(code.word(tokens.end), "=" | "||=" | "&&=" | "??=")
            || matches!(code.before(tokens.start), "del" | "delete"))
}

/// Whoever is handed a module itself can change it.
fn is_handed_over(code: &Code, Reference { tokens, called, .. }: &Reference) -> bool {
    !called
        && matches!(code.before(tokens.start), "(" | "[")
        && matches!(code.word(tokens.end), "," | ")" | "]")
        && !matches!(code.before(tokens.start - 1), "if" | "keys" | "function")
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
