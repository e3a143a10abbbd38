//! The mutants of JavaScript and TypeScript.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Expression, Program, Statement};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use oxc_syntax::scope::ScopeFlags;
use ringfence_mutants::{Form, Sites, Span, words};

/// Bundlers read the arguments of these as they are written.
const STATIC: [&str; 3] = ["require", "import.meta.", "Symbol"];

/// Hands a file's tree to `read`, if it parses.
pub(crate) fn parsed<T>(path: &str, text: &str, read: impl FnOnce(&Program) -> T) -> Option<T> {
    let (allocator, kind) = (Allocator::default(), SourceType::from_path(path).ok()?);
    let options = ParseOptions {
        allow_return_outside_function: true,
        ..ParseOptions::default()
    };
    let kind = kind.with_jsx(kind.is_jsx() || kind.is_javascript());
    let parsed = Parser::new(&allocator, text, kind)
        .with_options(options)
        .parse();
    (!parsed.panicked && parsed.diagnostics.is_empty()).then(|| read(&parsed.program))
}

/// Where a file's code starts, after its leading comments.
pub(crate) fn start(program: &Program) -> usize {
    let first = program.directives.first().map(span);
    first
        .or(program.body.first().map(span))
        .map_or(0, |it| it.start)
}

/// Adds a file's mutants, marks where statements start with an expression, and gives its [`start`].
pub(crate) fn find(path: &str, sites: &mut Sites) -> Option<usize> {
    parsed(path, sites.text, |program| {
        sites.at_load = true;
        Finder {
            sites,
            in_chain: false,
        }
        .visit_program(program);
        start(program)
    })
}

pub(crate) fn span(node: &impl GetSpan) -> Span {
    node.span().start as usize..node.span().end as usize
}

struct Finder<'s, 'a> {
    sites: &'s mut Sites<'a>,
    /// A switch around a part of `a?.b().c` would end its short cut.
    in_chain: bool,
}

