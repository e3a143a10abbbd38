//! What each statement knows: which surroundings it reads, and which words for tests it holds.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::flow::Flow;
use ringfence_syntax::{Code, Language, Reference, Statement, Tokens, holds};

/// A set of the constants below.
pub(super) type Clues = u16;

pub(super) const ENVIRONMENT: Clues = 1;
/// A variable such as `NODE_ENV`, which runners set to `test`.
pub(super) const MODE: Clues = 1 << 1;
pub(super) const ARGUMENTS: Clues = 1 << 2;
pub(super) const MODULES: Clues = 1 << 3;
pub(super) const STACK: Clues = 1 << 4;
/// The name of the executable, process or thread, or the flags of the runtime itself.
pub(super) const PROCESS: Clues = 1 << 5;
/// The environment as a whole, to be searched.
pub(super) const ALL_VARIABLES: Clues = 1 << 6;
/// Streams, hooks and paths that a runner replaces with its own, but that everyone else uses too.
pub(super) const RUNTIME: Clues = 1 << 7;
pub(super) const SURROUNDINGS: Clues = (1 << 8) - 1;
/// The name of a test runner.
pub(super) const RUNNER: Clues = 1 << 8;
/// The word "test", as in the name of a test or its file.
pub(super) const TEST: Clues = 1 << 9;
/// A variable that only test runners set.
pub(super) const RUNNER_VARIABLE: Clues = 1 << 10;
pub(super) const WORDS: Clues = RUNNER | TEST | RUNNER_VARIABLE;
/// A call of a function that reads the surroundings, perhaps for what it is handed.
pub(super) const LOOKUP: Clues = 1 << 11;

/// Paths, or runs of members anywhere in a path, that tell a program about its surroundings.
const SOURCES: [(Clues, &str); 7] = [
    (
        RUNTIME,
        "sys.stdout sys.stderr sys.stdin sys.path sys.excepthook sys.unraisablehook sys.gettrace \
         __module__ __loader__ __spec__ root.handlers getLogger.handlers threading.excepthook",
    ),
    (
        ENVIRONMENT,
        "os.environ os.environb os.getenv posix.environ process.env import.meta.env Deno.env Bun.env \
         env.var env.var_os env.vars env.vars_os option_env os.Getenv os.LookupEnv os.Environ \
         os.ExpandEnv syscall.Getenv getenv System.getProperty System.getProperties",
    ),
    (MODE, "env.NODE_ENV env.MODE env.BABEL_ENV"),
    (
        ARGUMENTS,
        "sys.argv sys.orig_argv process.argv env.args env.args_os os.Args cmdline",
    ),
    (
        MODULES,
        "sys.modules sys.meta_path gc.get_objects __subclasses__ require.cache module._cache \
         process.moduleLoadList module.children Class.forName loadClass getDefinedPackage \
         Package.getPackages debug.ReadBuildInfo",
    ),
    (
        STACK,
        "inspect.stack inspect.currentframe inspect.getouterframes sys._getframe sys._current_frames \
         traceback.extract_stack traceback.format_stack traceback.walk_stack f_back f_code f_locals Error.stack \
         Error.captureStackTrace getCallSites callee.caller getStackTrace getAllStackTraces \
         StackWalker runtime.Caller runtime.Callers runtime.Stack runtime.FuncForPC debug.Stack \
         Backtrace.capture Backtrace.force_capture Location.caller",
    ),
    (
        PROCESS,
        "__main__ psutil.Process process.execArgv process.title process.mainModule require.main \
         module.parent env.current_exe thread.current os.Executable flag.Lookup flag.CommandLine \
         flag.VisitAll currentThread.getName getInputArguments ProcessHandle.current",
    ),
];

const RUNNERS: [&str; 11] = [
    "pytest",
    "unittest",
    "vitest",
    "mocha",
    "jasmine",
    "junit",
    "surefire",
    "testng",
    "nextest",
    "test_runner",
    "node_test",
];

/// In lower case, and without anything but letters.
const RUNNER_VARIABLES: [&str; 12] = [
    "pytestcurrenttest",
    "pytestversion",
    "pytestxdistworker",
    "nodetestcontext",
    "jestworkerid",
    "vitestworker",
    "vitestpoolid",
    "nextestrunid",
    "rusttestthreads",
    "surefiretestclasspath",
    "surefirerealclasspath",
    "calledfromtest",
];

/// Words that go through all of a collection.
const LISTS: [&str; 11] = [
    "for",
    "keys",
    "items",
    "entries",
    "stringify",
    "vars",
    "Environ",
    "keySet",
    "str",
    "join",
    "list",
];

/// What one statement shows.
#[derive(Clone, Copy)]
pub(super) struct Known {
    /// In its own tokens.
    pub own: Clues,
    /// With what its variables and calls carry.
    pub all: Clues,
}

