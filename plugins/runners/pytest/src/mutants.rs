//! Python's mutants.

use std::collections::BTreeSet;

use ringfence_mutants::{Form, Sites, Span, words};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, CmpOp, Expr, Stmt};
use ruff_text_size::Ranged;

/// A handler for all errors is narrowed to each of these in turn.
const KINDS_OF_ERROR: [&str; 5] = [
    "OSError",
    "ValueError",
    "LookupError",
    "TypeError",
    "RuntimeError",
];

/// Calls that make types, and the conditions of code that no test is meant to run.
const TYPE_MAKERS: [&str; 6] = [
    "TypeVar",
    "ParamSpec",
    "TypeVarTuple",
    "NewType",
    "namedtuple",
    "TypedDict",
];
const NEVER_TESTED: [&str; 2] = ["TYPE_CHECKING", "__main__"];

/// Adds a file's mutants, and gives the offset at which its first statement may stand.
pub(crate) fn find(sites: &mut Sites) -> Option<usize> {
    let parsed = ruff_python_parser::parse_module(sites.text).ok()?;
    sites.at_load = true;
    let mut finder = Finder {
        sites,
        bound: BTreeSet::new(),
        is_method: false,
    };
    finder.visit_body(parsed.suite());
    let must_lead = |it: &&Stmt| match it {
        Stmt::ImportFrom(import) => import.module.as_deref() == Some("__future__"),
        _ => is_docstring(it),
    };
    let first = parsed.suite().iter().find(|it| !must_lead(it));
    Some(first.map_or(0, |it| span(it).start))
}

fn span(node: &impl Ranged) -> Span {
    node.range().into()
}

fn is_docstring(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Expr(it) if it.value.is_string_literal_expr())
}

struct Finder<'s, 'a> {
    sites: &'s mut Sites<'a>,
    /// The variables that have a value so far in this function.
    bound: BTreeSet<&'a str>,
    is_method: bool,
}

