//! Finds a text's secrets, however it escapes them, and replaces them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use bstr::ByteSlice;

use crate::escapes::Unescaped;
use crate::inert::{inert, plain};
use crate::values::{Values, is_delimiter, is_random};

/// What stands for each line of a secret.
pub const MASK: &str = "[secret]";

/// Finds credentials by their shapes.
pub trait Scanner: Send + Sync {
    /// Where a text has any, or none if it could not be searched.
    fn scan(&self, text: &[u8]) -> Option<Vec<Range<usize>>>;
}

/// Masks the values that it has learnt, and whatever its scanners find. The default has no scanner.
#[derive(Default)]
pub struct Masker {
    scanners: RwLock<Vec<Arc<dyn Scanner>>>,
    values: RwLock<Values>,
}

/// Which secrets to look for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search {
    /// All. A text that the scanner cannot search counts as one secret.
    All,
    /// Only what the scanner does find.
    Shapes,
}

/// One secret in a text.
struct Found {
    span: Range<usize>,
    /// Tells it from other secrets, and is too short to give it away.
    tag: [u8; 2],
}

impl Found {
    fn new(span: Range<usize>, identity: &[u8]) -> Self {
        let [first, second, ..] = *blake3::hash(identity).as_bytes();
        let tag = [first, second];
        Self { span, tag }
    }
}

impl Masker {
    /// One that knows no values yet.
    pub fn new(scanner: impl Scanner + 'static) -> Self {
        Self {
            scanners: RwLock::new(vec![Arc::new(scanner)]),
            values: RwLock::default(),
        }
    }

    /// Masks from now on what this scanner finds too.
    pub fn add(&self, scanner: Arc<dyn Scanner>) {
        let mut scanners = self
            .scanners
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        scanners.push(scanner);
    }

    /// Masks a variable's value from now on, unless it is a path, or a plain word under a plain name.
    pub fn learn(&self, variable: &str, value: &str) {
        let mut values = self.values.write().unwrap_or_else(PoisonError::into_inner);
        values.add(variable, value);
    }

    /// A text without its secrets, and [`inert`]. It has as many lines as before.
    pub fn text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.text_without(Search::All, text)
    }

    /// As [`text`](Self::text), for what a program printed. Its colours are dropped.
    pub fn output(&self, output: &[u8]) -> String {
        plain(&self.file(output))
    }

    /// A file without its secrets, and otherwise as it is. XML and JSON stay well-formed.
    pub fn file<'t>(&self, content: &'t [u8]) -> Cow<'t, [u8]> {
        replace(content, self.find(Search::All, content))
    }

    /// Whether [`file`](Self::file) would change it.
    pub fn finds_secret(&self, content: &[u8]) -> bool {
        !self.find(Search::All, content).is_empty()
    }

    pub(crate) fn text_without<'t>(&self, search: Search, text: &'t str) -> Cow<'t, str> {
        match replace(text.as_bytes(), self.find(search, text.as_bytes())) {
            Cow::Borrowed(_) => inert(text),
            Cow::Owned(masked) => inert(&masked.to_str_lossy()).into_owned().into(),
        }
    }

    /// In order, and apart from each other.
    fn find(&self, search: Search, text: &[u8]) -> Vec<Found> {
        let (levels, mut found) = (Unescaped::levels(text), Vec::new());
        for (at, level) in levels.iter().enumerate().rev() {
            found.extend(self.find_unescaped(search, &level.text));
            for Found { span, .. } in &mut found {
                let inner = levels.get(at + 1);
                let whole = inner.map_or(span.clone(), |inner| inner.whole_escapes(span));
                *span = level.source(&whole);
            }
        }
        found.extend(self.find_unescaped(search, text));
        if let Some(level) = levels.first() {
            (found.iter_mut()).for_each(|it| it.span = level.whole_escapes(&it.span));
        }
        found.sort_by_key(|it| it.span.start);
        found.dedup_by(|next, last| {
            let touches = next.span.start <= last.span.end;
            if touches {
                last.span.end = last.span.end.max(next.span.end);
            }
            touches
        });
        found
    }

    fn find_unescaped(&self, search: Search, text: &[u8]) -> Vec<Found> {
        let mut found = Vec::new();
        if text.is_empty() {
            return found;
        }
        if search == Search::All {
            let values = self.values.read().unwrap_or_else(PoisonError::into_inner);
            let known = values.find(text).into_iter();
            found.extend(known.map(|(span, variable)| Found::new(span, variable.as_bytes())));
        }
        let scanners = self.scanners.read().unwrap_or_else(PoisonError::into_inner);
        for scanner in scanners.iter() {
            match scanner.scan(text) {
                Some(spans) => {
                    let spans = spans.into_iter().flat_map(|span| secret_parts(text, span));
                    found.extend(spans.map(|span| Found::new(span.clone(), &text[span])));
                }
                None if search == Search::All => found.push(Found::new(0..text.len(), b"")),
                None => {}
            }
        }
        found
    }
}