impl<'a> Finder<'_, 'a> {
    fn code(&self, node: &impl GetSpan) -> &'a str {
        self.sites.code(&span(node))
    }

    /// Logging, a message or an import.
    fn is_left_alone(&self, value: &Expression) -> bool {
        match value.get_inner_expression() {
            Expression::AwaitExpression(it) => self.is_left_alone(&it.argument),
            Expression::CallExpression(call) => {
                let callee = self.code(&call.callee);
                let is_static =
                    |it: &&str| callee == *it || it.ends_with('.') && callee.starts_with(it);
                words::logs(callee) || STATIC.iter().any(is_static)
            }
            Expression::ChainExpression(it) => {
                words::logs(self.code(&**it)) && self.code(&**it).ends_with(')')
            }
            Expression::StaticMemberExpression(it) => {
                self.is_left_alone(&it.object) && !it.object.is_string_literal()
            }
            Expression::StringLiteral(it) => words::is_prose(&it.value),
            Expression::ImportExpression(_) => true,
            _ => false,
        }
    }

    /// What is given a `name` for people's words or for tuning, and is written out.
    fn is_setting(&self, name: &str, value: &Expression) -> bool {
        let is_text = self.code(value).contains(['"', '\'', '`']) && !value.is_function();
        words::names_a_message(name) && is_text
            || words::names_tuning(name) && value.is_literal()
            || self.is_left_alone(value)
    }

    fn only_logs(&self, statement: &Statement) -> bool {
        match statement {
            Statement::BlockStatement(it) => it.body.iter().all(|it| self.only_logs(it)),
            Statement::ExpressionStatement(it) => self.is_left_alone(&it.expression),
            _ => false,
        }
    }

    fn condition(&mut self, test: &Expression, values: &[&str]) {
        if !test.is_literal() {
            values
                .iter()
                .for_each(|it| self.sites.replace(span(test), it));
            self.operands(test);
        }
    }

    /// As visiting it, less what the constants in place of the whole already show.
    fn operands(&mut self, test: &Expression) {
        match test.without_parentheses() {
            Expression::BinaryExpression(it) if it.operator.is_equality() => {
                walk_js::walk_binary_expression(self, it)
            }
            Expression::UnaryExpression(it) if it.operator.is_not() => self.operands(&it.argument),
            _ => self.visit_expression(test),
        }
    }

    /// A value that is handed on. `undefined` in its place shows whether anything looks at it.
    fn value(&mut self, value: &Expression) {
        let inner = value.get_inner_expression();
        let is_plain = inner.is_literal() && !matches!(inner, Expression::RegExpLiteral(_));
        let declares = inner.is_function() || matches!(inner, Expression::ClassExpression(_));
        if !is_plain && !declares && !self.is_left_alone(value) {
            self.sites.spare(span(value), "undefined");
        }
        self.visit_expression(value);
    }

    fn returned(&mut self, value: &Expression) {
        match value.without_parentheses() {
            Expression::BinaryExpression(it)
                if it.operator.is_equality() || it.operator.is_compare() =>
            {
                return self.condition(value, &["true", "false"]);
            }
            Expression::UnaryExpression(it) if it.operator.is_not() => {
                return self.condition(value, &["true", "false"]);
            }
            inner if inner.is_null() || self.code(inner) == "undefined" => {
                self.sites.replace(span(value), "true")
            }
            inner if inner.is_literal() || inner.is_function() || self.is_left_alone(inner) => {}
            // The second is for a test that only asks whether there is a result.
            _ => ["undefined", "\"X\""]
                .iter()
                .for_each(|it| self.sites.replace(span(value), it)),
        }
        self.visit_expression(value);
    }

    /// Without a case's own `break`, the next case mostly does no harm.
    fn in_a_case(&mut self, statement: &Statement) {
        match statement {
            Statement::BreakStatement(_) => {}
            Statement::BlockStatement(it) => it.body.iter().for_each(|it| self.in_a_case(it)),
            _ => self.visit_statement(statement),
        }
    }

    fn in_function(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = (self.sites.at_load, self.in_chain);
        (self.sites.at_load, self.in_chain) = (false, false);
        visit(self);
        (self.sites.at_load, self.in_chain) = outer;
    }

    fn statement_of(&mut self, statement: &Statement, value: &Expression) {
        self.sites.marks.push(span(value).start);
        let is_kept = match value {
            Expression::AssignmentExpression(it)
                if self.is_setting(self.code(&it.left), &it.right) =>
            {
                return;
            }
            // It exports something.
            Expression::AssignmentExpression(_) => self.sites.at_load,
            Expression::CallExpression(it) => it.callee.is_super(),
            _ => self.sites.at_load,
        };
        if !is_kept && !self.is_left_alone(value) {
            self.sites.remove(span(statement), ";", Form::Statement);
        }
        self.visit_expression(value);
    }
}

impl<'t> VisitJs<'t> for Finder<'_, '_> {
    fn visit_statement(&mut self, statement: &Statement<'t>) {
        let whole = span(statement);
        match statement {
            _ if !self.sites.touches(&whole) => {}
            Statement::IfStatement(it)
                if self.only_logs(&it.consequent)
                    && it.alternate.iter().all(|it| self.only_logs(it)) => {}
            Statement::IfStatement(it) => {
                self.condition(&it.test, &["true", "false"]);
                self.visit_statement(&it.consequent);
                it.alternate.iter().for_each(|it| self.visit_statement(it));
            }
            Statement::WhileStatement(it) => {
                self.condition(&it.test, &["false"]);
                self.visit_statement(&it.body);
            }
            Statement::ForStatement(it) => {
                it.test.iter().for_each(|it| self.condition(it, &["false"]));
                it.init
                    .iter()
                    .for_each(|it| self.visit_for_statement_init(it));
                self.visit_statement(&it.body);
            }
            Statement::ForOfStatement(it) => {
                self.sites.replace(span(&it.right), "[]");
                walk_js::walk_statement(self, statement);
            }
            Statement::ReturnStatement(it) => match &it.argument {
                Some(value) => self.returned(value),
                None => self.sites.remove(whole, ";", Form::Statement),
            },
            Statement::ThrowStatement(_)
            | Statement::ContinueStatement(_)
            | Statement::BreakStatement(_) => {
                self.sites.remove(whole, ";", Form::Statement);
            }
            Statement::SwitchStatement(it) => {
                self.value(&it.discriminant);
                for case in &it.cases {
                    case.test.iter().for_each(|it| self.value(it));
                    case.consequent.iter().for_each(|it| self.in_a_case(it));
                }
            }
            Statement::ExpressionStatement(it) => self.statement_of(statement, &it.expression),
            _ => walk_js::walk_statement(self, statement),
        }
    }