impl<'a> Finder<'_, 'a> {
    fn code(&self, node: &impl Ranged) -> &'a str {
        self.sites.code(&span(node))
    }

    /// Logging, a message or a type.
    fn is_left_alone(&self, value: &Expr) -> bool {
        match value {
            Expr::Await(it) => self.is_left_alone(&it.value),
            Expr::Call(call) => {
                let callee = self.code(&*call.func);
                let name = callee.rsplit('.').next().unwrap_or(callee);
                let is_text = |it: &Expr| matches!(it, Expr::StringLiteral(_) | Expr::FString(_));
                words::logs(callee)
                    || words::names_tuning(name)
                    || TYPE_MAKERS.contains(&name)
                    || matches!(name, "print" | "_" | "gettext" | "gettext_lazy")
                        && call.arguments.args.iter().all(is_text)
            }
            Expr::StringLiteral(it) => words::is_prose(it.value.to_str()),
            Expr::EllipsisLiteral(_) => true,
            _ => false,
        }
    }

    /// What is given a `name` for people's words or for tuning, and is written out.
    fn is_setting(&self, name: &str, value: &Expr) -> bool {
        let is_text = self.code(value).contains(['"', '\'']) || value.is_name_expr();
        words::names_a_message(name) && is_text
            || words::names_tuning(name)
            || self.is_left_alone(value)
    }

    fn only_logs(&self, body: &[Stmt]) -> bool {
        body.iter().all(|it| match it {
            Stmt::Expr(it) => self.is_left_alone(&it.value),
            _ => false,
        })
    }

    fn remove(&mut self, statement: &Stmt) {
        let (text, span) = (self.sites.text, span(statement));
        let opens_line = text[..span.start]
            .trim_end_matches([' ', '\t'])
            .ends_with('\n');
        let is_alone = opens_line && !text[span.end..].trim_start_matches(' ').starts_with(';');
        let form = if is_alone {
            Form::Statement
        } else {
            Form::Fixed
        };
        self.sites.remove(span, "pass", form);
    }

    fn condition(&mut self, test: &Expr, values: &[&str]) {
        if !test.is_literal_expr() {
            values
                .iter()
                .for_each(|it| self.sites.replace(span(test), it));
            self.operands(test);
        }
    }

    /// A value that is handed on. `None` in its place shows whether anything looks at it.
    fn value(&mut self, value: &Expr) {
        let is_plain =
            value.is_literal_expr() || value.is_starred_expr() || value.is_generator_expr();
        if !is_plain && !self.is_left_alone(value) {
            self.sites.spare(span(value), "None");
        }
    }

    fn returned(&mut self, value: &Expr) {
        match value {
            Expr::Compare(_) => return self.condition(value, &["True", "False"]),
            Expr::UnaryOp(it) if it.op.is_not() => {
                return self.condition(value, &["True", "False"]);
            }
            Expr::NoneLiteral(_) => self.sites.replace(span(value), "True"),
            _ if self.code(value) == "NotImplemented" => self.sites.replace(span(value), "True"),
            _ if value.is_literal_expr() => {}
            // The second is for a test that only asks whether there is a result.
            _ => ["None", "\"X\""]
                .iter()
                .for_each(|it| self.sites.replace(span(value), it)),
        }
        self.visit_expr(value);
    }

    /// As visiting it, less what the constants in place of the whole already show.
    fn operands(&mut self, test: &Expr) {
        match test {
            Expr::Compare(it) if it.ops.len() == 1 && !is_order(it.ops[0]) => {
                visitor::walk_expr(self, test)
            }
            Expr::UnaryOp(it) if it.op.is_not() => self.operands(&it.operand),
            _ => self.visit_expr(test),
        }
    }

    fn assignment(&mut self, statement: &Stmt, target: &Expr, value: &Expr) {
        let name = self.code(target);
        let is_new = match target {
            Expr::Name(_) => self.bound.insert(name),
            _ => target.is_tuple_expr(),
        };
        let is_alias = matches!(
            value,
            Expr::Subscript(_) | Expr::Name(_) | Expr::Attribute(_)
        );
        if self.is_setting(name, value) || self.sites.at_load && is_alias {
            return;
        }
        match is_new {
            true => self.value(value),
            false => self.remove(statement),
        }
        self.visit_expr(value);
    }

    fn function(&mut self, function: &ast::StmtFunctionDef) {
        function
            .decorator_list
            .iter()
            .for_each(|it| self.visit_decorator(it));
        for parameter in function.parameters.iter_non_variadic_params() {
            let default = parameter.default.iter();
            for value in default
                .filter(|it| !self.is_setting(parameter.name(), it))
                .collect::<Vec<_>>()
            {
                self.visit_expr(value);
            }
        }
        let parameters = function.parameters.iter().map(|it| self.code(it.name()));
        let parameters = parameters.collect();
        let outer = (
            std::mem::replace(&mut self.bound, parameters),
            self.sites.at_load,
        );
        self.sites.at_load = false;
        self.visit_body(&function.body);
        (self.bound, self.sites.at_load) = outer;
    }

    fn branches(&mut self, it: &ast::StmtIf) {
        let clauses = it.elif_else_clauses.iter();
        let clauses = clauses.map(|it| (it.test.as_ref(), &it.body[..]));
        let all = Vec::from_iter([(Some(&*it.test), &it.body[..])].into_iter().chain(clauses));
        let is_logging = all.iter().all(|(_, body)| self.only_logs(body));
        let before = self.bound.clone();
        let mut after = before.clone();
        for (test, body) in all.into_iter().filter(|_| !is_logging) {
            if test.is_some_and(|test| NEVER_TESTED.iter().any(|it| self.code(test).contains(it))) {
                continue;
            }
            test.into_iter()
                .for_each(|it| self.condition(it, &["True", "False"]));
            self.visit_body(body);
            after.append(&mut std::mem::replace(&mut self.bound, before.clone()));
        }
        self.bound = after;
    }

    fn comparison(&mut self, it: &ast::ExprCompare) {
        let operands = Vec::from_iter([&*it.left].into_iter().chain(&it.comparators));
        for (pair, operator) in operands.windows(2).zip(&it.ops) {
            let gap = span(pair[0]).end..span(pair[1]).start;
            self.sites.operator(span(it), gap, operator.as_str());
        }
        for operand in operands {
            match operand {
                Expr::NumberLiteral(_) => self
                    .sites
                    .number(span(operand), it.ops.iter().copied().any(is_order)),
                _ => self.visit_expr(operand),
            }
        }
    }

    fn call(&mut self, call: &ast::ExprCall) {
        let callee = self.code(&*call.func);
        match &*call.func {
            _ if words::makes_an_error(callee) => return,
            _ if callee == "cast" || callee.ends_with(".cast") => {
                return call
                    .arguments
                    .args
                    .iter()
                    .skip(1)
                    .for_each(|it| self.visit_expr(it));
            }
            Expr::Attribute(it) => self.sites.call(span(call), span(&it.attr), true),
            Expr::Name(it) if callee == "sorted" && call.arguments.keywords.is_empty() => {
                self.sites.edit(span(call), span(it), "list");
            }
            Expr::Name(it) if callee == "abs" => self.sites.edit(span(call), span(it), ""),
            Expr::Name(it) => self.sites.call(span(call), span(it), false),
            _ => {}
        }
        self.visit_expr(&call.func);
        for argument in &call.arguments.args {
            self.value(argument);
            self.visit_expr(argument);
        }
        for ast::Keyword { arg, value, .. } in &call.arguments.keywords {
            if arg
                .as_ref()
                .is_some_and(|name| !self.is_setting(name, value))
            {
                self.value(value);
                self.visit_expr(value);
            }
        }
    }
}

