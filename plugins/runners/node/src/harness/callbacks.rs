//! Hands the functions of a file's tests and hooks to the driver, whichever tool runs them.

use oxc_ast::ast::{CallExpression, Expression, FunctionBody, Program};
use oxc_ast_visit::{VisitJs, walk_js};
use ringfence_mutants::{Insertion, Span};

use crate::mutants::span;

/// If `only` has any titles, the other tests are left as they are.
pub(super) fn wrappers(program: &Program, only: &[String]) -> Vec<Insertion> {
    let mut found = Callbacks {
        text: program.source_text,
        only,
        group: 0..program.source_text.len(),
        tests: Vec::new(),
        hooks: Vec::new(),
    };
    found.visit_program(program);
    let wrap = |span: &Span, before| Insertion {
        span: span.clone(),
        before,
        after: ")".into(),
    };
    let test = |(test, title): &(Span, String)| {
        let mut hooks = Vec::from_iter(
            found
                .hooks
                .iter()
                .filter(|it| it.group.contains(&test.start)),
        );
        hooks.sort_by_key(|it| it.group.start);
        let (before, mut after): (Vec<&Hook>, Vec<_>) =
            hooks.into_iter().partition(|it| it.is_before);
        after.reverse();
        let ids = Vec::from_iter(after.iter().chain(&before).map(|it| it.function.start));
        wrap(
            test,
            format!("__mutants().test({{ title: {title:?}, between: {ids:?} }}, "),
        )
    };
    let hook = |it: &Hook| {
        wrap(
            &it.function,
            format!("__mutants().hook({}, ", it.function.start),
        )
    };
    (found.tests.iter().map(test))
        .chain(found.hooks.iter().map(hook))
        .collect()
}

/// A function that runs before or after each test of a group.
struct Hook {
    function: Span,
    group: Span,
    is_before: bool,
}

struct Callbacks<'a> {
    text: &'a str,
    only: &'a [String],
    group: Span,
    /// Each with the start of its title, up to anything that a tool fills in or escapes.
    tests: Vec<(Span, String)>,
    hooks: Vec<Hook>,
}

impl<'t> VisitJs<'t> for Callbacks<'_> {
    fn visit_function_body(&mut self, body: &FunctionBody<'t>) {
        let outer = std::mem::replace(&mut self.group, span(body));
        walk_js::walk_function_body(self, body);
        self.group = outer;
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'t>) {
        let mut arguments = call.arguments.iter().filter_map(|it| it.as_expression());
        let title = match arguments.clone().next() {
            Some(Expression::StringLiteral(it)) => Some(it.value.as_str()),
            _ => None,
        };
        let function = arguments.find_map(|it| match it {
            Expression::ArrowFunctionExpression(function) => {
                Some((span(it), function.params.is_empty()))
            }
            Expression::FunctionExpression(function) => {
                Some((span(it), function.params.is_empty()))
            }
            _ => None,
        });
        let callee = self.text[span(&call.callee)].split(['(', '`', '<']).next();
        let is_wanted = self.only.is_empty()
            || title.is_none_or(|title| self.only.iter().any(|it| it == title));
        // A function with parameters is handed a callback or a context, which serves for one run.
        match (callee.unwrap_or_default(), function) {
            ("test" | "it", Some((function, true)))
            | ("test.each" | "it.each", Some((function, _))) => {
                let is_plain = |it: &char| it.is_alphanumeric() || " .,-_()".contains(*it);
                let start = title
                    .unwrap_or_default()
                    .chars()
                    .take_while(is_plain)
                    .collect();
                self.tests.extend(is_wanted.then_some((function, start)));
            }
            (name @ ("beforeEach" | "afterEach"), Some((function, true))) => {
                self.hooks.push(Hook {
                    function,
                    group: self.group.clone(),
                    is_before: name == "beforeEach",
                })
            }
            _ => walk_js::walk_call_expression(self, call),
        }
    }
}