    fn visit_expression(&mut self, value: &Expression<'t>) {
        let whole = span(value);
        if !self.sites.touches(&whole) || self.is_left_alone(value) {
            return;
        }
        match value {
            Expression::BinaryExpression(it) => {
                let (operator, sides) = (it.operator.as_str(), [&it.left, &it.right]);
                if operator != "in"
                    && !sides
                        .iter()
                        .any(|it| operator == "+" && it.is_string_literal())
                {
                    self.sites
                        .operator(whole, span(&it.left).end..span(&it.right).start, operator);
                }
                return sides.into_iter().for_each(|side| match side {
                    Expression::NumericLiteral(_) => {
                        self.sites.number(span(side), it.operator.is_compare())
                    }
                    _ => self.visit_expression(side),
                });
            }
            Expression::LogicalExpression(it) => {
                let gap = span(&it.left).end..span(&it.right).start;
                if let Some(at) = self.sites.code(&gap).find("??") {
                    self.sites
                        .edit(whole.clone(), gap.start + at..whole.end, "");
                }
                self.sites.operator(whole, gap, it.operator.as_str());
                return [&it.left, &it.right]
                    .into_iter()
                    .for_each(|it| self.value(it));
            }
            Expression::ConditionalExpression(it) => {
                self.condition(&it.test, &["true", "false"]);
                return [&it.consequent, &it.alternate]
                    .into_iter()
                    .for_each(|it| self.value(it));
            }
            Expression::UnaryExpression(it) if it.operator.is_not() => {
                self.sites
                    .edit(whole.clone(), whole.start..whole.start + 1, "");
                return self.operands(&it.argument);
            }
            Expression::UnaryExpression(it) if it.operator.is_void() => return,
            Expression::CallExpression(it) if !self.in_chain => {
                if let Expression::StaticMemberExpression(member) = &it.callee {
                    self.sites.call(whole, span(&member.property), true);
                }
            }
            Expression::NewExpression(it) if words::makes_an_error(self.code(&it.callee)) => return,
            Expression::ChainExpression(_) => {
                let outer = std::mem::replace(&mut self.in_chain, true);
                walk_js::walk_expression(self, value);
                return self.in_chain = outer;
            }
            Expression::NumericLiteral(_) => self.sites.number(whole, false),
            Expression::BooleanLiteral(it) => self
                .sites
                .replace(whole, if it.value { "false" } else { "true" }),
            Expression::StringLiteral(it) => self.sites.string(whole, &it.value),
            Expression::TaggedTemplateExpression(_) => return,
            _ => {}
        }
        walk_js::walk_expression(self, value);
    }

    fn visit_argument(&mut self, it: &ast::Argument<'t>) {
        match it.as_expression() {
            Some(value) => self.value(value),
            None => walk_js::walk_argument(self, it),
        }
    }

    fn visit_array_expression_element(&mut self, it: &ast::ArrayExpressionElement<'t>) {
        match it.as_expression() {
            Some(value) => self.value(value),
            None => walk_js::walk_array_expression_element(self, it),
        }
    }

    fn visit_variable_declarator(&mut self, it: &ast::VariableDeclarator<'t>) {
        if let Some(value) = it
            .init
            .as_ref()
            .filter(|value| !self.is_setting(self.code(&it.id), value))
        {
            self.value(value);
            self.visit_binding_pattern(&it.id);
        }
    }

    fn visit_object_property(&mut self, it: &ast::ObjectProperty<'t>) {
        let name = self.code(&it.key);
        if it.shorthand && !self.sites.at_load {
            let (whole, fault) = (span(it), format!("with `undefined` for `{name}`"));
            let end = whole.end..whole.end;
            self.sites
                .sparing(|it| it.add(Form::Property, whole, end, ": undefined", fault));
        } else if !it.shorthand && !self.is_setting(name.trim_matches(['"', '\'']), &it.value) {
            self.value(&it.value);
        }
    }

