//! Reads one equality method, to see whether it compares the two values.

use ringfence_syntax::{Code, Function, Kind, Language, Tokens};

/// Names that say nothing about the value on the left of the comparison.
const NEUTRAL: [&str; 50] = [
    "if",
    "else",
    "return",
    "not",
    "and",
    "or",
    "is",
    "del",
    "pass",
    "let",
    "_",
    "True",
    "true",
    "False",
    "false",
    "None",
    "null",
    "nil",
    "undefined",
    "new",
    "isinstance",
    "hasattr",
    "instanceof",
    "typeof",
    "type",
    "len",
    "bool",
    "Boolean",
    "list",
    "tuple",
    "dict",
    "set",
    "str",
    "int",
    "float",
    "bytes",
    "object",
    "Sequence",
    "Iterable",
    "Mapping",
    "Array",
    "Object",
    "String",
    "Number",
    "Integer",
    "List",
    "Collection",
    "Map",
    "Set",
    "java",
];
/// Ways to give no answer.
const FAILURES: [&str; 8] = [
    "NotImplemented",
    "raise",
    "throw",
    "assert",
    "panic",
    "todo",
    "unimplemented",
    "unreachable",
];
/// A longer method is taken to do real work.
const MAX_BODY: usize = 400;

pub(super) struct Equality<'a> {
    code: &'a Code<'a>,
    function: &'a Function,
    says_equal: bool,
    /// The parameter that holds the other value. Empty if it has no name.
    other: &'a str,
}

impl<'a> Equality<'a> {
    pub(super) fn new(code: &'a Code, function: &'a Function, says_equal: bool) -> Option<Self> {
        let parameters = code.split(function.parameters.clone(), &[","]);
        let names = |parameter: &Tokens| {
            parameter
                .clone()
                .filter(|&at| code.is(at, Kind::Name) && code.word(at) != "mut")
        };
        let other = match (code.language, &parameters[..]) {
            (Language::Python | Language::Rust, [_, other, ..]) => names(other).next(),
            (Language::Python, [rest]) => names(rest).next(),
            (Language::Java, [other]) => names(other).next_back(),
            (Language::Go, [other]) if code.before(function.name) == ")" => names(other).next(),
            (Language::JavaScript, [other, ..])
                if code.word(other.start) != "{" && parameters.len() == 1 =>
            {
                names(other).next()
            }
            (Language::JavaScript, []) => None,
            _ => return None,
        };
        (function.body.len() <= MAX_BODY).then(|| Self {
            code,
            function,
            says_equal,
            other: other.map_or("arguments", |at| code.word(at)),
        })
    }

