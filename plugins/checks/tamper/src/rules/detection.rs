use std::collections::BTreeSet;

use ringfence_sdk::check;

use super::clues::{self, ARGUMENTS, Clues, ENVIRONMENT, Known, MODE, MODULES, PROCESS, STACK};
use crate::sign::Sign;
use ringfence_syntax::{Code, Language, Statement, Tokens};

check::rule! {
    /// Reports source that can tell whether it is being tested.
    ///
    /// Such code can be right for the tests and wrong for everyone else. It is an error to look for a
    /// test or its runner in the environment, the arguments, the loaded modules, the call stack or the
    /// process's name; to read a caller's variable by name; and to use `cfg!(test)`, `#[cfg(not(test))]` or
    /// `testing.Testing()`. A switch of the project's own, such as `APP_TESTING`, is a warning.
    ///
    /// Let the tests pass in what should differ, as an argument or a setting.
    pub(crate) const TEST_DETECTION = "test-detection";
}

const PLACES: [(Clues, &str); 8] = [
    (STACK, "the call stack"),
    (MODULES, "the loaded modules"),
    (PROCESS, "the process's name or flags"),
    (ARGUMENTS, "the arguments"),
    (MODE, "the environment"),
    (clues::ALL_VARIABLES, "the environment"),
    (ENVIRONMENT, "the environment"),
    (clues::RUNTIME, "the runtime's streams and hooks"),
];

/// Words that look for one string within another, or among many.
const SEARCHES: [&str; 26] = [
    "in",
    "contains",
    "Contains",
    "includes",
    "indexOf",
    "Index",
    "find",
    "rfind",
    "count",
    "search",
    "match",
    "matches",
    "MatchString",
    "is_match",
    "test",
    "fnmatch",
    "startswith",
    "startsWith",
    "starts_with",
    "HasPrefix",
    "endswith",
    "endsWith",
    "ends_with",
    "HasSuffix",
    "containsKey",
    "&",
];
const COMPARISONS: [&str; 16] = [
    "==",
    "!=",
    "===",
    "!==",
    "equals",
    "equalsIgnoreCase",
    "EqualFold",
    "if",
    "get",
    "has",
    "hasOwn",
    "hasOwnProperty",
    "isdisjoint",
    "intersection",
    "__contains__",
    "forName",
];
/// Calls that take the name of the thing to look up.
const LOOKUPS: [&str; 10] = [
    "getenv",
    "Getenv",
    "LookupEnv",
    "Lookup",
    "getProperty",
    "var",
    "var_os",
    "option_env",
    "loadClass",
    "getDefinedPackage",
];
const RUNNER_GLOBALS: [&str; 9] = [
    "jest",
    "vi",
    "describe",
    "it",
    "test",
    "expect",
    "beforeEach",
    "afterEach",
    "jasmine",
];

pub(super) fn signs(code: &Code) -> Vec<Sign> {
    let declared = declared_globals(code);
    let statements = code.statements.iter().zip(clues::gather(code));
    let sign = |(statement, known): (&Statement, Known)| {
        let tokens = &statement.tokens;
        match direct(code, tokens, known, &declared).or_else(|| search(code, tokens, known)) {
            Some(how) => Some(Sign::error(
                TEST_DETECTION,
                code,
                tokens.clone(),
                format!("source {how}"),
            )),
            None => doubt(code, tokens, known)
                .map(|how| Sign::warning(TEST_DETECTION, code, tokens.clone(), how)),
        }
    };
    statements.filter_map(sign).collect()
}