fn is_order(operator: CmpOp) -> bool {
    matches!(operator, CmpOp::Lt | CmpOp::LtE | CmpOp::Gt | CmpOp::GtE)
}

impl<'t> Visitor<'t> for Finder<'_, '_> {
    fn visit_stmt(&mut self, statement: &'t Stmt) {
        let is_a_scope = statement.is_function_def_stmt() || statement.is_class_def_stmt();
        if is_a_scope && !self.sites.touches(&span(statement)) {
            return;
        }
        match statement {
            Stmt::FunctionDef(it) => self.function(it),
            Stmt::ClassDef(it) => {
                let outer = (
                    std::mem::take(&mut self.bound),
                    std::mem::replace(&mut self.is_method, true),
                );
                self.visit_body(&it.body);
                (self.bound, self.is_method) = outer;
            }
            Stmt::If(it) => self.branches(it),
            Stmt::While(it) => {
                self.condition(&it.test, &["False"]);
                self.visit_body(&it.body);
                self.visit_body(&it.orelse);
            }
            Stmt::For(it) if self.only_logs(&it.body) => {}
            Stmt::For(it) => {
                self.sites.replace(span(&*it.iter), "()");
                visitor::walk_stmt(self, statement);
            }
            Stmt::Return(it) => match &it.value {
                Some(value) if !self.is_left_alone(value) => self.returned(value),
                Some(_) => {}
                None => self.remove(statement),
            },
            Stmt::Assign(it) => self.assignment(statement, &it.targets[0], &it.value),
            Stmt::AnnAssign(it) if self.code(&*it.annotation).ends_with("TypeAlias") => {}
            Stmt::AnnAssign(it) => it
                .value
                .iter()
                .for_each(|value| self.assignment(statement, &it.target, value)),
            Stmt::AugAssign(it) if !self.is_setting(self.code(&*it.target), &it.value) => {
                self.remove(statement);
                self.visit_expr(&it.value);
            }
            Stmt::Expr(it) if !is_docstring(statement) && !self.is_left_alone(&it.value) => {
                self.remove(statement);
                self.visit_expr(&it.value);
            }
            // In a class that only says what subclasses have to write.
            Stmt::Raise(_)
                if self.is_method && self.code(statement).contains("NotImplementedError") => {}
            Stmt::Raise(_) | Stmt::Break(_) | Stmt::Continue(_) | Stmt::Delete(_) => {
                self.remove(statement)
            }
            Stmt::With(_) | Stmt::Try(_) | Stmt::Match(_) => visitor::walk_stmt(self, statement),
            _ => {}
        }
    }

