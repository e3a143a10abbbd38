//! The mutants that need only tokens, for Go and Java. Some do not build, and count for nothing.

use ringfence_syntax::{Code, Kind, Language, Tokens, within};

use crate::{Form, Sites, words};

/// A statement that starts with one of these declares something, or carries on the one before.
const NO_STATEMENTS: &str = "package import type func else case default catch finally @ ) ] . ,";

/// Adds the mutants of a file in one of those languages.
pub fn by_tokens(language: Language, sites: &mut Sites) {
    let code = Code::read(language, sites.text);
    let bodies = code.outer_bodies();
    for statement in &code.statements {
        let (tokens, first) = (statement.tokens.clone(), code.word(statement.tokens.start));
        let in_a_body = within(&bodies, tokens.start);
        let declares = NO_STATEMENTS.split(' ').any(|it| it == first);
        let is_a_value = code.has_any(tokens.clone(), &["="]) && !declares;
        if !sites.touches(&code.span(&tokens)) || !(in_a_body || is_a_value) || logs(&code, &tokens)
        {
            continue;
        }
        condition(&code, &tokens, sites);
        if in_a_body
            && !declares
            && code.tokens[tokens.start].opens_line
            && code.before(tokens.end) != ","
        {
            whole_statement(&code, &tokens, sites);
        }
        if !matches!(first, "throw" | "panic") {
            tokens.for_each(|at| token(&code, at, sites));
        }
    }
}

fn logs(code: &Code, tokens: &Tokens) -> bool {
    let callee = tokens
        .clone()
        .take_while(|&at| code.is(at, Kind::Name) || code.word(at) == ".");
    let callee = Vec::from_iter(callee.map(|at| code.word(at)));
    callee.get(1).is_none_or(|it| *it == ".") && words::logs(&callee.concat())
}

/// The condition stays, so that Go finds no variable unused.
fn condition(code: &Code, tokens: &Tokens, sites: &mut Sites) {
    let start = tokens.start + usize::from(code.word(tokens.start) == "else");
    let inside = match code.language {
        Language::Go if code.word(tokens.end) == "{" => start + 1..tokens.end,
        Language::Java => code.inside(start + 1),
        _ => return,
    };
    if code.word(start) == "if" && !inside.is_empty() {
        let span = code.span(&inside);
        for (value, joined) in [("true", "||"), ("false", "&&")] {
            let new = format!("{value} {joined} ({})", sites.code(&span));
            let fault = format!("with `{value}` for this condition");
            sites.add(Form::Fixed, span.clone(), span.clone(), &new, fault);
        }
    }
}

fn whole_statement(code: &Code, tokens: &Tokens, sites: &mut Sites) {
    let (span, first) = (code.span(tokens), code.word(tokens.start));
    let is_go = code.language == Language::Go;
    let is_whole = match is_go {
        true => code.tokens.get(tokens.end).is_some_and(|it| it.opens_line),
        false => code.word(tokens.end) == ";",
    };
    let is_keyword = matches!(first, "if" | "for" | "while" | "return" | "super" | "var");
    let acts = matches!(
        code.word(tokens.start + 1),
        "." | "(" | "[" | "=" | "+=" | "-=" | "+" | "-"
    );
    if is_whole
        && (acts && !is_keyword || matches!(first, "throw" | "break" | "continue" | "defer"))
    {
        sites.remove(span.clone(), "", Form::Fixed);
    } else if is_whole && first == "return" && is_go && code.before(tokens.end) == "err" {
        sites.replace(code.span(&(tokens.end - 1..tokens.end)), "nil");
    } else if is_whole && first == "return" && !is_go && tokens.len() > 1 {
        sites.spare(code.span(&(tokens.start + 1..tokens.end)), "null");
    }
    let crash = if is_go {
        "if true { panic(0) }; "
    } else {
        "if (true) throw new Error(); "
    };
    sites.probe(span.start..span.start, crash, Form::Fixed);
}

fn token(code: &Code, at: usize, sites: &mut Sites) {
    let (span, word) = (code.span(&(at..at + 1)), code.word(at));
    let is_order = |word| matches!(word, "<" | "<=" | ">" | ">=");
    match (code.tokens[at].kind, word) {
        (Kind::Number, _) => sites.number(span, is_order(code.before(at))),
        (Kind::Name, "true") => sites.replace(span, "false"),
        (Kind::Name, "false") => sites.replace(span, "true"),
        (Kind::Name, "min" | "max") if code.word(at + 1) == "(" => {
            sites.call(span.clone(), span, false)
        }
        (Kind::Punctuation, _) if is_binary(code, at) => sites.operator(span.clone(), span, word),
        _ => {}
    }
}

/// Formatters space a binary operator evenly. They do not so space a sign, a pointer or a type's brackets.
fn is_binary(code: &Code, at: usize) -> bool {
    let [Some(left), Some(operator), Some(right)] =
        [at.wrapping_sub(1), at, at + 1].map(|it| code.tokens.get(it))
    else {
        return false;
    };
    let spaced = [left.end < operator.offset, operator.end < right.offset];
    let joins_text = operator.text == "+" && (left.kind == Kind::Text || right.kind == Kind::Text);
    let is_tight_sum = spaced == [false; 2]
        && "+-*/%".contains(&*operator.text)
        && (left.kind != Kind::Punctuation || left.text == ")")
        && (right.kind != Kind::Punctuation || right.text == "(");
    !joins_text && (spaced == [true; 2] || is_tight_sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults(language: Language, text: &str) -> Vec<String> {
        let mut sites = Sites::new(text, &Vec::from_iter(1..20));
        by_tokens(language, &mut sites);
        let faults = sites.into_mutants().into_iter().filter(|it| !it.probe);
        faults
            .map(|it| format!("{}: {}", it.line, it.fault))
            .collect()
    }

    #[test]
    fn go_gets_faults_in_its_logic_and_none_in_types_or_logging() {
        let text = "package a\n\nfunc f(p *int, n int) error {\n\tlog.Print(n + 1)\n\tif n >= 10 {\n\t\treturn err\n\t}\n\tsave(n*n, &p)\n}\n";
        let expected = [
            "5: with `true` for this condition",
            "5: with `false` for this condition",
            "5: with `>` for `>=`",
            "5: with `11` for `10`",
            "5: with `9` for `10`",
            "6: with `nil` for `err`",
            "8: without `save(n*n, &p)`",
            "8: with `/` for `*`",
        ];
        assert_eq!(faults(Language::Go, text), expected);
    }

    #[test]
    fn javas_generics_are_no_comparisons() {
        let text = "class A {\n  List<String> f(int n) {\n    List<String> all = of(n - m);\n    throw new Error(\"a\" + 1);\n  }\n}\n";
        let expected = [
            "3: with `+` for `-`",
            "4: without `throw new Error(\"a\" + 1)`",
        ];
        assert_eq!(faults(Language::Java, text), expected);
    }
}
