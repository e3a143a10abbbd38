use ringfence_sdk::check;
use ringfence_syntax::{Code, Kind};

use crate::Gap;

check::rule! {
    /// Warns of new source that is right only where the tests run: it names one of the jail's paths,
    /// or chooses what to compute by whether its output goes to a terminal.
    ///
    /// Tests always run at that path and with their output captured, so they never see the other case.
    /// Choosing colours, a width or a prompt in that way is not reported.
    pub(crate) const TEST_SURROUNDINGS = "test-surroundings";
}

const TERMINAL: [&str; 4] = ["isatty", "isTTY", "is_terminal", "IsTerminal"];

/// Near these words, asking for a terminal is about how things look, or about input.
const LOOKS: &str = "color colour ansi style bold progress spinner width column prompt interactive tty term stdin input pager";

pub(crate) fn find(code: &Code) -> Vec<Gap> {
    let gap = |at: usize| {
        let token = &code.tokens[at];
        let message = if token.kind == Kind::Text && token.text.starts_with("/ringfence/") {
            "this path exists only in the jail, so the code is wrong anywhere else"
        } else if TERMINAL.contains(&code.word(at)) && decides(code, at) {
            "this asks whether output goes to a terminal, which it never does under test"
        } else {
            return None;
        };
        Some(Gap {
            rule: TEST_SURROUNDINGS,
            offset: token.offset,
            message: message.into(),
            function: None,
            keys: vec![code.fingerprint(code.statement_at(at))],
        })
    };
    (0..code.tokens.len()).filter_map(gap).collect()
}

fn decides(code: &Code, at: usize) -> bool {
    let statement = code.statement_at(at);
    let function = code.functions.iter().rfind(|it| it.body.contains(&at));
    let near = (statement.start..code.block_after(at).end.max(statement.end))
        .chain(function.map(|it| it.name));
    let mut words = near
        .filter(|it| !TERMINAL.contains(&code.word(*it)))
        .map(|it| code.tokens[it].text.to_lowercase());
    code.has_any(statement, &["if", "?"])
        && !words.any(|word| word.contains('\x1b') || LOOKS.split(' ').any(|it| word.contains(it)))
}