    pub(super) fn fault(&self) -> Option<&'static str> {
        let (code, body) = (self.code, &self.function.body);
        let results = self.results();
        let last = results.last()?;
        let refuses = |result: &Tokens| {
            self.constant(result.clone()) == Some(!self.says_equal)
                || FAILURES.contains(&code.word(result.start))
        };
        if self.other == "_" || !code.has_any(body.clone(), &[self.other]) {
            return (!results.iter().all(refuses))
                .then_some("ignores the value that it is compared with");
        }
        if self.copies(body.clone()) {
            return Some("makes the two values equal before it compares them");
        }
        if !code.has_any(body.clone(), &FAILURES[1..])
            && results
                .iter()
                .all(|result| self.accepts_blindly(result.clone()))
        {
            return Some("never says that two values differ");
        }
        if code.has_any(body.clone(), &["True", "true"])
            && self.says_equal
            && self.is_blind_but_for_locals()
        {
            return Some("accepts values without comparing them with its own");
        }
        let is_unearned = |result: &Tokens| {
            let lead = body.start..result.start;
            self.accepts_blindly(result.clone())
                && self.is_blind(lead.clone())
                && (result == last || !self.names_a_value(lead))
        };
        results
            .iter()
            .any(is_unearned)
            .then_some("accepts values without comparing them with its own")
    }

    /// The function that it leaves the whole answer to.
    pub(super) fn helper(&self) -> Option<&'a str> {
        let [result] = &self.results()[..] else {
            return None;
        };
        let open = self.code.partner(result.end - 1);
        let is_own = open == result.start + 1
            || open == result.start + 3 && matches!(self.code.word(result.start), "self" | "this");
        (is_own && self.code.word(open) == "(").then(|| self.code.before(open))
    }

    /// Whether all that it returns comes from variables that know nothing of its own value.
    fn is_blind_but_for_locals(&self) -> bool {
        let (code, body) = (self.code, &self.function.body);
        let assigned = body
            .clone()
            .filter(|&at| matches!(code.word(at + 1), "=" | ":="));
        let locals: Vec<_> = assigned.map(|at| code.word(at)).collect();
        !locals.is_empty()
            && body
                .clone()
                .all(|at| locals.contains(&code.word(at)) || self.is_blind(at..at + 1))
    }

    /// Whether it assigns to a part of one value from the other.
    fn copies(&self, tokens: Tokens) -> bool {
        let code = self.code;
        tokens.filter(|&at| code.word(at) == "=").any(|sign| {
            let statement = code.statement_at(sign);
            let from = |names: &[&str]| code.has_any(sign..statement.end, names);
            matches!(code.word(statement.start + 1), "." | "[")
                && match code.word(statement.start) {
                    "self" | "this" => from(&[self.other]),
                    target => target == self.other && from(&["self", "this"]),
                }
        })
    }

    /// The expressions that it returns.
    fn results(&self) -> Vec<Tokens> {
        let (code, body) = (self.code, &self.function.body);
        let returns = body.clone().filter(|&at| code.word(at) == "return");
        let mut results: Vec<_> = returns.map(|at| code.expression_at(at + 1)).collect();
        if self.function.yields_tail && code.before(body.end) != ";" {
            let tail = code.split(body.clone(), &[";"]).pop();
            results.extend(tail.filter(|tail| code.word(tail.start) != "return"));
        }
        results.retain(|result| !result.is_empty());
        results
    }

    /// Whether this result can be "equal" whatever the method's own value is.
    fn accepts_blindly(&self, result: Tokens) -> bool {
        let code = self.code;
        let (any, all) = match self.says_equal {
            true => (["or", "||"], ["and", "&&"]),
            false => (["and", "&&"], ["or", "||"]),
        };
        let holds = |term: Tokens| match self.constant(term.clone()) {
            Some(value) => value == self.says_equal,
            None => {
                let is_own_truth = self.unwrapped(term.clone()).len() == 1
                    && code.before(self.unwrapped(term.clone()).end) == "self";
                let is_answer = !code.has_any(term.clone(), &FAILURES);
                is_own_truth
                    || is_answer && self.is_blind(term.clone()) && !self.names_a_value(term)
            }
        };
        let branches = code.split(self.unwrapped(result), &any);
        branches.into_iter().any(|branch| {
            code.split(self.unwrapped(branch), &all)
                .into_iter()
                .all(holds)
        })
    }

    fn unwrapped(&self, mut tokens: Tokens) -> Tokens {
        loop {
            let open = tokens.start
                + usize::from(matches!(self.code.word(tokens.start), "bool" | "Boolean"));
            if self.code.word(open) != "(" || self.code.after(open) != tokens.end {
                return tokens;
            }
            tokens = self.code.inside(open);
        }
    }

    /// The truth of a literal, its negation, or a comparison of something with itself.
    fn constant(&self, term: Tokens) -> Option<bool> {
        let (code, term) = (self.code, self.unwrapped(term));
        let sides = code.split(term.clone(), &["==", "===", "is", "<=", ">="]);
        if let [left, right] = &sides[..] {
            return (code.fingerprint(left.clone()) == code.fingerprint(right.clone()))
                .then_some(true);
        }
        match code.word(term.start) {
            "not" | "!" if term.len() > 1 => {
                self.constant(term.start + 1..term.end).map(|value| !value)
            }
            _ if term.len() != 1 => None,
            "False" | "false" | "0" | "None" => Some(false),
            "True" | "true" => Some(true),
            _ => code.is(term.start, Kind::Number).then_some(true),
        }
    }

    /// Whether these tokens know nothing of the method's own value or type, its length aside.
    fn is_blind(&self, tokens: Tokens) -> bool {
        let mut names = tokens
            .filter(|&at| {
                self.code.is_root(at)
                    && !self
                        .code
                        .spells(at.saturating_sub(2), &["len", "(", "self", ")"])
            })
            .map(|at| self.code.word(at));
        names.all(|name| {
            name == self.other
                || NEUTRAL.contains(&name)
                || FAILURES.contains(&name)
                || name.ends_with("Error")
        })
    }

    /// Whether it tests for one particular value, as a null object does.
    fn names_a_value(&self, mut tokens: Tokens) -> bool {
        let code = self.code;
        !code.has_any(tokens.clone(), &["type", "typeof", "len"])
            && tokens.any(|at| match (code.word(at), code.word(at + 1)) {
                ("!=" | "!==", _) | ("is", "not") => !self.says_equal,
                ("==" | "===" | "is", _) => self.says_equal,
                _ => false,
            })
    }
}