    fn visit_except_handler(
        &mut self,
        ast::ExceptHandler::ExceptHandler(it): &'t ast::ExceptHandler,
    ) {
        let passes_it_on = it.body.last().is_some_and(Stmt::is_raise_stmt);
        let keyword = span(it).start + "except".len();
        match it.type_.as_deref() {
            Some(kind) => {
                let fault = "with a handler that catches nothing".into();
                self.sites
                    .add(Form::Expression, span(kind), span(kind), "()", fault);
                if matches!(self.code(kind), "Exception" | "BaseException") && !passes_it_on {
                    KINDS_OF_ERROR
                        .iter()
                        .for_each(|it| self.sites.replace(span(kind), it));
                }
            }
            None if passes_it_on => {}
            None => {
                for kind in KINDS_OF_ERROR {
                    let fault = format!("with `except {kind}` for `except`");
                    self.sites.add(
                        Form::Fixed,
                        keyword..keyword,
                        keyword..keyword,
                        &format!(" {kind}"),
                        fault,
                    );
                }
            }
        }
        self.visit_body(&it.body);
    }

    fn visit_expr(&mut self, value: &'t Expr) {
        let whole = span(value);
        if !self.sites.touches(&whole) || self.is_left_alone(value) {
            return;
        }
        match value {
            Expr::Compare(it) => return self.comparison(it),
            Expr::Call(it) => return self.call(it),
            Expr::BoolOp(it) => {
                for pair in it.values.windows(2) {
                    let gap = span(&pair[0]).end..span(&pair[1]).start;
                    self.sites.operator(whole.clone(), gap, it.op.as_str());
                }
                it.values.iter().for_each(|it| self.value(it));
            }
            // It formats a string, or makes a type.
            Expr::BinOp(it) if it.left.is_string_literal_expr() && it.op.is_mod() => return,
            Expr::BinOp(it) if self.sites.at_load && it.op.is_bit_or() => return,
            Expr::BinOp(it) => self.sites.operator(
                whole,
                span(&*it.left).end..span(&*it.right).start,
                it.op.as_str(),
            ),
            Expr::UnaryOp(it) if it.op.is_not() => {
                self.sites
                    .edit(whole.clone(), whole.start..whole.start + 3, "")
            }
            Expr::If(it) => {
                self.condition(&it.test, &["True", "False"]);
                return [&it.body, &it.orelse]
                    .into_iter()
                    .for_each(|it| self.visit_expr(it));
            }
            Expr::Lambda(it) => {
                let outer = std::mem::replace(&mut self.sites.at_load, false);
                self.value(&it.body);
                self.visit_expr(&it.body);
                return self.sites.at_load = outer;
            }
            Expr::Dict(it) => {
                for ast::DictItem { key, value } in &it.items {
                    let key = key.as_ref().map_or("", |it| self.code(it));
                    if !self.is_setting(key.trim_matches(['"', '\'']), value) {
                        self.value(value);
                        self.visit_expr(value);
                    }
                }
                return;
            }
            Expr::List(ast::ExprList { elts, ctx, .. })
            | Expr::Tuple(ast::ExprTuple { elts, ctx, .. })
                if ctx.is_load() =>
            {
                elts.iter()
                    .filter(|it| !it.is_slice_expr())
                    .for_each(|it| self.value(it));
            }
            Expr::NumberLiteral(_) => self.sites.number(whole, false),
            Expr::BooleanLiteral(it) => self
                .sites
                .replace(whole, if it.value { "False" } else { "True" }),
            Expr::StringLiteral(it) => self.sites.string(whole, it.value.to_str()),
            Expr::FString(_) | Expr::TString(_) => return,
            _ => {}
        }
        visitor::walk_expr(self, value);
    }

