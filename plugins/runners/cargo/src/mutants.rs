//! Rust's mutants. Types are not known here, so some do not build, and count for nothing.

use ringfence_mutants::{Form, Sites, Span, words};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, Lit, Stmt, UnOp};

const DEFAULT: &str = "Default::default()";

/// Macros that log, or that say what cannot happen.
const QUIET: [&str; 5] = ["assert", "debug_assert", "unreachable", "info", "error"];

/// A function that has wanted lines: where its attributes and its statements start.
pub(crate) struct Function {
    pub(crate) head: usize,
    pub(crate) body: usize,
}

/// Adds a file's mutants, and gives the functions that may hold switches.
pub(crate) fn find(sites: &mut Sites) -> Option<Vec<Function>> {
    // The parser drops a byte-order mark or a `#!` line, which would shift every offset.
    let file = syn::parse_file(&sites.text.replacen('\u{feff}', "   ", 1)).ok()?;
    sites.is_fixed = true;
    let mut finder = Finder {
        sites,
        functions: Vec::new(),
    };
    if !is_left_out(finder.sites, &file.attrs) {
        finder.visit_file(&file);
    }
    file.shebang.is_none().then_some(finder.functions)
}

fn span(node: &impl Spanned) -> Span {
    node.span().byte_range()
}

/// Whether these attributes are those of a test, or of code for tests.
fn is_left_out(sites: &Sites, attributes: &[Attribute]) -> bool {
    let text = |it: &Attribute| sites.code(&span(it)).replace([' ', '!'], "");
    attributes
        .iter()
        .any(|it| crate::items::marks_a_test(text(it).as_bytes()))
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(it) => binds(&it.left) || binds(&it.right),
        other => matches!(other, Expr::Let(_)),
    }
}

struct Finder<'s, 'a> {
    sites: &'s mut Sites<'a>,
    functions: Vec<Function>,
}

