//! Reads how one step of a script starts a test tool.

/// Options for a person at a terminal, or for reports of another kind.
const DROPPED: [&str; 8] = [
    "--watch",
    "--coverage",
    "--reporter",
    "--outputFile",
    "--test-reporter",
    "--experimental-test-coverage",
    "--bail",
    "--ui",
];
/// Those of them whose value may be the next word.
const WITH_VALUE: [&str; 5] = [
    "--reporter",
    "--reporters",
    "--outputFile",
    "--test-reporter",
    "--test-reporter-destination",
];

#[derive(Clone, Copy)]
pub(super) enum Tool {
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
pub(super) fn call(step: &str) -> Option<Call> {
    let words = shell_words(step);
    if let Some(at) = words.windows(2).position(|pair| pair == ["bun", "test"]) {
        return Some(Call {
            tool: Tool::Bun,
            start: variables(&words[..at]) + "~/bun/node_modules/.bin/bun test",
            arguments: kept(&words[at + 2..]),
        });
    }
    let (at, tool) =
        words
            .iter()
            .enumerate()
            .find_map(|(at, word)| match word.rsplit('/').next()? {
                "jest" | "jest.js" => Some((at, Tool::Jest)),
                "vitest" => Some((at, Tool::Vitest)),
                "--test" => Some((at, Tool::Node)),
                _ => None,
            })?;
    let program = words[..at]
        .iter()
        .position(|word| matches!(*word, "node" | "tsx"));
    let program = program.or((!matches!(tool, Tool::Node)).then_some(at))?;
    let folder = if words[program] == "node" || words[program].contains('/') {
        ""
    } else {
        "node_modules/.bin/"
    };
    let lead = variables(&words[..program]);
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
fn variables(words: &[&str]) -> String {
    let set = words
        .iter()
        .filter(|word| word.contains('=') && !word.starts_with('-'));
    set.map(|word| format!("{word} ")).collect()
}

/// Splits at spaces outside quotes, and keeps the quotes.
fn shell_words(step: &str) -> Vec<&str> {
    let mut open = None;
    let ends_word = |c: char| {
        if matches!(c, '"' | '\'') && open.is_none_or(|quote| quote == c) {
            open = open.xor(Some(c));
        }
        c.is_whitespace() && open.is_none()
    };
    step.split(ends_word)
        .filter(|word| !word.is_empty())
        .collect()
}

/// The words that still make sense in a gate, each after a space.
fn kept(words: &[&str]) -> String {
    let is_dropped = |at: usize| {
        DROPPED.iter().any(|option| words[at].starts_with(option))
            || at > 0 && WITH_VALUE.contains(&words[at - 1])
            || at == 0 && matches!(words[at], "run" | "watch" | "dev" | "--run")
    };
    (0..words.len())
        .filter(|&at| !is_dropped(at))
        .map(|at| format!(" {}", words[at]))
        .collect()
}
