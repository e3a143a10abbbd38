//! One forgiving tokenizer for all five languages. It never fails: what it cannot place is punctuation.

use std::borrow::Cow;

use super::Language::{self, Go, Java, JavaScript, Python, Rust};

/// Strings nested deeper than this inside interpolations are read as plain text.
const MAX_INTERPOLATIONS: usize = 32;

/// Longest first, so that the first match is the right one.
const OPERATORS: [&str; 21] = [
    "===", "!==", "...", "||=", "&&=", "??=", "==", "!=", "=>", "->", "::", ":=", "&&", "||", "<=",
    ">=", "+=", "-=", "|=", "?.", "..",
];

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword too.
    Name,
    /// A word that starts with a digit.
    Number,
    /// A string or a regular expression. Its text is its value.
    Text,
    /// Anything else.
    Punctuation,
}

/// A word, a literal or a mark.
#[derive(Debug)]
pub struct Token<'a> {
    /// Which of them.
    pub kind: Kind,
    /// As written or, for a string, its value.
    pub text: Cow<'a, str>,
    /// Its first byte.
    pub offset: usize,
    /// The byte after its last.
    pub end: usize,
    /// No token comes before it in its line.
    pub opens_line: bool,
}

/// A comment of any form.
pub struct Comment<'a> {
    /// With its marks.
    pub text: &'a str,
    /// Its first byte.
    pub offset: usize,
}

/// A file as text in which each byte keeps its offset. Bytes that are not UTF-8 become `?`.
pub fn same_length_text(bytes: &[u8]) -> String {
    let chunk = |it: std::str::Utf8Chunk| it.valid().to_owned() + &"?".repeat(it.invalid().len());
    bytes.utf8_chunks().map(chunk).collect()
}

/// Cuts a text into tokens and comments.
pub fn lex(language: Language, source: &str) -> (Vec<Token<'_>>, Vec<Comment<'_>>) {
    let mut lexer = Lexer {
        language,
        source,
        at: 0,
        opens_line: true,
        tokens: Vec::new(),
        comments: Vec::new(),
    };
    lexer.code(0);
    (lexer.tokens, lexer.comments)
}

struct Lexer<'a> {
    language: Language,
    source: &'a str,
    at: usize,
    opens_line: bool,
    tokens: Vec<Token<'a>>,
    comments: Vec<Comment<'a>>,
}