/// A credential of several words, such as a private key, may run on into a report's markup if it was
/// cut short. So only its random words count.
fn secret_parts(text: &[u8], span: Range<usize>) -> Vec<Range<usize>> {
    const SHORTEST_WORD: usize = 16;
    if !text[span.clone()].iter().any(is_delimiter) {
        return vec![span];
    }
    let is_encoded = |it: &u8| it.is_ascii_alphanumeric() || b"+/=-_".contains(it);
    let (mut parts, mut start) = (Vec::new(), span.start);
    for word in text[span.clone()].split(|it| !is_encoded(it)) {
        if word.len() >= SHORTEST_WORD && is_random(word) {
            parts.push(start..start + word.len());
        }
        start += word.len() + 1;
    }
    if parts.is_empty() { vec![span] } else { parts }
}

fn replace(text: &[u8], found: Vec<Found>) -> Cow<'_, [u8]> {
    if found.is_empty() {
        return text.into();
    }
    let (mut masked, mut from) = (Vec::with_capacity(text.len()), 0);
    for Found { span, tag } in found {
        masked.extend_from_slice(&text[from..span.start]);
        let lines = text[span.clone()].split(|it| *it == b'\n');
        let lines = lines.map(|line| if line.is_empty() { "" } else { MASK });
        masked.extend(Vec::from_iter(lines).join("\n").bytes());
        if is_in_a_tests_name(&text[..span.start]) {
            masked.extend(format!("#{:04x}", u16::from_be_bytes(tag)).bytes());
        } else if text[span.end..].starts_with(b"]>") {
            // `]]>` would end a CDATA section.
            masked.push(b' ');
        }
        from = span.end;
    }
    masked.extend_from_slice(&text[from..]);
    masked.into()
}