    fn visit_property_definition(&mut self, it: &ast::PropertyDefinition<'t>) {
        if let Some(value) = it
            .value
            .as_ref()
            .filter(|value| !self.is_setting(self.code(&it.key), value))
        {
            self.value(value);
        }
    }

    fn visit_function(&mut self, it: &ast::Function<'t>, flags: ScopeFlags) {
        self.in_function(|finder| walk_js::walk_function(finder, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ast::ArrowFunctionExpression<'t>) {
        self.in_function(|finder| match it.body.as_expression() {
            Some(value) => finder.returned(value),
            None => walk_js::walk_arrow_function_expression(finder, it),
        });
    }

    fn visit_jsx_attribute(&mut self, it: &ast::JSXAttribute<'t>) {
        let name = self.code(&it.name);
        if !words::names_a_message(name) && name != "key" {
            walk_js::walk_jsx_attribute(self, it);
        }
    }

    fn visit_jsx_expression_container(&mut self, it: &ast::JSXExpressionContainer<'t>) {
        let value = it.expression.as_expression();
        value
            .into_iter()
            .filter(|it| !it.is_string_literal())
            .for_each(|it| self.value(it));
    }

    fn visit_property_key(&mut self, _: &ast::PropertyKey<'t>) {}

    fn visit_decorator(&mut self, _: &ast::Decorator<'t>) {}

    fn visit_ts_enum_declaration(&mut self, _: &ast::TSEnumDeclaration<'t>) {}
}

#[cfg(test)]
mod tests {
    use ringfence_mutants::testing;
    use ringfence_runners::BuiltIn;
    use ringfence_sdk::NoSettings;
    use ringfence_sdk::runner::Runner;

    fn runner() -> impl Runner {
        BuiltIn::<crate::Node>::new(NoSettings {})
    }

    #[test]
    fn logic_gets_faults() {
        let text = "function f(a, b) {\n  if (!a) throw new Error('none');\n  save(a.trim());\n  return b ?? 1;\n}\n";
        let expected = [
            "2: with `true` for `!a`",
            "2: with `false` for `!a`",
            "2: without `throw new Error('none')`",
            "3: without `save(a.trim())`",
            "3: without `.trim()`",
            "4: with `undefined` for `b ?? 1`",
            "4: with `\"X\"` for `b ?? 1`",
            "4: without `?? 1`",
            "4: with `2` for `1`",
        ];
        assert_eq!(testing::faults(&runner(), "a.js", text), expected);
    }

    #[test]
    fn logging_messages_and_types_get_none() {
        let text = "import a from 'a';\nconst b = require('b');\ntype C = 1 | 'c';\nenum D { E = 1 }\n\
            export function f(n: 2) {\n  if (n > 1) console.log(n + 1);\n  const message = `${n}!`;\n}\n";
        assert_eq!(testing::faults(&runner(), "a.ts", text), [""; 0]);
    }

    #[test]
    fn every_mutant_parses_alone_and_built_in() {
        let text = "#!/usr/bin/env node\r\n'use client'\r\nexport default async function* f<T>(a: T, { b = 1 }) {\r\n\
            let c = a ?? (b || 0x1f)\r\n'é'.trim().x = 1n\r\nif (a) c++; else if (b) return\r\nelse yield a?.b().trim().c\r\n\
            for (const d of [...a, 1.5]) switch (d) { case 'k': break; default: continue }\r\n\
            g({ 'k': 1,\r\nb,\r\nm() { return !a } }, () => ({ c } as const))\r\n\
            return <A b='c' d={a < 2} {...b}>it's {a && <b />}</A>\r\n}\r\n";
        let versions = testing::versions(&runner(), "a.tsx", text);
        assert!(versions.len() > 20 && versions[versions.len() - 1].contains(".on(20)"));
        for version in versions {
            assert!(
                super::parsed("a.tsx", &version, |_| ()).is_some(),
                "{version}"
            );
        }
    }
}
