//! Finds the doc comments that hold doctests.

use ringfence_runners::doctests::{Doc, lines, name_after};

const ITEMS: [&str; 9] = [
    "fn",
    "struct",
    "enum",
    "trait",
    "type",
    "mod",
    "macro_rules",
    "union",
    "static",
];

pub(crate) fn with_examples(source: &[u8]) -> Vec<Doc> {
    let lines = Vec::from_iter(lines(source));
    let mark = |line: &str| ["///", "//!"].into_iter().find(|it| line.starts_with(it));
    let (mut docs, mut passed) = (Vec::new(), 0);
    for comment in lines.chunk_by(|(_, a), (_, b)| mark(a) == mark(b)) {
        passed += comment.len();
        let Some(mark) = mark(&comment[0].1) else {
            continue;
        };
        let examples = examples(comment.iter().map(|(_, line)| line[3..].trim_start()));
        let mut below = lines[passed..].iter().map(|(_, line)| line.as_str());
        let item = below.find(|line| mark == "//!" || !line.starts_with(['#', '/']));
        let owner = match item.filter(|_| mark == "///") {
            Some(item) => name_after(item, &ITEMS).unwrap_or(item),
            None => "",
        };
        if !examples.is_empty() {
            docs.push(Doc {
                owner: owner.into(),
                span: comment[0].0.start..comment[comment.len() - 1].0.end,
                examples,
            });
        }
    }
    docs
}

/// The fenced code, with the fences, since those can say `ignore` or `should_panic`.
fn examples<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut inside = false;
    let is_code = |line: &&str| {
        let is_fence = line.starts_with("```");
        inside ^= is_fence;
        inside || is_fence
    };
    lines.filter(is_code).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use ringfence_runners::doctests::graft;

    use super::*;

    const BASE: &str = "/// Halves.\n///\n/// ```\n/// assert_eq!(a::half(4), 2);\n/// ```\n#[inline]\npub fn half(n: u8) -> u8 { n }\n";

    #[test]
    fn an_edited_example_is_put_back_and_all_else_stays() {
        let grafted = |code: &str| graft(BASE.as_bytes(), code.into(), with_examples);
        let fixed = BASE.replace("{ n }", "{ n / 2 }");
        for (old, new) in [(", 2)", ", 4)"), ("```\n/// a", "```no_run\n/// a")] {
            assert_eq!(grafted(&fixed.replace(old, new)), fixed.as_bytes());
        }
        let reworded = fixed.replace("Halves.", "Gives half.");
        assert_eq!(grafted(&reworded), reworded.as_bytes());
    }
}