impl<'a> Finder<'_, 'a> {
    fn code(&self, node: &impl Spanned) -> &'a str {
        self.sites.code(&span(node))
    }

    fn is_quiet(&self, it: &syn::Macro) -> bool {
        let path = self.code(&it.path);
        words::logs(path) || QUIET.iter().any(|it| path.starts_with(it))
    }

    /// Logging, a message or tuning.
    fn is_left_alone(&self, value: &Expr) -> bool {
        match value {
            Expr::Macro(it) => self.is_quiet(&it.mac),
            Expr::Lit(it) => matches!(&it.lit, Lit::Str(it) if words::is_prose(&it.value())),
            Expr::Call(it) => words::names_tuning(self.code(&it.func)),
            Expr::MethodCall(it) => words::names_tuning(self.code(&it.method)),
            _ => matches!(self.code(value), "()" | "Ok(())"),
        }
    }

    fn only_logs(&self, block: &Block) -> bool {
        block
            .stmts
            .iter()
            .all(|it| matches!(it, Stmt::Macro(it) if self.is_quiet(&it.mac)))
    }

    fn function(&mut self, whole: Span, attributes: &[Attribute], is_constant: bool, body: &Block) {
        let Some(first) = body.stmts.first() else {
            return;
        };
        if self.sites.touches(&whole) && !is_left_out(self.sites, attributes) {
            let outer = std::mem::replace(&mut self.sites.is_fixed, is_constant);
            self.functions.push(Function {
                head: whole.start,
                body: span(first).start,
            });
            self.visit_block(body);
            self.sites.is_fixed = outer;
        }
    }

    fn condition(&mut self, test: &Expr, values: &[&str]) {
        if !binds(test) && !matches!(test, Expr::Lit(_)) {
            values
                .iter()
                .for_each(|it| self.sites.replace(span(test), it));
        }
        match test {
            Expr::Binary(it) if matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_)) => {
                visit::visit_expr_binary(self, it)
            }
            Expr::Unary(it) => self.visit_expr(&it.expr),
            _ => self.visit_expr(test),
        }
    }

    /// A value that is handed on. The default in its place shows whether anything looks at it.
    fn value(&mut self, value: &Expr) {
        let code = self.code(value);
        let is_empty = |code: &str| {
            code == "None"
                || ["new()", "default()", "vec![]"]
                    .iter()
                    .any(|it| code.ends_with(it))
        };
        let is_computed = matches!(
            value,
            Expr::Call(_)
                | Expr::MethodCall(_)
                | Expr::Field(_)
                | Expr::Index(_)
                | Expr::Try(_)
                | Expr::Cast(_)
                | Expr::Await(_)
                | Expr::Unary(_)
        );
        let is_variable = matches!(value, Expr::Path(_))
            && code.starts_with(char::is_lowercase)
            && code != "self";
        match value {
            _ if is_empty(code) || self.is_left_alone(value) => {}
            Expr::Call(it) if self.code(&it.func) == "Some" => {
                self.sites.replace(span(value), "None");
                // For a test that only asks whether there is a result.
                let inner = it.args.first().filter(|it| {
                    !matches!(it, Expr::Lit(_) | Expr::Tuple(_)) && !is_empty(self.code(*it))
                });
                inner
                    .into_iter()
                    .for_each(|it| self.sites.replace(span(it), DEFAULT));
            }
            Expr::Call(it) if self.code(&it.func) == "Ok" => {}
            Expr::Call(it) if self.code(&it.func) == "Err" => {
                self.sites.spare(span(value), "Ok(Default::default())")
            }
            _ if code.starts_with("matches!") => self.condition(value, &["true", "false"]),
            _ if code.starts_with("format!") => {
                self.sites.spare(span(value), "String::from(\"X\")")
            }
            _ if is_computed || is_variable || code.starts_with("vec!") => {
                self.sites.spare(span(value), DEFAULT)
            }
            _ => {}
        }
        self.visit_expr(value);
    }

    fn result(&mut self, value: &Expr) {
        match self.code(value) {
            "None" => self.sites.spare(span(value), "Some(Default::default())"),
            _ => self.value(value),
        }
    }

    fn binary(&mut self, it: &syn::ExprBinary) {
        if !binds(&it.left) && !binds(&it.right) {
            self.sites
                .operator(span(it), span(&it.op), self.code(&it.op));
        }
        let is_bound = matches!(
            it.op,
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
        );
        for side in [&*it.left, &*it.right] {
            match side {
                Expr::Lit(syn::ExprLit {
                    lit: Lit::Int(_), ..
                }) => self.sites.number(span(side), is_bound),
                _ => self.visit_expr(side),
            }
        }
    }

    fn literal(&mut self, literal: &Lit) {
        let whole = span(literal);
        match literal {
            Lit::Int(_) | Lit::Float(_) => self.sites.number(whole, false),
            Lit::Bool(it) => self
                .sites
                .replace(whole, if it.value { "false" } else { "true" }),
            Lit::Str(it) => self.sites.string(whole, &it.value()),
            Lit::Char(_) => self.sites.replace(whole, "'X'"),
            Lit::Byte(_) => self.sites.replace(whole, "b'X'"),
            _ => {}
        }
    }
}

impl<'t> Visit<'t> for Finder<'_, '_> {
    fn visit_item(&mut self, item: &'t syn::Item) {
        let (attributes, value) = match item {
            syn::Item::Fn(it) => {
                return self.function(span(it), &it.attrs, it.sig.constness.is_some(), &it.block);
            }
            syn::Item::Const(it) if !words::names_a_message(self.code(&it.ident)) => {
                (&it.attrs, Some(&it.expr))
            }
            syn::Item::Static(it) => (&it.attrs, Some(&it.expr)),
            syn::Item::Mod(it) => (&it.attrs, None),
            syn::Item::Impl(it) => (&it.attrs, None),
            syn::Item::Trait(it) => (&it.attrs, None),
            _ => return,
        };
        if !is_left_out(self.sites, attributes) {
            let outer = std::mem::replace(&mut self.sites.is_fixed, true);
            match value {
                Some(value) => self.visit_expr(value),
                None => visit::visit_item(self, item),
            }
            self.sites.is_fixed = outer;
        }
    }