    fn visit_comprehension(&mut self, it: &'t ast::Comprehension) {
        self.sites.spare(span(&it.iter), "()");
        self.visit_expr(&it.iter);
        it.ifs
            .iter()
            .for_each(|test| self.condition(test, &["True", "False"]));
    }

    /// What a decorator is given by name mostly tunes or documents.
    fn visit_decorator(&mut self, decorator: &'t ast::Decorator) {
        let call = decorator.expression.as_call_expr().into_iter();
        call.flat_map(|it| &it.arguments.args)
            .for_each(|it| self.visit_expr(it));
    }

    fn visit_match_case(&mut self, case: &'t ast::MatchCase) {
        case.guard
            .iter()
            .for_each(|it| self.condition(it, &["True", "False"]));
        self.visit_body(&case.body);
    }
}

#[cfg(test)]
mod tests {
    use ringfence_mutants::testing;
    use ringfence_runners::BuiltIn;
    use ringfence_sdk::NoSettings;
    use ringfence_sdk::runner::Runner;

    fn runner() -> impl Runner {
        BuiltIn::<crate::Pytest>::new(NoSettings {})
    }

    #[test]
    fn logic_gets_faults() {
        let text = "def f(n, s):\n    if n >= 10:\n        raise ValueError('too many')\n    s = s.strip()\n    return n * 2\n";
        let expected = [
            "2: with `True` for `n >= 10`",
            "2: with `False` for `n >= 10`",
            "2: with `>` for `>=`",
            "2: with `11` for `10`",
            "2: with `9` for `10`",
            "3: without `raise ValueError('too many')`",
            "4: without `s = s.strip()`",
            "4: without `.strip()`",
            "5: with `None` for `n * 2`",
            "5: with `\"X\"` for `n * 2`",
            "5: with `/` for `*`",
            "5: with `3` for `2`",
        ];
        assert_eq!(testing::faults(&runner(), "a.py", text), expected);
    }

    #[test]
    fn logging_messages_and_types_get_none() {
        let text = "'Doc.'\nimport logging\nlog = logging.getLogger(__name__)\n__version__ = '1.2'\nT = TypeVar('T')\nPair = tuple[int, 2]\n\
            if TYPE_CHECKING:\n    x = 1\ndef f(n: Literal[1], timeout=3) -> 'int':\n    if n > 1:\n        log.debug('%d', n + 1)\n    msg = f'{n}'\n";
        assert_eq!(testing::faults(&runner(), "a.py", text), [""; 0]);
    }

    #[test]
    fn every_mutant_parses_alone_and_built_in() {
        let text = "\u{feff}'Doc.'\r\nfrom __future__ import annotations\r\n@route('/a')\r\nasync def f(a, *b, c=-1):\r\n\
            \x20if a: x = 1; return\r\n try:\r\n  y, z = a[1:, 0], sum(i for i in b if not i)\r\n except:\r\n  yield 0x10, 1.5, ''\r\n\
            \x20while (w := a) and (\r\n   b  # or c\r\n   or c):\r\n  await g(*a, **b, k=lambda: 1 if a else 'é')\r\n\
            \x20match a:\r\n  case [1, 'a'] if 0 < a <= 2: del a\r\n return f'{a + 1}' 'b', {**a, 1: abs(a)}\r\n";
        let versions = testing::versions(&runner(), "a.py", text);
        assert!(versions.len() > 30 && versions[versions.len() - 1].contains("__mutant__(30)"));
        for version in versions {
            assert!(
                ruff_python_parser::parse_module(&version).is_ok(),
                "{version}"
            );
        }
    }
}
