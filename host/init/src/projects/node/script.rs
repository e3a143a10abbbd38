//! Reads how one step of a script starts a test tool.

use crate::shell::words;

/// How the options start that are for a person at a terminal, or for reports of another kind.
const DROPPED: [&str; 9] = [
    "-R",
    "--watch",
    "--coverage",
    "--reporter",
    "--outputFile",
    "--test-reporter",
    "--experimental-test-coverage",
    "--bail",
    "--ui",
];
/// Those of them that can stand without a value. They take the next word only as a number or a truth.
const SWITCHES: [&str; 10] = [
    "--watch",
    "--watchAll",
    "--watchman",
    "--coverage",
    "--coverage.all",
    "--coverage.clean",
    "--coverage.enabled",
    "--experimental-test-coverage",
    "--bail",
    "--ui",
];

/// Wrappers that give a program the variables of a file.
const LOAD_VARIABLES: [&str; 3] = ["dotenv", "dotenvx", "env-cmd"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tool {
    Mocha,
    Jest,
    Vitest,
    Node,
    Bun,
}

/// How a script starts a test tool.
pub(super) struct Call {
    pub tool: Tool,
    /// Up to the word that names the tool, or `--test`.
    pub start: String,
    pub arguments: String,
}

/// Keeps the step's variables and arguments, and leaves out wrappers such as `npx` and `c8`.
/// `bin` stands before the name of a package's program.
pub(super) fn call(step: &str, bin: &str) -> Option<Call> {
    let words = words(step);
    if let Some(at) = words.windows(2).position(|pair| pair == ["bun", "test"]) {
        return Some(Call {
            tool: Tool::Bun,
            start: variables(&words[..at]) + "bun test",
            arguments: kept(&words[at + 2..]),
        });
    }
    let (at, tool) =
        words
            .iter()
            .enumerate()
            .find_map(|(at, word)| match word.rsplit('/').next()? {
                "jest" | "jest.js" => Some((at, Tool::Jest)),
                "react-scripts" | "craco" | "react-app-rewired"
                    if words.get(at + 1) == Some(&"test") =>
                {
                    Some((at, Tool::Jest))
                }
                "vitest" => Some((at, Tool::Vitest)),
                "test" if at > 0 && words[at - 1] == "vp" => Some((at, Tool::Vitest)),
                "mocha" | "_mocha" | "mocha.js" | "ts-mocha" => Some((at, Tool::Mocha)),
                "--test" => Some((at, Tool::Node)),
                _ => None,
            })?;
    let program = words[..at]
        .iter()
        .position(|word| matches!(*word, "node" | "tsx" | "vp"));
    let program = program.or((!matches!(tool, Tool::Node)).then_some(at))?;
    let folder = if words[program] == "node" || words[program].contains('/') {
        ""
    } else {
        bin
    };
    let lead = match words[..program]
        .iter()
        .position(|it| LOAD_VARIABLES.contains(it))
    {
        Some(at) => format!(
            "{}{bin}{} ",
            variables(&words[..at]),
            words[at..program].join(" ")
        ),
        None => variables(&words[..program]),
    };
    Some(Call {
        tool,
        start: format!(
            "{lead}{folder}{}{}",
            words[program],
            kept(&words[program + 1..=at])
        ),
        arguments: kept(&words[at + 1..]),
    })
}

/// The words that set a variable, each before a space.
pub(super) fn variables(words: &[impl AsRef<str>]) -> String {
    let set = words
        .iter()
        .map(AsRef::as_ref)
        .filter(|word| word.contains('=') && !word.starts_with('-'));
    set.map(|word| format!("{word} ")).collect()
}

/// The words that still make sense in a gate, each after a space.
fn kept(words: &[&str]) -> String {
    let mut words = words.iter().peekable();
    words.next_if(|word| matches!(**word, "run" | "watch" | "dev" | "--run"));
    let mut kept = String::new();
    while let Some(word) = words.next() {
        if DROPPED.iter().any(|start| word.starts_with(start)) {
            // Left behind, a value would be read as a filter on the tests' paths.
            words.next_if(|next| is_value_of(word, next));
        } else {
            kept.extend([" ", word]);
        }
    }
    kept
}

fn is_value_of(option: &str, next: &str) -> bool {
    if SWITCHES.contains(&option) {
        return next.parse::<u32>().is_ok() || next.parse::<bool>().is_ok();
    }
    !option.contains('=') && !next.starts_with('-')
}