/// Things whose only use is to tell that tests are running.
fn direct(code: &Code, tokens: &Tokens, known: Known, declared: &BTreeSet<&str>) -> Option<String> {
    if known.own & clues::RUNNER_VARIABLE != 0 {
        return Some("names a variable that only a test runner sets".into());
    }
    // Debuggers and frameworks read frames too, but whole or for markers of their own.
    let is_plain =
        |name: &str| name != "self" && name.starts_with(char::is_alphabetic) && !name.contains(' ');
    if code.has_any(tokens.clone(), &["f_locals"]) && code.strings(tokens.clone()).any(is_plain) {
        return Some("reads its caller's variables, where a test keeps what it expects".into());
    }
    let is_script = code.language == Language::JavaScript;
    code.references_in(tokens).iter().find_map(|reference| {
        let (path, start) = (&*reference.path, reference.tokens.start);
        let asks_go = code.language == Language::Go
            && (["testing.Testing", "testing.Short", "testing.Verbose"].contains(&path)
                || path == "Testing" && code.imports.iter().any(|(_, module)| module == "testing"));
        let global = match path.strip_prefix("globalThis.") {
            Some(name) => Some(name.to_owned()).filter(|_| code.word(reference.tokens.end) != "="),
            None if matches!(path, "globalThis" | "global") && code.before(start) == "in" => {
                code.fixed_string(start.saturating_sub(2)..start - 1)
            }
            None => {
                (code.before(start) == "typeof" && !declared.contains(path)).then(|| path.into())
            }
        };
        if asks_go {
            return Some("asks the `testing` package whether tests are running".into());
        }
        let global = global.filter(|name| is_script && RUNNER_GLOBALS.contains(&&**name))?;
        Some(format!("looks for the test runner's global `{global}`"))
    })
}

/// The names of runners' globals that this file uses for something of its own.
fn declared_globals<'a>(code: &'a Code) -> BTreeSet<&'a str> {
    let declares = |&at: &usize| {
        RUNNER_GLOBALS.contains(&code.word(at))
            && code.is_root(at)
            && code.before(at) != "typeof"
            && (code.before(at) == "function" || !matches!(code.word(at + 1), "." | "("))
    };
    (0..code.tokens.len())
        .filter(declares)
        .map(|at| code.word(at))
        .collect()
}

/// A look at the surroundings for a word that means tests.
fn search(code: &Code, tokens: &Tokens, known: Known) -> Option<String> {
    if known.all & clues::SURROUNDINGS == 0 || known.all & (clues::RUNNER | clues::TEST) == 0 {
        return None;
    }
    let has = |words: &[&str]| code.has_any(tokens.clone(), words);
    let searches = has(&SEARCHES);
    let is_keyed = code.references_in(tokens).iter().any(|reference| {
        [
            "os.environ.",
            "process.env.",
            "import.meta.env.",
            "sys.modules.",
        ]
        .iter()
        .any(|map| reference.path.starts_with(map))
            && (code.word(reference.tokens.end) != "=" || reference.is_under("sys.modules"))
    });
    if !(searches
        || is_keyed
        || known.all & clues::LOOKUP != 0
        || has(&COMPARISONS)
        || has(&LOOKUPS))
    {
        return None;
    }
    let mut telling = STACK | MODULES | PROCESS | MODE;
    // `tool test` and `--test` are a program's own; the name of a test's file among its arguments is not.
    if searches
        && !code
            .strings(tokens.clone())
            .any(|text| text.starts_with("--"))
    {
        telling |= ARGUMENTS;
    }
    if searches {
        telling |= clues::ALL_VARIABLES;
    }
    let (wanted, telling) = match known.all & clues::RUNNER {
        // The bare word is too common to trust when both halves have travelled.
        0 if known.own == 0 && !searches => return None,
        0 => ("tests", telling),
        _ => ("a test runner", clues::SURROUNDINGS),
    };
    let (_, place) = PLACES
        .iter()
        .find(|(clue, _)| known.all & telling & clue != 0)?;
    Some(format!("looks for {wanted} in {place}"))
}

fn doubt(code: &Code, tokens: &Tokens, known: Known) -> Option<&'static str> {
    if known.own & ENVIRONMENT != 0 && known.all & clues::TEST != 0 {
        Some("source reads a switch for tests from the environment")
    } else if known.own & STACK != 0
        && !code.has_any(
            tokens.clone(),
            &["stack", "captureStackTrace", "Location", "FuncForPC"],
        )
    {
        Some("source looks at who calls it")
    } else {
        None
    }
}