/// How a string is written.
struct Quoting<'a> {
    close: &'a str,
    raw: bool,
    multiline: bool,
    interpolation: Option<&'static str>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at += length;
        taken
    }

    fn length_while(&self, keep: impl Fn(char) -> bool) -> usize {
        self.rest().find(|c| !keep(c)).unwrap_or(self.rest().len())
    }

    fn push(&mut self, kind: Kind, text: impl Into<Cow<'a, str>>, offset: usize) {
        self.tokens.push(Token {
            kind,
            text: text.into(),
            offset,
            end: self.at,
            opens_line: std::mem::take(&mut self.opens_line),
        });
    }

    /// Reads to the end, or inside an interpolation to its closing brace.
    fn code(&mut self, nesting: usize) {
        let mut braces = 0_usize;
        while let Some(next) = self.rest().chars().next() {
            match next {
                '}' if nesting > 0 && braces == 0 => return self.at += 1,
                '}' => braces = braces.saturating_sub(1),
                '{' => braces += 1,
                _ => {}
            }
            self.step(next, nesting);
        }
    }

    fn step(&mut self, next: char, nesting: usize) {
        let (offset, rest) = (self.at, self.rest());
        if next.is_whitespace() || next == '\u{feff}' {
            self.opens_line |= matches!(next, '\n' | '\r');
            self.at += next.len_utf8();
        } else if let Some(joined) = ["\\\n", "\\\r\n"]
            .iter()
            .find(|end| rest.starts_with(**end))
        {
            self.at += joined.len();
        } else if let Some(length) = self.comment_length() {
            let text = self.take(length);
            self.comments.push(Comment { text, offset });
        } else if self.opens_string(next) {
            self.string("", offset, nesting);
        } else if is_word(next) {
            self.word(nesting);
        } else if let Some(length) = self.pattern_length() {
            let pattern = self.take(length);
            self.push(Kind::Text, pattern[1..length - 1].replace('\\', ""), offset);
        } else {
            let operator = OPERATORS
                .iter()
                .find(|operator| rest.starts_with(**operator));
            let text = self.take(operator.map_or(next.len_utf8(), |operator| operator.len()));
            self.push(
                Kind::Punctuation,
                if text == "?." { "." } else { text },
                offset,
            );
        }
    }

    fn word(&mut self, nesting: usize) {
        let offset = self.at;
        let is_number = self.rest().starts_with(|c: char| c.is_ascii_digit());
        let word = self.take(self.length_while(|c| is_word(c) || is_number && c == '.'));
        let is_prefix = match self.language {
            Python => {
                word.len() <= 2
                    && word.chars().all(|c| "rbfutRBFUT".contains(c))
                    && self.rest().starts_with(['"', '\''])
            }
            Rust => {
                matches!(word, "r" | "b" | "c" | "br" | "cr")
                    && self.rest().trim_start_matches('#').starts_with('"')
            }
            _ => false,
        };
        match (is_prefix, is_number) {
            (true, _) => self.string(word, offset, nesting),
            (_, true) => self.push(Kind::Number, word, offset),
            _ => self.push(Kind::Name, word, offset),
        }
    }

    fn comment_length(&self) -> Option<usize> {
        let rest = self.rest();
        if rest.starts_with(if self.language == Python { "#" } else { "//" }) {
            let script = self.language == JavaScript;
            let ends =
                |c| matches!(c, '\n' | '\r') || script && matches!(c, '\u{2028}' | '\u{2029}');
            return Some(self.length_while(|c| !ends(c)));
        }
        if self.language == Python || !rest.starts_with("/*") {
            return None;
        }
        let (mut depth, mut at) = (1, 2);
        while depth > 0 && at < rest.len() {
            match &rest.as_bytes()[at..] {
                [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
                [b'/', b'*', ..] if self.language == Rust => (depth, at) = (depth + 1, at + 2),
                _ => at += 1,
            }
        }
        Some(at)
    }

    fn opens_string(&self, next: char) -> bool {
        match next {
            '"' => true,
            '`' => matches!(self.language, JavaScript | Go),
            // Not a lifetime.
            '\'' if self.language == Rust => {
                self.rest().starts_with("'\\") || self.rest().chars().nth(2) == Some('\'')
            }
            _ => next == '\'',
        }
    }

    /// The length of a JavaScript regular expression that starts here, with its slashes.
    fn pattern_length(&self) -> Option<usize> {
        if self.language != JavaScript || !self.rest().starts_with('/') {
            return None;
        }
        let divides = self.tokens.last().is_some_and(|last| match last.kind {
            Kind::Name => !matches!(&*last.text, "return" | "typeof" | "case" | "yield"),
            Kind::Punctuation => matches!(&*last.text, ")" | "]" | "}" | "<" | "+"),
            _ => true,
        });
        let (mut in_class, mut escaped) = (false, false);
        // The bound keeps a line of unclosed slashes linear.
        for (at, byte) in self.rest().bytes().enumerate().take(1000).skip(1) {
            match byte {
                _ if divides => break,
                b'\n' => break,
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'[' | b']' => in_class = byte == b'[',
                b'/' if !in_class => return Some(at + 1),
                _ => {}
            }
        }
        None
    }

    /// Reads a string. An interpolation becomes `"text" + code + "text"`.
    fn string(&mut self, prefix: &str, mut offset: usize, nesting: usize) {
        let hashes = self.take(self.length_while(|c| c == '#'));
        let triple = matches!(self.language, Python | Java)
            && (self.rest().starts_with("\"\"\"") || self.rest().starts_with("'''"));
        let quote = self.take(if triple { 3 } else { 1 });
        let interpolation = match self.language {
            _ if nesting >= MAX_INTERPOLATIONS => None,
            JavaScript if quote == "`" => Some("${"),
            Python if prefix.contains(['f', 'F', 't', 'T']) => Some("{"),
            _ => None,
        };
        let quoting = Quoting {
            close: &format!("{quote}{hashes}"),
            raw: self.language == Go && quote == "`"
                || self.language == Rust && prefix.contains('r'),
            multiline: triple || quote == "`" || self.language == Rust,
            interpolation,
        };
        loop {
            let (value, interrupted) = self.string_part(&quoting);
            self.push(Kind::Text, value, offset);
            if !interrupted {
                return;
            }
            self.push(Kind::Punctuation, "+", self.at);
            self.interpolation(nesting + 1);
            self.opens_line = false;
            self.push(Kind::Punctuation, "+", self.at);
            offset = self.at;
        }
    }

    fn interpolation(&mut self, nesting: usize) {
        let whole = self.source;
        if self.language == Python {
            // A format such as `{x:'^9}` or `{x:#x}` is not code, and must not run past its field.
            let field = self.length_while(|c| c != '}');
            self.source = &whole[..self.at + field];
        }
        self.code(nesting);
        if self.source.len() < whole.len() {
            self.at += 1;
        }
        self.source = whole;
    }

    /// The value up to the string's end or its next interpolation, and whether it was the latter.
    fn string_part(&mut self, quoting: &Quoting) -> (String, bool) {
        let mut value = String::new();
        while let Some(next) = self.rest().chars().next() {
            let rest = self.rest();
            if rest.starts_with(quoting.close) {
                self.at += quoting.close.len();
                break;
            } else if next == '\n' && !quoting.multiline {
                break;
            } else if quoting.interpolation == Some("{") && rest.starts_with("{{") {
                value.push_str(&self.take(2)[1..]);
            } else if let Some(open) = quoting.interpolation.filter(|open| rest.starts_with(open)) {
                self.at += open.len();
                return (value, true);
            } else if next == '\\' && !quoting.raw {
                self.at += 1;
                value.extend(self.escape());
            } else {
                value.extend(Some(next).filter(|&next| next != '\r'));
                self.at += next.len_utf8();
            }
        }
        (value, false)
    }

    /// The character that follows a backslash stands for.
    fn escape(&mut self) -> Option<char> {
        let first = self.rest().chars().next()?;
        let (lead, radix, most) = match first {
            'u' if self.rest().starts_with("u{") => (2, 16, 6),
            'x' => (1, 16, 2),
            'u' => (1, 16, 4),
            'U' => (1, 16, 8),
            '0'..='7' => (0, 8, 3),
            '{' => return None,
            _ => {
                self.at += first.len_utf8() + usize::from(self.rest().starts_with("\r\n"));
                return match first {
                    'n' | 'r' | 't' => Some(' '),
                    '\n' | '\r' => None,
                    _ => Some(first),
                };
            }
        };
        self.at += lead;
        let digits = self
            .rest()
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix));
        let number = u32::from_str_radix(self.take(digits.count()), radix);
        self.at += usize::from(lead == 2 && self.rest().starts_with('}'));
        char::from_u32(number.ok()?)
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}