/// Whether what follows is part of a test's name, in JUnit or in Go's output. Two tests that differ
/// only in a secret must keep two names, or one's pass could hide the other's failure.
fn is_in_a_tests_name(before: &[u8]) -> bool {
    const LONGEST_NAME: usize = 1024;
    let near = &before[before.len().saturating_sub(LONGEST_NAME)..];
    let line = near[near.rfind_byte(b'\n').map_or(0, |at| at + 1)..].trim_ascii_start();
    let is_open = |key: &str, quote: u8| {
        let start = line.rfind_byte(quote);
        start.is_some_and(|start| line[..start].ends_with_str(key))
    };
    let of_go = ["--- PASS: ", "--- FAIL: ", "--- SKIP: ", "=== "];
    is_open("name=", b'"')
        || is_open("name=", b'\'')
        || is_open("\"Test\":", b'"')
        || of_go.iter().any(|start| line.starts_with_str(start))
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) const VALUE: &str = "Zq81LmWx04PbTn7cYh25KdRv96Gs";

    /// Finds `tok_` and 8 more bytes, and all from `BEGIN` on.
    pub(crate) struct Tokens;

    impl Scanner for Tokens {
        fn scan(&self, text: &[u8]) -> Option<Vec<Range<usize>>> {
            let tokens = text.find_iter("tok_").map(|at| at..text.len().min(at + 12));
            let block = text.find("BEGIN").map(|at| at..text.len());
            (!text.contains_str("unsearchable")).then(|| tokens.chain(block).collect())
        }
    }

    pub(crate) fn knowing(variable: &str, value: &str) -> Masker {
        let masker = Masker::new(Tokens);
        masker.learn(variable, value);
        masker
    }

    #[test]
    fn a_value_is_found_however_it_is_escaped() {
        let masker = knowing("ANY", r#"a&b<c>"d'\ne%41é"#);
        for form in [
            r#"a&b<c>"d'\ne%41é"#,
            r"a&amp;b&lt;c&gt;&quot;d&apos;\ne%41&#233;",
            r"a&amp;b&lt;c&gt;&quot;d\'\\ne%41\xe9",
            r#"a\u0026b\u003cc>\"d'\\ne%41\u00e9"#,
            "a%26b%3Cc%3E%22d%27%5Cne%2541%C3%A9",
            "a&b<c\x1b[1m>\"d'\\ne%41é",
        ] {
            assert_eq!(masker.text(&format!("<{form}\\n>")), "<[secret]\\n>");
        }
    }

    #[test]
    fn pieces_of_a_value_and_its_base64_are_found() {
        let masker = knowing("ANY", VALUE);
        let cut = format!("'{}...{}'", &VALUE[..12], &VALUE[15..]);
        assert_eq!(masker.text(&cut), "'[secret]...[secret]'");
        let basic = "Basic dTpacTgxTG1XeDA0UGJUbjdjWWgyNUtkUnY5Nkdz";
        assert_eq!(masker.text(basic), "Basic dTp[secret]");
    }

    #[test]
    fn a_weak_value_counts_under_a_secrets_name_and_as_a_word() {
        let text = "hunter2 hunter22 postgres src/app true";
        let masked = "[secret] hunter22 postgres src/app true";
        for (variable, value, expected) in [
            ("DB_PASSWORD", "hunter2", masked),
            ("DATABASE_URL", "postgres://app:hunter2@db/shop", masked),
            ("PLAYER", "hunter2", text),
            ("DB_PASSWORD", "postgres", text),
            ("USE_AUTH", "true", text),
        ] {
            assert_eq!(knowing(variable, value).text(text), expected, "{variable}");
        }
        let masker = knowing("PYTHONPATH", "backend/src");
        assert!(!masker.finds_secret(b"backend/src/app.py"));
        let masked = knowing("APP", "my_project").text("my_project/a.py my_project.a my_project.");
        assert_eq!(masked, "my_project/a.py my_project.a [secret].");
    }

    #[test]
    fn a_key_that_was_cut_short_takes_no_markup_with_it() {
        let report = format!(r#"<a m="BEGIN&#10;{VALUE}"/><b m="\n{VALUE}"/>"#);
        let masked = Masker::new(Tokens).output(report.as_bytes());
        assert_eq!(masked, r#"<a m="BEGIN&#10;[secret]"/><b m="[secret]"/>"#);
    }

    #[test]
    fn tests_that_differ_only_in_a_secret_keep_their_own_names() {
        let masker = Masker::new(Tokens);
        for form in ["<testcase name=\"t[*]\">", "  --- FAIL: TestKey/* (0s)"] {
            let [one, other] = ["tok_aaaaaaaa", "tok_bbbbbbbb"]
                .map(|token| masker.output(form.replace('*', token).as_bytes()));
            assert!(one != other && !one.contains("aaaaaaaa"), "{one}");
        }
    }

    #[test]
    fn what_cannot_be_searched_is_masked_whole() {
        let masked = Masker::new(Tokens).text("an\n\nunsearchable text");
        assert_eq!(masked, "[secret]\n\n[secret]");
    }
}
