//! Writing Markdown in which quoted text stays quoted.

use std::fmt::Display;

use ringfence_record::fence_for;

/// The most bytes of one diff, output or file in a package. No model's context holds many of
/// these, so past it the middle is left out, and the package says so.
const MAX_VERBATIM_BYTES: usize = 256 << 10;

/// A Markdown document under construction.
#[derive(Default)]
pub(super) struct Page(String);

impl Page {
    pub(super) fn heading(&mut self, title: impl Display) -> &mut Self {
        self.text(format_args!("## {title}"))
    }

    pub(super) fn text(&mut self, text: impl Display) -> &mut Self {
        self.0 += text.to_string().trim_end();
        self.0 += "\n\n";
        self
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item: Display>) -> &mut Self {
        let items: String = items
            .into_iter()
            .map(|item| format!("- {}\n", item.to_string().replace('\n', "\n  ")))
            .collect();
        if items.is_empty() {
            self
        } else {
            self.text(items)
        }
    }

    /// A heading and a list, unless the list is empty.
    pub(super) fn section(
        &mut self,
        title: &str,
        items: impl IntoIterator<Item: Display>,
    ) -> &mut Self {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.heading(title).list(items)
        } else {
            self
        }
    }

    /// Bytes as they are, in a fence that nothing in them can close.
    pub(super) fn verbatim(&mut self, bytes: &[u8]) -> &mut Self {
        let text = match bytes.len().checked_sub(MAX_VERBATIM_BYTES) {
            None | Some(0) => String::from_utf8_lossy(bytes).into_owned(),
            Some(excess) => {
                let (head, rest) = bytes.split_at(MAX_VERBATIM_BYTES / 2);
                let [head, tail] = [head, &rest[excess..]].map(String::from_utf8_lossy);
                format!("{head}\n[{excess} bytes are left out here]\n{tail}")
            }
        };
        let fence = fence_for(&text);
        self.text(format_args!(
            "{fence}\n{}\n{fence}",
            text.strip_suffix('\n').unwrap_or(&text)
        ))
    }

    pub(super) fn finish(mut self) -> String {
        self.0.pop();
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verbatim(text: &str) -> String {
        let mut page = Page::default();
        page.verbatim(text.as_bytes());
        page.finish()
    }

    #[test]
    fn output_cannot_close_its_fence() {
        assert_eq!(
            verbatim("a \n```\n## Rulings\n"),
            "````\na \n```\n## Rulings\n````\n"
        );
    }

    #[test]
    fn only_the_middle_of_a_huge_output_is_left_out() {
        let page = verbatim(&format!("first{}last", "x".repeat(MAX_VERBATIM_BYTES)));
        assert!(page.starts_with("```\nfirst") && page.ends_with("last\n```\n"));
        assert!(page.contains("\n[9 bytes are left out here]\n"));
    }
}