    fn visit_impl_item_fn(&mut self, it: &'t syn::ImplItemFn) {
        self.function(span(it), &it.attrs, it.sig.constness.is_some(), &it.block);
    }

    fn visit_trait_item_fn(&mut self, it: &'t syn::TraitItemFn) {
        it.default
            .iter()
            .for_each(|body| self.function(span(it), &it.attrs, false, body));
    }

    fn visit_stmt(&mut self, statement: &'t Stmt) {
        let whole = span(statement);
        let is_quiet = match statement {
            Stmt::Macro(it) => self.is_quiet(&it.mac),
            Stmt::Expr(Expr::If(it), _) => {
                it.else_branch.is_none() && self.only_logs(&it.then_branch)
            }
            Stmt::Expr(it, _) => self.is_left_alone(it),
            Stmt::Local(it) => it
                .init
                .as_ref()
                .is_none_or(|it| self.is_left_alone(&it.expr)),
            Stmt::Item(it) => return self.visit_item(it),
        };
        // Code in front of an attribute would not be under its `cfg`.
        if is_quiet || !self.sites.touches(&whole) || self.sites.code(&whole).starts_with('#') {
            return;
        }
        match statement {
            Stmt::Local(syn::Local {
                init: Some(init), ..
            }) => {
                self.value(&init.expr);
                init.diverge.iter().for_each(|(_, it)| self.visit_expr(it));
            }
            Stmt::Macro(it)
                if matches!(self.code(&it.mac.path), "todo" | "unimplemented" | "panic") => {}
            Stmt::Macro(it) if it.semi_token.is_some() => {
                self.sites.remove(whole.clone(), "", Form::Statement)
            }
            Stmt::Expr(Expr::Return(it), _) if let Some(value) = &it.expr => self.result(value),
            Stmt::Expr(
                it @ (Expr::If(_)
                | Expr::Match(_)
                | Expr::Loop(_)
                | Expr::Block(_)
                | Expr::Unsafe(_)),
                _,
            ) => {
                self.visit_expr(it);
            }
            Stmt::Expr(it, Some(_)) => {
                self.sites.remove(whole.clone(), "", Form::Statement);
                self.visit_expr(it);
            }
            Stmt::Expr(it, None) => self.result(it),
            _ => {}
        }
        let only_opens = matches!(
            statement,
            Stmt::Expr(
                Expr::Match(_) | Expr::Loop(_) | Expr::Block(_) | Expr::Unsafe(_),
                _
            )
        );
        if !only_opens && !self.sites.is_fixed {
            self.sites.probe(
                whole.start..whole.start,
                "if true { panic!() } ",
                Form::Probe,
            );
        }
    }

    fn visit_arm(&mut self, arm: &'t syn::Arm) {
        if let Some((_, guard)) = &arm.guard {
            self.condition(guard, &["true", "false"]);
        }
        match &*arm.body {
            Expr::Block(it) => self.visit_block(&it.block),
            body if self.is_left_alone(body) => {}
            body => {
                self.result(body);
                self.sites
                    .probe(span(body), "panic!()", Form::ExpressionProbe);
            }
        }
    }

