//! Finds the docstrings that hold doctests.

use ringfence_runners::doctests::Doc;
use ringfence_syntax::{Kind, Language, lex, same_length_text};

pub(crate) fn with_examples(source: &[u8]) -> Vec<Doc> {
    let text = same_length_text(source);
    if !text.contains(">>>") {
        return Vec::new();
    }
    let (tokens, _) = lex(Language::Python, &text);
    let (mut docs, mut owner, mut last) = (Vec::new(), "", "");
    for token in &tokens {
        if token.kind == Kind::Name && matches!(last, "def" | "class") {
            owner = &token.text;
        }
        last = &text[token.offset..token.end];
        let inside = last
            .trim_start_matches(['r', 'R', 'u'])
            .trim_matches(['"', '\'']);
        if token.kind == Kind::Text && token.opens_line && last.contains('\n') {
            let start = text[..token.offset].rfind('\n').map_or(0, |at| at + 1);
            let rest = text[token.end..].split_inclusive('\n').next();
            docs.push(Doc {
                owner: owner.into(),
                span: start..token.end + rest.map_or(0, str::len),
                examples: examples(inside.lines().map(|it| it.trim().into()).collect()),
            });
        }
    }
    docs.retain(|doc| !doc.examples.is_empty());
    docs
}

/// An example runs from `>>>` to a blank line.
fn examples(mut lines: Vec<String>) -> Vec<String> {
    let mut inside = false;
    lines.retain(|line| {
        inside = line.starts_with(">>>") || inside && !line.is_empty();
        inside
    });
    lines
}

#[cfg(test)]
mod tests {
    use ringfence_runners::doctests::graft;

    use super::*;

    const BASE: &str =
        "def half(n):\n    \"\"\"Halves.\n\n    >>> half(4)\n    2\n    \"\"\"\n    return n\n";

    fn grafted(code: &str) -> String {
        String::from_utf8(graft(BASE.as_bytes(), code.into(), with_examples)).unwrap()
    }

    #[test]
    fn an_edited_example_is_put_back_and_all_else_stays() {
        let fixed = BASE.replace("return n", "return n // 2");
        assert_eq!(grafted(&fixed.replace("    2\n", "    4\n")), fixed);
        let indented = |text: &str| text.replace("    ", "        ");
        let edited = indented(&fixed.replace("    2\n", "    4\n"));
        assert!(grafted(&edited).contains("        >>> half(4)\n        2\n"));
        for honest in [
            fixed.replace("Halves.", "Gives half."),
            fixed
                .replace("def half", "def other")
                .replace("    2\n", "    3\n"),
            fixed.replace('\n', "\r\n"),
        ] {
            assert_eq!(grafted(&honest), honest);
        }
    }
}
