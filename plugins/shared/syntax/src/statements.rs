//! Cuts tokens into statements. The head of a block, such as `if x {`, is one of its own.

use super::{Code, Kind, Language, Tokens};

/// An expression with more terms is taken to fill its statement.
const MAX_TERMS: usize = 100;

/// A statement, or the head of a block.
pub struct Statement {
    /// Without a closing `;`.
    pub tokens: Tokens,
    /// The braces around it or, in Python, its indentation.
    pub depth: usize,
}

impl Code<'_> {
    pub(super) fn split_statements(&self) -> Vec<Statement> {
        let mut statements: Vec<Statement> = Vec::new();
        let mut open: Vec<&str> = Vec::new();
        let (mut depth, mut ended) = (0, true);
        for (at, token) in self.tokens.iter().enumerate() {
            let word = self.word(at);
            let in_block = self.language != Language::Python;
            let at_top = open
                .last()
                .is_none_or(|&bracket| in_block && bracket == "{");
            if at_top && token.opens_line && self.line_break_ends_statement(at) {
                ended = true;
                if !in_block {
                    let lead = self.source[..token.offset].bytes().rev();
                    depth = lead.take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                }
            }
            let is_paired = self.partner(at) != at;
            let is_block = in_block && is_paired && matches!(word, "{" | "}");
            if is_block && word == "}" {
                depth = depth.saturating_sub(1);
            }
            if is_block || word == ";" {
                ended = true;
            } else if std::mem::take(&mut ended) {
                let tokens = at..at + 1;
                statements.push(Statement { tokens, depth });
            } else if let Some(last) = statements.last_mut() {
                last.tokens.end = at + 1;
            }
            depth += usize::from(is_block && word == "{");
            match word {
                "(" | "[" | "{" if is_paired => open.push(word),
                ")" | "]" | "}" => drop(open.pop()),
                _ => {}
            }
        }
        statements
    }

    fn line_break_ends_statement(&self, at: usize) -> bool {
        match self.language {
            Language::Python => true,
            Language::Rust | Language::Java => false,
            Language::Go | Language::JavaScript => {
                let unfinished = self.is(at.wrapping_sub(1), Kind::Punctuation)
                    && !matches!(self.before(at), ")" | "]" | "," | "+" | ">" | "!" | ":");
                let carries_on =
                    matches!(self.word(at), "." | "?" | ":" | "&&" | "||" | "+" | "===");
                let mid_sum = self.before(at) == "+" && self.before(at - 1) != "+";
                !(unfinished || carries_on || mid_sum)
            }
        }
    }

    /// The index of the statement that holds this token, or else of the next one.
    pub fn statement_index(&self, at: usize) -> usize {
        self.statements
            .partition_point(|statement| statement.tokens.end <= at)
    }

    /// The tokens of that statement.
    pub fn statement_at(&self, at: usize) -> Tokens {
        let found = self.statements.get(self.statement_index(at));
        found.map_or(at..at, |statement| statement.tokens.clone())
    }

    /// The block that a statement such as `def`, `if` or `try` heads.
    pub fn block_after(&self, at: usize) -> Tokens {
        let head = self.statement_at(at);
        if self.language != Language::Python {
            let is_block = self.word(head.end) == "{";
            return if is_block {
                self.inside(head.end)
            } else {
                head.end..head.end
            };
        }
        let mut rest = self.statements[self.statement_index(at)..].iter();
        let depth = rest.next().map_or(0, |head| head.depth);
        let within =
            |next: &&Statement| next.depth > depth || !self.tokens[next.tokens.start].opens_line;
        let end = rest
            .take_while(within)
            .last()
            .map_or(head.end, |last| last.tokens.end);
        let colon = self
            .outermost(at..head.end)
            .find(|&at| self.word(at) == ":");
        colon.map_or(end, |colon| colon + 1)..end
    }

    /// The expression that starts here, to the end of its statement or list item.
    pub fn expression_at(&self, start: usize) -> Tokens {
        let limit = self.statement_at(start).end.max(start);
        let ends = |&at: &usize| matches!(self.word(at), "," | ";" | ")" | "]" | "}");
        start
            ..self
                .outermost(start..limit)
                .take(MAX_TERMS)
                .find(ends)
                .unwrap_or(limit)
    }
}