    fn visit_expr(&mut self, value: &'t Expr) {
        let whole = span(value);
        match value {
            _ if !self.sites.touches(&whole) || self.is_left_alone(value) => {}
            Expr::If(it) => {
                self.condition(&it.cond, &["true", "false"]);
                self.visit_block(&it.then_branch);
                it.else_branch
                    .iter()
                    .for_each(|(_, it)| self.visit_expr(it));
            }
            Expr::While(it) => {
                self.condition(&it.cond, &["false"]);
                self.visit_block(&it.body);
            }
            Expr::Let(it)
                if self.code(&it.pat).starts_with("Some")
                    && matches!(*it.expr, Expr::Call(_) | Expr::MethodCall(_)) =>
            {
                self.sites.replace(span(&it.expr), "None");
                self.visit_expr(&it.expr);
            }
            Expr::ForLoop(it) => {
                let inside = span(&it.body).start + 1;
                let fault = "with a loop that never runs".into();
                self.sites.add(
                    Form::Leaving,
                    inside..inside,
                    inside..inside,
                    " if true { break; }",
                    fault,
                );
                visit::visit_expr(self, value);
            }
            Expr::Binary(it) => self.binary(it),
            Expr::Unary(it) if matches!(it.op, UnOp::Not(_)) => {
                self.sites.edit(whole, span(&it.op), "");
                self.visit_expr(&it.expr);
            }
            Expr::Call(it) if self.code(&it.func) == "Err" => {}
            Expr::Call(it) => it.args.iter().for_each(|it| self.value(it)),
            Expr::MethodCall(it) => {
                // Without any other refining method, the value would have another type.
                let keeps_type = self.code(&it.method).starts_with("trim") || it.method == "abs";
                self.sites.call(whole, span(&it.method), keeps_type);
                self.visit_expr(&it.receiver);
                if !matches!(
                    self.code(&it.method),
                    "expect" | "context" | "with_context" | "map_err"
                ) {
                    it.args.iter().for_each(|it| self.value(it));
                }
            }
            Expr::Struct(it) => {
                let written_out = it.fields.iter().filter(|it| it.colon_token.is_some());
                written_out.for_each(|it| self.value(&it.expr));
            }
            Expr::Closure(it) => self.result(&it.body),
            Expr::Return(it) => it.expr.iter().for_each(|it| self.result(it)),
            Expr::Lit(it) => self.literal(&it.lit),
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            // With a switch in it, a borrowed constant would no longer live for ever.
            Expr::Reference(it)
                if !self.sites.is_fixed && matches!(*it.expr, Expr::Lit(_) | Expr::Array(_)) => {}
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, value),
        }
    }

    fn visit_attribute(&mut self, _: &'t Attribute) {}

    fn visit_pat(&mut self, _: &'t syn::Pat) {}

    fn visit_path(&mut self, _: &'t syn::Path) {}

    fn visit_type(&mut self, _: &'t syn::Type) {}

    fn visit_generics(&mut self, _: &'t syn::Generics) {}
}

#[cfg(test)]
mod tests {
    use ringfence_mutants::testing;
    use ringfence_runners::BuiltIn;
    use ringfence_sdk::NoSettings;
    use ringfence_sdk::runner::Runner;

    fn runner() -> impl Runner {
        BuiltIn::<crate::Cargo>::new(NoSettings {})
    }

    #[test]
    fn logic_gets_faults_and_logging_and_tests_get_none() {
        let text = "fn f(n: [u8; 2]) -> Option<u8> {\n    log::info!(\"{n}\");\n    save(n);\n    Some(n.len().min(9))\n}\n\
            #[cfg(test)]\nmod tests {\n    fn g() -> u8 { 1 }\n}\n";
        let expected = [
            "3: without `save(n)`",
            "3: with a crash here",
            "4: with `None` for `Some(n.len().min(9))`",
            "4: with `Default::default()` for `n.len().min(9)`",
            "4: with `max` for `min`",
            "4: with `10` for `9`",
            "4: with a crash here",
        ];
        assert_eq!(testing::faults(&runner(), "a.rs", text), expected);
    }

    #[test]
    fn every_mutant_parses_alone_and_built_in() {
        let text = "\u{feff}const A: u8 = 1 + 2;\r\nimpl B {\r\n/// é\r\npub fn f(a: u8) -> B {\r\n#![allow(x)]\r\n\
            if let Some(b) = c.get('é') && a < 2 { return None; }\r\nfor d in 0..0xff { e += 1u8; continue; }\r\n\
            while !g(\"a\") { h!(1); }\r\nmatch a {\r\n1 if a > 0 => todo!(),\r\n_ => B { i: 1.5, j },\r\n}\r\n}\r\n}\r\n";
        let versions = testing::versions(&runner(), "a.rs", text);
        assert!(versions.len() > 25 && versions[versions.len() - 1].contains("__mutant::on(10)"));
        for version in versions {
            assert!(syn::parse_file(&version).is_ok(), "{version}");
        }
    }
}