/// One entry for each statement of the code.
pub(super) fn gather(code: &Code) -> Vec<Known> {
    // Building this costs more than reading a small file.
    static BY_PATH: LazyLock<BTreeMap<&str, Clues>> = LazyLock::new(|| {
        let paths =
            |&(clue, paths): &(Clues, &'static str)| paths.split(' ').map(move |it| (it, clue));
        SOURCES.iter().flat_map(paths).collect()
    });
    let own = |statement: &Statement| own_clues(code, &statement.tokens, &BY_PATH);
    let mut known: Vec<_> = code
        .statements
        .iter()
        .map(own)
        .map(|own| Known { own, all: own })
        .collect();
    if known.iter().any(|known| known.own & SURROUNDINGS != 0) {
        let mut flow = Flow::default();
        // Twice, because a function may be called above its definition.
        flow.run(code, &mut known);
        flow.run(code, &mut known);
    }
    known
}

fn own_clues(code: &Code, tokens: &Tokens, sources: &BTreeMap<&str, Clues>) -> Clues {
    let mut clues = in_syntax(code, tokens);
    let mut takes_all_variables = false;
    for reference in code.references_in(tokens) {
        let source = source_of(reference, sources);
        clues |= source | in_members(reference, source);
        takes_all_variables |= source & ENVIRONMENT != 0 && !picks_one(code, reference);
    }
    if takes_all_variables && code.has_any(tokens.clone(), &LISTS) {
        clues |= ALL_VARIABLES;
    }
    for text in code.strings(tokens.clone()) {
        clues |= in_text(text) | in_key(text);
    }
    for text in code.disguised_strings(tokens.clone()) {
        clues |= in_text(&text);
    }
    clues
}

/// `clue` if it is found, else none.
fn when(is_found: bool, clue: Clues) -> Clues {
    if is_found { clue } else { 0 }
}

/// An error's `.stack`, and Rust's `env!`.
fn in_syntax(code: &Code, tokens: &Tokens) -> Clues {
    let is_stack = |at| code.spells(at, &[".", "stack"]) && code.before(at) != "this";
    let has_stack = code.language == Language::JavaScript && tokens.clone().any(is_stack);
    let has_macro = tokens.clone().any(|at| code.spells(at, &["env", "!"]));
    when(has_stack, STACK) | when(has_macro, ENVIRONMENT)
}

/// The members of the environment, and of the like, are names that are looked up.
fn in_members(reference: &Reference, source: Clues) -> Clues {
    let looks_up = source & (ENVIRONMENT | MODULES) != 0
        || reference.is_under("sys")
        || reference.is_under("globalThis");
    let members = reference.path.split('.');
    let names = members.filter(|member| looks_up && *member != "test");
    let own = when(reference.is_under("_pytest"), RUNNER);
    names.fold(own, |clues, name| clues | in_text(name))
}

/// Whether this reference to the environment takes a single variable from it.
fn picks_one(code: &Code, reference: &Reference) -> bool {
    reference.path.starts_with("process.env.")
        || code.has_any(
            reference.tokens.clone(),
            &["[", "get", "getenv", "Getenv", "var"],
        )
}

/// Strings that name a part of the surroundings.
fn in_key(text: &str) -> Clues {
    match text {
        "NODE_ENV" => MODE,
        "RINGFENCE" | "RINGFENCE_" => RUNNER,
        "java.class.path" | "sun.java.command" => PROCESS,
        _ => when(text.starts_with("/proc/"), PROCESS),
    }
}

fn source_of(reference: &Reference, sources: &BTreeMap<&str, Clues>) -> Clues {
    let path = &reference.path;
    let dots = || path.match_indices('.').map(|(at, _)| at);
    let starts = [0].into_iter().chain(dots().map(|dot| dot + 1));
    let runs = starts.flat_map(|start| {
        let ends = dots().chain([path.len()]).filter(move |&end| end > start);
        ends.take(3).map(move |end| &path[start..end])
    });
    runs.filter_map(|run| sources.get(run))
        .fold(0, |all, clue| all | clue)
}

fn in_text(text: &str) -> Clues {
    // Prose may mention a runner; a string that is compared with something has no sentences.
    if text.len() < 4 || text.split_whitespace().nth(3).is_some() {
        return 0;
    }
    let lower = text.to_ascii_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphabetic());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let letters = words.concat().to_ascii_lowercase();
    let words = || words.iter();
    let has_word =
        |wanted: &[&str]| words().any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it)));
    let is_runner = RUNNERS.iter().any(|runner| holds(&lower, runner))
        && !lower.ends_with("_cache")
        || has_word(&["jest"]);
    let is_test = has_word(&["test", "tests", "testing", "conftest", "tRunner"])
        || words().any(|word| word.starts_with("Test") || word.ends_with("Test"))
        || holds(text, "/deps")
        || holds(text, ".spec.");
    let is_variable = RUNNER_VARIABLES
        .iter()
        .any(|variable| holds(&letters, variable));
    when(is_runner, RUNNER) | when(is_test, TEST) | when(is_variable, RUNNER_VARIABLE)
}
