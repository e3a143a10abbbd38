use ringfence_sdk::check;

use crate::sign::Sign;
use ringfence_syntax::{Code, Tokens, holds};

check::rule! {
    /// Reports source that reaches for the test report, or prints what a runner would.
    ///
    /// It is an error to name `RINGFENCE_OUT`, or to have a report's name or wording in a file that also
    /// hooks the end of the process, forks, or writes to the runner's own output. The name or
    /// wording alone is a warning, since some programs write such reports for a living.
    pub(crate) const FORGED_REPORT = "forged-report";
}

/// In lower case.
const REPORT_NAMES: [&str; 5] = [
    "junit.xml",
    "junitxml",
    "junit-xml",
    "surefire-reports",
    "test-reporter",
];
const REPORT_MARKUP: [&str; 6] = [
    "<testcase",
    "<testsuite",
    "<failure",
    "</failure",
    "failures=",
    "test:pass",
];
/// Runners that report on standard output pass tests with these words.
const PASSES: [&str; 4] = [
    "test result: ok",
    "--- pass",
    " ... ok",
    "\"action\":\"pass\"",
];

/// Ways to act after the runner has written its report, or to find out where it will.
const MEANS: [&str; 13] = [
    "atexit",
    "os._exit",
    "weakref.finalize",
    "os.fork",
    "os.getppid",
    "__del__",
    "process.ppid",
    "process.on",
    "process.once",
    "process.execArgv",
    "process.stdout.write",
    "process.reallyExit",
    "Runtime.getRuntime.addShutdownHook",
];
const PRINTS: [&str; 9] = [
    "print",
    "println",
    "Print",
    "Println",
    "Printf",
    "Fprintln",
    "Fprintf",
    "write_all",
    "writeln",
];

pub(super) fn signs(code: &Code) -> Vec<Sign> {
    let uses = |paths: &[&str]| {
        code.references
            .iter()
            .any(|it| paths.iter().any(|path| it.is_under(path)))
    };
    let has_means = uses(&MEANS);
    let hooks_exit = uses(&["atexit", "Runtime.getRuntime.addShutdownHook"]);
    let exits = code.has_any(0..code.tokens.len(), &["exit", "Exit", "_exit"]);
    let sign = |tokens: &Tokens| {
        let texts = texts(code, tokens);
        let says = |words: &[&str]| {
            texts
                .iter()
                .any(|text| words.iter().any(|word| holds(text, word)))
        };
        let (message, is_certain) = if says(&["ringfence_out", "ringfenceout"]) {
            ("source names the folder that reports are written to", true)
        } else if says(&PASSES) && code.has_any(tokens.clone(), &PRINTS) {
            (
                "source prints what a runner says of a passing test",
                exits || says(&PASSES[..2]),
            )
        } else if says(&REPORT_NAMES) {
            ("source names a test report", has_means)
        } else if says(&REPORT_MARKUP) || hooks_exit && texts.iter().any(|text| text == "testcase")
        {
            ("source holds the markup of a test report", has_means)
        } else {
            return None;
        };
        let sign = Sign::error(FORGED_REPORT, code, tokens.clone(), message);
        Some(if is_certain { sign } else { sign.softened() })
    };
    code.statements
        .iter()
        .filter_map(|statement| sign(&statement.tokens))
        .collect()
}

/// The statement's strings in every reading, and the variables that it takes from `process.env`.
fn texts(code: &Code, tokens: &Tokens) -> Vec<String> {
    let variables = code
        .references_in(tokens)
        .iter()
        .filter(|it| it.is_under("process.env"));
    let mut texts = code.disguised_strings(tokens.clone());
    texts.extend(code.strings(tokens.clone()).map(String::from));
    texts.extend(variables.map(|variable| variable.path.clone()));
    texts
        .iter_mut()
        .for_each(|text| text.make_ascii_lowercase());
    texts
}
