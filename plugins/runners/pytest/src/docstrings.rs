//! Finds the docstrings that hold doctests.

use ringfence_runners::doctests::{Doc, lines, name_after};

const QUOTES: [&str; 2] = ["\"\"\"", "'''"];

pub(crate) fn with_examples(source: &[u8]) -> Vec<Doc> {
    let (mut docs, mut owner) = (Vec::new(), String::new());
    let mut lines = lines(source);
    while let Some((mut span, line)) = lines.next() {
        if ["def ", "async def ", "class "]
            .iter()
            .any(|it| line.starts_with(it))
        {
            owner = name_after(&line, &["def", "class"])
                .unwrap_or_default()
                .into();
        }
        let Some(quote) = QUOTES
            .into_iter()
            .find(|it| line.matches(it).count() % 2 == 1)
        else {
            continue;
        };
        let (before, first) = line.split_once(quote).unwrap_or_default();
        let mut text = vec![first.to_owned()];
        for (next, line) in lines.by_ref() {
            span.end = next.end;
            text.extend(line.split(quote).next().map(String::from));
            if line.contains(quote) {
                break;
            }
        }
        let examples = examples(text);
        if matches!(before, "" | "r" | "R" | "u") && !examples.is_empty() {
            let owner = owner.clone();
            docs.push(Doc {
                owner,
                span,
                examples,
            });
        }
    }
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
